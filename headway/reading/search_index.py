"""The full-text index of local documents: one SQLite file, shared by every run and process."""

import json
import sqlite3
import time
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from headway.errors import HeadwayError
from headway.reading.document import Document
from headway.reading.render import line, lines_of
from headway.reading.table import Table
from headway.reading.terms import question_terms, terms

_PART_CHARS = 4000
_BLOCK_BITS = 32
_MAX_TERMS = 200
_TIMEOUT_S = 120  # seconds to wait for another process's write

# A row of `parts` is a run of blocks. Its rowid holds the file's id and the number of its first block.
# Its terms are the ranker's own, and the ascii tokenizer only splits them at the spaces.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, problem TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS documents (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS parts USING fts5(terms, size UNINDEXED, tokenize = 'ascii');
"""


@dataclass(frozen=True)
class IndexedFile:
    id: int
    stamp: str  # changes whenever the file does
    problem: str  # why the file cannot be read, if it cannot


@dataclass(frozen=True)
class ParsedFile:
    """A file that is ready to be inserted. Parsing comes first, so that the write lock is held briefly."""

    url: str
    stamp: str
    problem: str = ""
    json: str = ""
    parts: Sequence[tuple[int, int, str]] = ()  # first block, number of blocks, terms

    @classmethod
    def of(cls, document: Document, url: str, stamp: str, name: str) -> "ParsedFile":
        stored = json.dumps(document.to_json())
        return cls(url, stamp, json=stored, parts=list(_parts(document, name)))


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def records(self, root: Path) -> dict[str, IndexedFile]:
        """The indexed files at or under a path, by URL."""
        url = root.as_uri().removesuffix("/")
        rows = self._db.execute(
            "SELECT url, id, stamp, problem FROM files WHERE url = ? OR url BETWEEN ? AND ?",
            (url, f"{url}/", f"{url}/\x7f"),
        )
        return {url: IndexedFile(*rest) for url, *rest in rows}

    def put(self, files: Iterable[ParsedFile]) -> dict[str, IndexedFile]:
        records = {}
        with self._db:
            for parsed in files:
                [(file,)] = self._db.execute(
                    "INSERT INTO files (url, stamp, problem) VALUES (?, ?, ?) ON CONFLICT (url)"
                    " DO UPDATE SET stamp = excluded.stamp, problem = excluded.problem RETURNING id",
                    (parsed.url, parsed.stamp, parsed.problem),
                )
                self._clear(file)
                if parsed.json:
                    self._db.execute("INSERT INTO documents VALUES (?, ?)", (file, parsed.json))
                self._db.executemany(
                    "INSERT INTO parts (rowid, size, terms) VALUES (?, ?, ?)",
                    [((file << _BLOCK_BITS) + first, size, text) for first, size, text in parsed.parts],
                )
                records[parsed.url] = IndexedFile(file, parsed.stamp, parsed.problem)
        return records

    def remove(self, files: Iterable[int]) -> None:
        with self._db:
            for file in files:
                self._clear(file)
                self._db.execute("DELETE FROM files WHERE id = ?", (file,))

    def keep_only(self, roots: Iterable[Path]) -> None:
        """Remove every other file, and leave no trace of its text on disk."""
        kept = {record.id for root in roots for record in self.records(root).values()}
        self.remove([file for (file,) in self._db.execute("SELECT id FROM files") if file not in kept])
        with self._db:
            self._db.execute("INSERT INTO parts (parts) VALUES ('rebuild')")
        self._db.execute("VACUUM")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def document(self, file: int) -> Document | None:
        row = self._db.execute("SELECT json FROM documents WHERE id = ?", (file,)).fetchone()
        return Document.from_json(json.loads(row[0])) if row else None

    def search(self, question: str, among: Container[int], limit: int) -> Iterator[tuple[int, range]]:
        """The best parts of these files, best first, each as a file and a range of its blocks."""
        query = " OR ".join(f'"{term}"' for term in question_terms(question)[:_MAX_TERMS])
        if not query:
            return
        hits = self._db.execute("SELECT rowid FROM parts WHERE parts MATCH ? ORDER BY bm25(parts)", (query,))
        for (part,) in hits:
            file, first = divmod(part, 1 << _BLOCK_BITS)
            if file in among:
                [(size,)] = self._db.execute("SELECT size FROM parts WHERE rowid = ?", (part,))
                yield file, range(first, first + size)
                if not (limit := limit - 1):
                    return

    def _clear(self, file: int) -> None:
        first, last = file << _BLOCK_BITS, ((file + 1) << _BLOCK_BITS) - 1
        self._db.execute("DELETE FROM documents WHERE id = ?", (file,))
        self._db.execute("DELETE FROM parts WHERE rowid BETWEEN ? AND ?", (first, last))


@contextmanager
def open_index(path: Path) -> Iterator[Index]:
    """Open the index on a new connection, so that any thread may use it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():  # Closing any descriptor of a file in use would drop SQLite's locks on it.
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=_TIMEOUT_S, isolation_level="IMMEDIATE")) as connection:
            _prepare(connection)
            yield Index(connection)
    except (sqlite3.Error, OSError) as error:
        raise HeadwayError(
            f"The document index at {path} cannot be used: {error}."
            " If it is damaged, delete it, and it will be rebuilt."
        ) from error


def _prepare(connection: sqlite3.Connection) -> None:
    deadline = time.monotonic() + _TIMEOUT_S
    while True:
        try:
            connection.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
            return
        except sqlite3.OperationalError as error:
            # SQLite does not wait for the lock when two processes turn WAL on at once.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _parts(document: Document, name: str) -> Iterator[tuple[int, int, str]]:
    first, size = 0, 0
    texts: list[str] = []
    for number, block in enumerate(document.blocks, 1):
        own = [*lines_of(block), line(block.columns) if isinstance(block, Table) else ""]
        size += sum(map(len, own))
        texts += own
        if size >= _PART_CHARS or number == len(document.blocks):
            sections = dict.fromkeys(block.section for block in document.blocks[first:number])
            labels = dict.fromkeys([name, document.title, *sections])
            yield first, number - first, " ".join(terms(" ".join([*labels, *texts])))
            first, size, texts = number, 0, []
