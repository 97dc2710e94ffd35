"""Runs the model's SELECT over all the rows of the tables that it names."""

import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING

from headway.reading.data.catalog import Catalog
from headway.reading.data.columns import caveats, totals_note
from headway.reading.data.conversion import conversion
from headway.reading.data.engine import MEMORY_LIMIT, connection
from headway.reading.data.expressions import Expressions
from headway.reading.data.literals import Literals
from headway.reading.data.names import unique
from headway.reading.data.rewrite import Rewrite
from headway.reading.data.scope import Scope
from headway.reading.data.syntax import Parser, QueryError
from headway.reading.table import Table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

__all__ = ["SQL_HINT", "QueryError", "Selection", "query"]

MOST_ROWS = 100_000
MOST_CHARACTERS = 50_000_000
SQL_HINT = (
    "DuckDB, one SELECT. Double-quote column names. A selected cell keeps its text; typed columns compute, "
    "compare and sort by value with no cleaning or casts (12% is 12; a cell with no value is NULL). "
    "Rows keep source order, numbered by rowid. Next row: "
    "WHERE rowid = (SELECT min(rowid) FROM t WHERE ...) + 1; or lag/lead OVER (ORDER BY rowid)."
)


@dataclass(frozen=True)
class Selection:
    columns: list[str]
    rows: list[list[str]]
    truncated: bool
    tables: list[Table]  # that were read
    typed: list[str]  # what the model wrote into the query that can show in the rows
    notes: list[str]  # caveats about the columns and tables used


def query(sql: str, find: Callable[[str], Table | None], *, seconds: float = 30) -> Selection:
    """`find` is asked for tables by lower-case name. Raises `QueryError` for what the model can repair."""
    catalog = Catalog(find)
    with _explained(catalog, seconds):
        with connection() as database:
            parser = Parser(database)
            tree = parser.parse(sql)
            literals = Literals(tree)
            constants = [parser.text(node) for node in literals.constants]
            rewrite = Rewrite(parser, catalog.fields)
            rewrite.query(tree, Scope())
            rewritten = parser.text(tree)
        with connection(catalog.files()) as database:
            catalog.load(database, with_rowid="rowid" in sql.lower())
            for column, macro in rewrite.expressions.conversions.items():
                database.execute(f"CREATE MACRO {macro}(x) AS {conversion(column)}").fetchall()
            with _deadline(database, seconds):
                typed = literals.typed + _values(database, constants)
                columns, rows, truncated = _fetch(database, rewritten)
    if not catalog.entries:
        typed += [cell for row in rows for cell in row if cell]
    tables = list({entry.table.name: entry.table for entry in catalog.entries.values()}.values())
    notes = _notes(catalog, rewrite.expressions, sql)
    return Selection(columns, rows, truncated, tables, list(dict.fromkeys(typed)), notes)


@contextmanager
def _explained(catalog: Catalog, seconds: float) -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.InterruptException as error:
        raise QueryError(
            f"The query took over {seconds:g} seconds. Simplify it, and avoid cross joins."
        ) from error
    except duckdb.OutOfMemoryException as error:
        raise QueryError(
            f"The query needs over {MEMORY_LIMIT} of memory. Filter or aggregate first."
        ) from error
    except RecursionError as error:
        raise QueryError("The query is nested too deeply. Simplify it.") from error
    except duckdb.Error as error:
        # The rest of the message quotes the rewritten query, which the model has never seen.
        cause = re.sub(r"value_\d+", "", str(error).partition("\n")[0])[:400].rstrip(".")
        raise QueryError(f"{cause}. {catalog.columns()}".strip()) from error


@contextmanager
def _deadline(database: "DuckDBPyConnection", seconds: float) -> Iterator[None]:
    done = threading.Event()

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):  # an interrupt between two statements is lost, so it is repeated
            database.interrupt()
            wait = 0.05

    watcher = threading.Thread(target=watch, name="headway-sql-deadline", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _values(database: "DuckDBPyConnection", constants: list[str]) -> list[str]:
    import duckdb

    values = []
    for constant in constants:
        with suppress(duckdb.BinderException, duckdb.DataError):  # such as range(), which is no single value
            values += [row[0] for row in _fetch(database, f"SELECT {constant} LIMIT 100")[1]]
    return [value for value in values if re.search(r"\w", value)]


def _fetch(database: "DuckDBPyConnection", sql: str) -> tuple[list[str], list[list[str]], bool]:
    relation = database.sql(sql)
    floats = [str(kind) in ("DOUBLE", "FLOAT") for kind in relation.types]
    decimals = [str(kind).startswith("DECIMAL") and "[" not in str(kind) for kind in relation.types]
    # Fetched as text: Python has no type for some of DuckDB's, and needs a further package for others.
    texts = ", ".join(f"coalesce(#{index + 1}::VARCHAR, '')" for index in range(len(floats)))
    result = database.execute(f"SELECT {texts} FROM ({sql}) LIMIT {MOST_ROWS + 1}")
    rows: list[list[str]] = []
    size = 0
    while size <= MOST_CHARACTERS and (row := result.fetchone()):
        size += sum(map(len, row))
        rows.append(
            [_number(c, f) if c and (f or d) else c for c, f, d in zip(row, floats, decimals, strict=True)]
        )
    if size > MOST_CHARACTERS:
        raise QueryError(f"The result has over {MOST_CHARACTERS:,} characters. Select fewer rows or columns.")
    return unique(relation.columns), rows[:MOST_ROWS], len(rows) > MOST_ROWS


def _number(text: str, is_float: bool) -> str:
    """With no trailing zeros, and without the last digits of a float, which are noise."""
    if is_float:
        value = float(text)
        if not math.isfinite(value):
            return ""
        whole_digits = len(f"{abs(value):.0f}")
        text = f"{Decimal(f'{value + 0.0:.{min(max(12, whole_digits + 2), 16)}g}'):f}"
    return text.rstrip("0").rstrip(".") or "0" if "." in text else text


def _notes(catalog: Catalog, used: Expressions, sql: str) -> list[str]:
    notes = []
    for key, entry in catalog.entries.items():
        for name, column in entry.types.items():
            if column.kind == "text":
                if (key, name) in used.sorted_as_text and column.misfits:
                    notes.append(f"{name}: sorted as text, though some cells are numbers or dates.")
            elif (key, name) in used.computed_with or (column.doubt and _parses_dates(sql, name)):
                notes += [f"{name}: {caveat}." for caveat in caveats(column)]
        if not entry.totals and (note := totals_note(entry.table, entry.survey)):
            notes.append(f"{note}.")
    return list(dict.fromkeys(notes))


def _parses_dates(sql: str, column: str) -> bool:
    return "strptime" in sql.lower() and column.lower() in sql.lower()
