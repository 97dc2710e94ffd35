"""What Headway's SQLite files share: private creation, working on a full disk, and erasing deleted text."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from headway.errors import HeadwayError

# A spent quota, or no room for the write-ahead log's index, is reported as an I/O error.
_DISK_FULL = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE}


def is_disk_full(error: BaseException) -> bool:
    return any(getattr(each, "sqlite_errorcode", None) in _DISK_FULL for each in (error, error.__cause__))


def connect(path: Path, **options: Any) -> sqlite3.Connection:
    """Open a database, creating it so that only the user can read it. SQLite gives its log the same mode.

    If the disk has no room for the index through which processes share the log, the connection is exclusive.
    """
    if not path.exists():  # Closing any descriptor of a file in use would drop SQLite's locks on it.
        path.touch(mode=0o600)
    connection: sqlite3.Connection = sqlite3.connect(path, **options)
    try:
        connection.execute("PRAGMA schema_version").fetchall()
    except sqlite3.Error as error:
        connection.close()
        if not is_disk_full(error):
            raise
        connection = sqlite3.connect(path, **options)
        connection.execute("PRAGMA locking_mode = EXCLUSIVE").fetchall()
    return connection


def write_even_if_full(connection: sqlite3.Connection, write: Callable[[], object]) -> None:
    """Call `write`, which must not grow the database. On a full disk, call it again with no log on disk.

    The second way is not safe against a crash during the write, so it is only for what deleting needs.
    """
    try:
        write()
    except (sqlite3.Error, HeadwayError) as error:
        if not is_disk_full(error):
            raise
        connection.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = MEMORY; PRAGMA temp_store = MEMORY"
        )
        try:
            write()
        finally:
            with suppress(sqlite3.OperationalError):  # If this fails too, the next start does it.
                connection.execute("PRAGMA journal_mode = WAL").fetchall()


def erase_deleted(connection: sqlite3.Connection) -> None:
    """Rebuild the file and empty its log, so that neither holds anything that was ever deleted.

    `PRAGMA secure_delete` would not do: it misses what was freed while it was off, as it is in many builds.
    """

    def rebuild() -> None:
        connection.execute("VACUUM")
        [(is_blocked, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        if is_blocked:
            raise sqlite3.OperationalError("another process keeps reading it")

    write_even_if_full(connection, rebuild)
