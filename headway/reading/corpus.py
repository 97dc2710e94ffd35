"""The local documents of one run. They are searched through the index that all runs share."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock

from headway.caveats import Caveat
from headway.evidence import Passage
from headway.reading.blocks import tidy
from headway.reading.document import Document, select
from headway.reading.file_listing import File, list_files, path_of
from headway.reading.loading import DATA_SUFFIXES, load
from headway.reading.render import overview
from headway.reading.search_index import Index, IndexedFile, ParsedFile, open_index
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable

_MOST_PARTS = 24
_SAVE_SECONDS = 1.0
_MANY_FILES = 20


@dataclass(frozen=True)
class _Snapshot:
    """The result of one scan of the files. It is replaced whole, so threads never see a partial one."""

    files: dict[int, File]  # the readable ones, by their id in the index
    problems: dict[File, str]
    data: dict[int, Document]  # the data files, with their tables under unique names


class Corpus:
    def __init__(
        self,
        paths: Sequence[Path],
        index: Path,
        leave_out: Callable[[str], bool] = lambda path: False,
        secrets: Sequence[str] = (),
    ) -> None:
        """`leave_out` applies to the files found in folders, not to one that is itself among `paths`."""
        self._roots = _resolved(paths)
        self._leave_out = leave_out
        self._index = index
        self._secrets = secrets  # keys that must not be stored in the index
        self._lock = RLock()
        self._found: _Snapshot | None = None

    def refresh(self, notify: Callable[[str], None]) -> None:
        """Index what is new or changed, drop what is gone, and name each file that cannot be read."""
        with self._lock:
            self._found = self._scan(notify)

    def search(self, question: str, budget: int) -> tuple[list[Passage], list[Document]]:
        """The passages that are relevant to the question, and the documents that they come from."""
        snapshot = self._snapshot()
        numbers: dict[int, list[int]] = {}
        with open_index(self._index) as index:
            for file, blocks in index.search(question, snapshot.files, _MOST_PARTS):
                numbers.setdefault(file, []).extend(blocks)
            documents = {
                file: found for file in numbers if (found := snapshot.data.get(file) or index.document(file))
            }
        # The file's name is ranked as part of the title, since a question may refer to the file by name.
        matching = [
            Document(
                f"{document.title} {snapshot.files[file].name}",
                document.url,
                [document.blocks[n] for n in sorted(numbers[file]) if n < len(document.blocks)],
            )
            for file, document in documents.items()
        ]
        passages = select(matching, question, budget)
        cited = {passage.url for passage in passages}
        return passages, [document for document in documents.values() if document.url in cited]

    def open(self, name: str) -> Document:
        """Open a document by its relative path, file name or file URL."""
        snapshot = self._snapshot()
        file = self._named(name, [*snapshot.files.values(), *snapshot.problems])
        if file in snapshot.problems:
            raise Unreadable(snapshot.problems[file])
        number = next(number for number, listed in snapshot.files.items() if listed is file)
        with open_index(self._index) as index:
            document = snapshot.data.get(number) or index.document(number)
        if document is None:
            raise Unreadable(f"{file.name} is no longer among the documents.", "not_found")
        return document

    def table(self, name: str) -> Table | None:
        """The table of this name in any of the data files, or None."""
        tables = (table for document in self._snapshot().data.values() for table in document.tables)
        return next((table for table in tables if table.name == name), None)

    def has_changed(self, path: Path) -> bool:
        """Whether this is one of the documents, and has been touched since the last refresh."""
        name = str(path)
        return any(file.has_changed for file in self._snapshot().files.values() if file.path == name)

    @property
    def urls(self) -> list[str]:
        """The addresses of the files that could be read."""
        return [file.url for file in self._snapshot().files.values()]

    @property
    def caveats(self) -> list[Caveat]:
        """One for each file that could not be read."""
        return [
            Caveat(kind="skipped_file", source=file.url, text=f"{file.name} was skipped: {problem}")
            for file, problem in self._snapshot().problems.items()
        ]

    @property
    def has_data_files(self) -> bool:
        return bool(self._snapshot().data)

    def overview(self, budget: int) -> str:
        """List the documents and their tables for the planner, in at most `budget` characters."""
        snapshot = self._snapshot()
        tables = [
            (snapshot.files[n].name, table) for n, data in snapshot.data.items() for table in data.tables
        ]
        others = [file.name for number, file in snapshot.files.items() if number not in snapshot.data]
        return overview(len(snapshot.files), tables, others, budget)

    def _snapshot(self) -> _Snapshot:
        with self._lock:
            self._found = self._found or self._scan(lambda line: None)
            return self._found

    def _scan(self, notify: Callable[[str], None]) -> _Snapshot:
        own = str(self._index.resolve())
        listed = list_files(self._roots, notify)
        named = set(map(str, self._roots))
        files = {
            url: file
            for url, file in listed.items()
            if file.path in named or not (file.path.startswith(own) or self._leave_out(file.path))
        }
        with open_index(self._index, self._secrets) as index:
            index.remove_secrets()
            records = {url: record for root in self._roots for url, record in index.records(root).items()}
            # Another run may read a file that this one leaves out, so only deleted files leave the index.
            index.remove(
                [r.id for url, r in records.items() if url not in files and not path_of(url).is_file()]
            )
            stale = [f for url, f in files.items() if url not in records or records[url].stamp != f.stamp]
            if len(stale) >= _MANY_FILES:
                notify(f"Indexing {len(stale):,} documents.")
            records |= _index_files(stale, index)
            problems = {file: records[url].problem for url, file in files.items() if records[url].problem}
            readable = {records[url].id: file for url, file in files.items() if not records[url].problem}
            data = {
                number: document
                for number, file in readable.items()
                if file.path.lower().endswith(DATA_SUFFIXES) and (document := index.document(number))
            }
        for file, problem in problems.items():
            notify(f"Skipped {file.name}: {problem}")
        return _Snapshot(readable, problems, _with_unique_names(data))

    def _named(self, name: str, files: list[File]) -> File:
        name = name.strip()
        given = path_of(name) if name.startswith("file:") else Path(name)
        places = set() if "\0" in str(given) else {os.path.realpath(root / given) for root in self._roots}
        matches = [file for file in files if file.name == name or file.path in places] or [
            file for file in files if f"/{file.name}".casefold().endswith(f"/{name}".casefold())
        ]
        if len(matches) == 1:
            return matches[0]
        if matches:
            options = ", ".join(file.url for file in matches[:5])
            raise Unreadable(f"{tidy(name)} could be any of {options}. Give one of these.", "bad_arguments")
        if places and not any(Path(place).is_relative_to(root) for place in places for root in self._roots):
            raise Unreadable(f"{tidy(name)} is outside the documents that were given.", "blocked")
        raise Unreadable(f"There is no document named {tidy(name)}.", "not_found")


def forget(index: Path, keep: Sequence[Path]) -> None:
    """Drop all indexed text that is not under `keep`, and free its space."""
    if index.exists():
        with open_index(index) as shared:
            shared.keep_only(_resolved(keep))


def _resolved(paths: Sequence[Path]) -> list[Path]:
    return list(dict.fromkeys(path.expanduser().resolve() for path in paths))


def _index_files(files: list[File], index: Index) -> dict[str, IndexedFile]:
    """Read and index the files. Progress is saved as it is made, so an interruption loses little."""
    records: dict[str, IndexedFile] = {}
    batch: list[ParsedFile] = []
    saved = time.monotonic()
    for file in files:
        try:
            batch.append(ParsedFile.of(load(file.path), file.url, file.stamp, file.name))
        except Unreadable as error:
            batch.append(ParsedFile(file.url, file.stamp, problem=tidy(str(error))))
        if file is files[-1] or time.monotonic() - saved > _SAVE_SECONDS:
            records |= index.put(batch)
            batch, saved = [], time.monotonic()
    return records


def _with_unique_names(data: dict[int, Document]) -> dict[int, Document]:
    """Add a suffix to each table name that more than one data file uses."""
    uses = Counter(table.name for document in data.values() for table in document.tables)

    def unique(table: Table) -> Table:
        digest = hashlib.sha256(f"{table.url} {table.sheet}".encode()).hexdigest()[:6]
        return table if uses[table.name] == 1 else replace(table, name=f"{table.name}_{digest}")

    return {
        file: replace(document, blocks=[*map(unique, document.tables)]) for file, document in data.items()
    }
