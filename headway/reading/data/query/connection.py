"""Opens a sandboxed DuckDB connection, with no network, no extensions and only the files that it is given."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from headway.reading.data.identifiers import string

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MEMORY_LIMIT = "400MB"
SPILL_LIMIT = "8GB"


@contextmanager
def connection(readable: Iterable[Path] = (), spill: str = "") -> Iterator["DuckDBPyConnection"]:
    """Each call gets a new in-memory database, so that parallel tasks share nothing."""
    import duckdb

    paths = [string(str(path)) for path in readable]
    config: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": spill,
        "max_temp_directory_size": SPILL_LIMIT,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        # One thread gives the same order every time; each further one needs buffers of its own.
        "threads": 4 if paths else 1,
    }
    with duckdb.connect(config=config) as database:
        # In a notebook without ipywidgets the bar is off already, and DuckDB refuses even to turn it off.
        with suppress(duckdb.InvalidInputException):
            database.execute("SET enable_progress_bar = false")
        database.execute(
            f"""SET allowed_paths = [{", ".join(paths)}];
            SET enable_external_access = false;
            SET error_on_division_by_zero = false;
            SET TimeZone = 'UTC';
            SET lock_configuration = true"""
        ).fetchall()
        yield database
