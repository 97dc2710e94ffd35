"""Reads a batch's rows from a text file of goals, or from a table and a goal template."""

import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from headway.errors import UsageError
from headway.reading.data.files import whole_tables
from headway.reading.encoding import decode
from headway.reading.loading import DATA_SUFFIXES
from headway.reading.unreadable import Unreadable
from headway.state import checked_goal
from headway.text.sanitize import one_line

Goals = str | os.PathLike[str] | Iterable[str] | Iterable[Mapping[str, object]]

GOAL_COLUMNS = ("goal", "goals", "question", "questions")
MAX_FILE_BYTES = 30 * 2**20
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class Row:
    cells: list[str]
    goal: str = ""
    error: str = ""  # why no goal could be made from this row


def read_goals(goals: Goals, template: str | None) -> tuple[list[str], list[Row]]:
    """The input's columns, and its rows in order."""
    if isinstance(goals, str | os.PathLike):
        columns, rows = _from_file(Path(goals), template)
    else:
        columns, rows = _from_items(list(goals))
    if not rows:
        raise UsageError("There are no goals. Give one to a line, or one to a row under a header.")
    if columns is None:
        columns = _placeholders(template or "", [])[:1] or ["goal"]
    template = template or _default_template(columns)
    indexes = _column_indexes(template, columns)
    return columns, [_row(cells, template, indexes) for cells in rows]


def _from_file(path: Path, template: str | None) -> tuple[list[str] | None, list[list[str]]]:
    if not path.is_file():
        raise UsageError(f"There is no file {path}. Give a text file of goals, a CSV or an XLSX.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MB. Split it.")
    try:
        if path.suffix.lower() not in DATA_SUFFIXES:
            return _from_items(decode(path.read_bytes(), "", "It").splitlines())
        return _from_table(path, template)
    except Unreadable as error:
        raise UsageError(f"Cannot read {path}. {error}") from None
    except OSError as error:
        raise UsageError(f"Cannot open {path}: {error.strerror}.") from None


def _from_table(path: Path, template: str | None) -> tuple[list[str], list[list[str]]]:
    fits = partial(_fits, template)
    sheets = list(whole_tables(path.read_bytes(), path.suffix, fits))
    if not sheets:
        raise Unreadable("It is empty.")
    fitting = [(table, preamble) for table, preamble in sheets if fits(table.columns)]
    # Prefer a sheet whose header comes first. A sheet of instructions may name the columns further down.
    (table, preamble), *others = (
        [(table, preamble) for table, preamble in fitting if not preamble] or fitting or sheets
    )
    if others:
        raise UsageError(
            f"{path} has several sheets ({', '.join(each.sheet for each, _ in sheets)}), and "
            f"{'more than one' if fitting else 'none'} has the columns that the goals are made from. "
            "Save the one with the goals by itself."
        )
    skipped = [f'the line "{line}"' for line in preamble]
    skipped += [f'the sheet "{other.sheet}"' for other, _ in sheets if other is not table]
    for part in skipped:
        logging.getLogger("headway").warning(one_line(f"{path.name}: no goal is taken from {part}."))
    return table.columns, table.rows


def _from_items(items: Sequence[str | Mapping[str, object]]) -> tuple[list[str] | None, list[list[str]]]:
    records = [item for item in items if not isinstance(item, str)]
    if not records:
        return None, [[line.strip()] for line in map(str, items) if line.strip()]
    columns = list(dict.fromkeys(name for record in records for name in record))
    cells = [[record.get(name) for name in columns] for record in records]
    # Only NaN, which is how pandas says "empty", differs from itself.
    return columns, [["" if cell is None or cell != cell else str(cell) for cell in row] for row in cells]


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _placeholders(template: str, columns: list[str]) -> list[str]:
    """Braces around quotes or colons, as in JSON, are text unless they name a column."""
    known = set(map(_folded, columns))
    names = _PLACEHOLDER.findall(template)
    return [name for name in names if _folded(name) in known or not re.search("[\"':]", name)]


def _fits(template: str | None, columns: list[str]) -> bool:
    known = set(map(_folded, columns))
    if not template:
        return not known.isdisjoint(GOAL_COLUMNS)
    names = _placeholders(template, columns)
    return bool(names) and known.issuperset(map(_folded, names))


def _default_template(columns: list[str]) -> str:
    if name := next((name for name in columns if _folded(name) in GOAL_COLUMNS), None):
        return f"{{{name}}}"
    raise UsageError(
        f"No column is headed 'goal' (there are: {', '.join(columns)}). "
        f'Add that header, or give a --template such as "Who founded {{{columns[0]}}}?"'
    )


def _column_indexes(template: str, columns: list[str]) -> dict[str, int]:
    positions = {_folded(name): at for at, name in reversed(list(enumerate(columns)))}
    names = _placeholders(template, columns)
    if not _fits(template, columns):
        unknown = ", ".join(f"{{{name}}}" for name in dict.fromkeys(names) if _folded(name) not in positions)
        error = f"has {unknown}, but there is no such column" if unknown else "names no column"
        known = ", ".join(f"{{{name}}}" for name in columns)
        raise UsageError(f"The template {error}. The file's columns are: {known}.")
    return {name: positions[_folded(name)] for name in names}


def _row(cells: list[str], template: str, indexes: dict[str, int]) -> Row:
    if empty := [name for name, at in indexes.items() if not cells[at].strip()]:
        return Row(cells, error=f"Its {empty[0]} is empty. Fill it in and run the batch again.")
    goal = _PLACEHOLDER.sub(lambda m: cells[indexes[m[1]]].strip() if m[1] in indexes else m[0], template)
    try:
        return Row(cells, checked_goal(goal))
    except UsageError as error:
        return Row(cells, error=str(error))
