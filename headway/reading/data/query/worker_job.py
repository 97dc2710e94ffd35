"""What a worker process does: load the tables, run the query under watch, and write its rows as text."""

import math
import os
import pickle
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING

from headway.reading.data.identifiers import unique
from headway.reading.data.query.catalog import Entry, load
from headway.reading.data.query.connection import connection
from headway.reading.data.query.syntax import QueryError
from headway.reading.unreadable import Unreadable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MOST_ROWS = 100_000
MOST_CHARACTERS = 50_000_000
MIDNIGHT = " 00:00:00"
MOST_GROWTH = 800_000_000  # bytes, beyond what the loaded tables took
REUSABLE_GROWTH = 200_000_000
OUT_OF_TIME, OUT_OF_MEMORY = 75, 76  # exit codes


@dataclass(frozen=True)
class Job:
    sql: str
    entries: list[Entry]
    macros: dict[str, str]  # name to body
    constants: list[str]  # further queries, whose values are wanted too
    seconds: float
    spill: str  # a folder that outlives the worker
    parent: int = field(default_factory=os.getpid)


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[list[str]]
    truncated: bool
    constants: list[str]


def too_large() -> QueryError:
    return QueryError("The query needs too much memory. Filter or aggregate first.")


def serve() -> None:
    """Answer jobs on the standard streams until the parent closes them."""
    at_start = _peak_memory()
    with suppress(EOFError, BrokenPipeError):
        while True:
            reply = _reply(pickle.load(sys.stdin.buffer))
            pickle.dump((reply, _peak_memory() - at_start < REUSABLE_GROWTH), sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _reply(job: Job) -> Result | QueryError:
    import duckdb

    try:
        with connection([entry.file for entry in job.entries if entry.file], job.spill) as database:
            for entry in job.entries:
                load(entry, database, with_rowid="rowid" in job.sql.lower())
            for name, body in job.macros.items():
                database.execute(f"CREATE MACRO {name}(x) AS {body}").fetchall()
            with _watched(job):
                constants = _values(database, job.constants)
                return Result(*_fetch(database, job.sql), constants)
    except (duckdb.OutOfMemoryException, MemoryError):
        return too_large()
    except duckdb.Error as error:
        # The rest of the message quotes the rewritten query, which the model has never seen.
        cause = re.sub(r"value_\d+", "", str(error).partition("\n")[0])[:400].rstrip(".!")
        return QueryError(" ".join([f"{cause}.", *(entry.columns for entry in job.entries)]))
    except (QueryError, Unreadable, OSError) as error:
        return QueryError(str(error))


def _peak_memory() -> int:
    if sys.platform == "win32":
        return 0  # there, only DuckDB's own limit holds
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _is_orphan(job: Job) -> bool:
    """After Ctrl-C or a kill, the query would go on, and hold up whoever reads the run's standard error."""
    return sys.platform != "win32" and os.getppid() != job.parent


@contextmanager
def _watched(job: Job) -> Iterator[None]:
    done = threading.Event()
    deadline, ceiling = time.monotonic() + job.seconds, _peak_memory() + MOST_GROWTH

    def watch() -> None:
        while not done.wait(0.01):
            if _peak_memory() > ceiling:
                os._exit(OUT_OF_MEMORY)
            if time.monotonic() > deadline or _is_orphan(job):
                os._exit(OUT_OF_TIME)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _values(database: "DuckDBPyConnection", constants: list[str]) -> list[str]:
    import duckdb

    values = []
    for constant in constants:
        with suppress(duckdb.BinderException, duckdb.DataError):  # it may make sense only where it stood
            values += [row[0] for row in _fetch(database, constant)[1]]
    return [value for value in values if re.search(r"\w", value)]


def _fetch(database: "DuckDBPyConnection", sql: str) -> tuple[list[str], list[list[str]], bool]:
    relation = database.sql(sql)
    kinds = [str(kind) for kind in relation.types]
    # Fetched as text: Python has no type for some of DuckDB's, and needs a further package for others.
    texts = ", ".join(f"coalesce(#{index + 1}::VARCHAR, '')" for index in range(len(kinds)))
    result = database.execute(f"SELECT {texts} FROM ({sql}) LIMIT {MOST_ROWS + 1}")
    rows: list[tuple[str, ...]] = []
    size = 0
    while row := result.fetchone():
        rows.append(row)
        if (size := size + sum(map(len, row))) > MOST_CHARACTERS:
            raise QueryError(f"The result has over {MOST_CHARACTERS:,} characters. Select less.")
    columns = [_tidied([row[index] for row in rows[:MOST_ROWS]], kind) for index, kind in enumerate(kinds)]
    return unique(relation.columns), list(map(list, zip(*columns, strict=True))), len(rows) > MOST_ROWS


def _tidied(cells: list[str], kind: str) -> list[str]:
    if re.fullmatch(r"DOUBLE|FLOAT|DECIMAL\([\d, ]+\)", kind):
        return [cell and _number(cell, is_float=not kind.startswith("DECIMAL")) for cell in cells]
    if kind == "TIMESTAMP" and all(cell.endswith(MIDNIGHT) for cell in cells if cell):
        return [cell.removesuffix(MIDNIGHT) for cell in cells]
    return cells


def _number(text: str, *, is_float: bool) -> str:
    """With no trailing zeros, and without the last digits of a float, which are noise."""
    if is_float:
        value = float(text)
        if not math.isfinite(value):
            return ""
        whole_digits = len(f"{abs(value):.0f}")
        text = f"{Decimal(f'{value + 0.0:.{min(max(12, whole_digits + 2), 16)}g}'):f}"
    return text.rstrip("0").rstrip(".") or "0" if "." in text else text
