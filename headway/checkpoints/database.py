"""The connection to headway.db, with its format version, transactions and error messages."""

import json
import shutil
import sqlite3
import threading
import weakref
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from headway.errors import HeadwayError
from headway.home import RESERVED_SPACE, prepare_home
from headway.sqlite_files import connect

FORMAT = 2
BUSY_MS = 30_000
RESERVED_BYTES = 4 * 2**20
SHARING_BYTES = 2**17  # free space that is enough for the index through which processes share the log


class Database:
    """One connection, shared by a process's threads. Other processes may have the same file open."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.path = home / "headway.db"
        self.lock = threading.RLock()
        self._reserve = home / RESERVED_SPACE
        self._needs_reserve = True
        with self.translate_errors():
            prepare_home(home)
            self.connection = connect(
                self.path, timeout=BUSY_MS / 1000, check_same_thread=False, isolation_level=None
            )
            weakref.finalize(self, _close, self.connection, self.path)
            # One statement, so that both are seen at one moment while another process creates the file.
            self.version, tables = self.connection.execute(
                "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
            ).fetchone()
            if self.version > FORMAT:
                raise HeadwayError(
                    f"{self.path} has format {self.version}, and this Headway reads up to {FORMAT}. "
                    "Upgrade Headway, or set HEADWAY_HOME to another folder. The file was left as it was."
                )
            if tables and not self.version:
                raise sqlite3.DatabaseError("it was not made by Headway")
            self.connection.execute("PRAGMA synchronous = NORMAL")

    def initialize(self) -> None:
        """Set the page size, format version and journal mode of a new file, under the set-up lock."""
        self.connection.executescript(
            # A round's evidence is a few kilobytes, which would leave much of a smaller page unused.
            "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; "
            f"PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL"
        )

    @contextmanager
    def translate_errors(self) -> Generator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise HeadwayError(
                f"Cannot use {self.path}: {error}. Check that the disk has room and that the folder can be "
                "written, or set HEADWAY_HOME to another folder. All that was saved is still there."
            ) from error
        except sqlite3.DatabaseError as error:
            raise HeadwayError(
                f"{self.path} is damaged or is not a Headway database ({error}). Restore it from a backup, "
                "or set HEADWAY_HOME to another folder. The file was left as it was."
            ) from error

    @contextmanager
    def transaction(self) -> Generator[sqlite3.Cursor]:
        with self.lock, self.translate_errors(), self.connection:
            changes = self.connection.total_changes
            cursor = self.connection.execute("BEGIN")
            try:
                yield cursor
                if self._needs_reserve and self.connection.total_changes > changes:
                    self._reserve_space()
            finally:
                cursor.close()

    def _reserve_space(self) -> None:
        """Set space aside while the log is in use. If the disk fills, deleting needs it to apply the log."""
        self._needs_reserve = False
        with suppress(OSError):
            self._reserve.touch(mode=0o600, exist_ok=False)
            self._reserve.write_bytes(bytes(min(RESERVED_BYTES, shutil.disk_usage(self.home).free // 4)))

    @contextmanager
    def freeing_space(self) -> Generator[None]:
        """Give the reserved space up for a deletion. Afterwards, let other processes in again."""
        self._needs_reserve = False
        self._reserve.unlink(missing_ok=True)
        try:
            yield
        finally:
            self._needs_reserve = True
            self._end_exclusive_mode()

    def _end_exclusive_mode(self) -> None:
        """Undo what `sqlite_files` does on a full disk. SQLite allows this only outside WAL mode."""
        with self.lock, self.translate_errors():
            is_exclusive = self.connection.execute("PRAGMA locking_mode").fetchone() == ("exclusive",)
            if is_exclusive and shutil.disk_usage(self.home).free > SHARING_BYTES:
                self.connection.executescript(
                    "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; PRAGMA journal_mode = WAL"
                )

    def items(self, namespace: tuple[str, ...], key: str | None = None) -> dict[str, Any]:
        """A namespace of the LangGraph store, or one key of it, read without loading LangGraph."""
        with self.transaction() as cursor:
            if not cursor.execute("SELECT 1 FROM sqlite_master WHERE name = 'store'").fetchone():
                return {}
            query = "SELECT key, value FROM store WHERE prefix = :prefix" + (" AND key = :key" if key else "")
            rows = cursor.execute(query, {"prefix": ".".join(namespace), "key": key})
            return {name: json.loads(value) for name, value in rows}

    def trim(self) -> None:
        """Give free pages and the write-ahead log back to the disk, unless another process is using them."""
        with self.lock, self.translate_errors():
            self.connection.executescript("PRAGMA incremental_vacuum; PRAGMA busy_timeout = 0")
            try:
                [(is_blocked, _, _)] = self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            finally:
                self.connection.execute(f"PRAGMA busy_timeout = {BUSY_MS}")
            if not is_blocked:
                self._reserve.unlink(missing_ok=True)
                self._needs_reserve = True
            self._end_exclusive_mode()


def _close(connection: sqlite3.Connection, path: Path) -> None:
    """Close the connection, and remove the reserved space if SQLite has applied and removed its log."""
    connection.close()
    with suppress(OSError):
        if not Path(f"{path}-wal").exists():
            path.with_name(RESERVED_SPACE).unlink(missing_ok=True)
