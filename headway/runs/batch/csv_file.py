"""Saves a batch's CSV without replacing another job's, an edited one, or one with better results."""

import csv
import hashlib
import io
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from langgraph.store.base import BaseStore

from headway.answers.export.output_folder import publish
from headway.answers.export.spreadsheet import csv_bytes
from headway.checkpoints.database import Database
from headway.checkpoints.published_files import PUBLISHED, Written, ledger
from headway.checkpoints.run_records import id_for
from headway.runs.batch.batch_results import OWN_COLUMNS

# The statuses of rows that have an answer, from the worst to the best.
RANKS = {"unverified": 1, "excerpts": 2, "partial": 3, "complete": 4}
STATUS, RUN = (OWN_COLUMNS.index(name) - len(OWN_COLUMNS) for name in ("status", "run"))
REDONE = "."  # A row that is done again gets the name of its first run, this, and a number.
MAX_CELL_CHARS = 2**31 - 1


def earlier_paths(database: Database, ending: Path) -> list[Path]:
    """The paths that earlier batches were given for their CSV, of those that end in this relative path."""
    paths = {
        path
        for writer, written in database.items(PUBLISHED).items()
        for path in (Path(file).with_name(ending.name) for file in written)
        if path.parts[-len(ending.parts) :] == ending.parts and id_for(str(path)) == writer
    }
    return sorted(paths)


class CsvFile:
    """The CSV at `path`, or beside it as NAME-2.csv if replacing that file would lose something."""

    def __init__(self, store: BaseStore, path: Path, input_columns: int) -> None:
        self._store, self._path, self._input_columns = store, path, input_columns
        self._writer = id_for(str(path))
        self._created: set[Path] = set()

    def save(self, columns: list[str], rows: list[list[str]], run_names: Sequence[Sequence[str]]) -> Path:
        """Write the table and return its path. `run_names` has each row's possible first runs."""
        content = csv_bytes(columns, rows)
        new_rows = _parse(content)
        ranks = {name: _rank(row) for row, names in zip(new_rows, run_names, strict=True) for name in names}
        inputs = {tuple(row[: self._input_columns]) for row in new_rows}
        replaceable = {
            path: old
            for path, old in self._unedited_files().items()
            if all(self._is_superseded(row, ranks, inputs) for row in _parse(old))
        }
        first = {str(path): [_digest(old)] for path, old in list(replaceable.items())[:1]}
        (path,) = publish(self._path.parent, {self._path.name: content}, first, self._remember).values()
        if path not in replaceable:
            self._created.add(path)
        # A file that was begun beside a better one is redundant once the results have caught up.
        for redundant in self._created & replaceable.keys() - {path}:
            redundant.unlink(missing_ok=True)
        return path

    def explain(self, path: Path) -> None:
        """Tell the user if the table is not in the file that they expect."""
        if path.name != self._path.name and self._path.exists():
            logging.getLogger("headway").warning(
                f"Saved as {path.name}. {self._path.name} was left as it is, because it is another job's, "
                "has been edited, or has better results."
            )

    def _is_superseded(self, old: list[str], ranks: Mapping[str, int], inputs: set[tuple[str, ...]]) -> bool:
        """Whether the new table has this row of an old one, with a result that is at least as good."""
        if old[RUN]:
            return ranks.get(old[RUN].partition(REDONE)[0], -1) >= _rank(old)
        had_no_goal = old[STATUS] == "failed"
        return had_no_goal or tuple(old[: self._input_columns]) in inputs

    def _unedited_files(self) -> dict[Path, bytes]:
        """The contents of the files that batches wrote for this path, starting with the unnumbered one."""
        written, _ = ledger(self._store, self._writer)
        files = {}
        for name in sorted(written, key=lambda name: (len(name), name)):
            with suppress(OSError):
                if _digest(content := Path(name).read_bytes()) in written[name]:
                    files[Path(name)] = content
        return files

    def _remember(self, update: Written) -> None:
        written, remember = ledger(self._store, self._writer)
        remember(written | update)


def _parse(content: bytes) -> list[list[str]]:
    """The rows below the header."""
    csv.field_size_limit(MAX_CELL_CHARS)
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))[1:]


def _rank(row: list[str]) -> int:
    return RANKS.get(row[STATUS], 0)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
