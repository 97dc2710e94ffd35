"""Opens LangGraph's checkpoint saver and store on Headway's SQLite database."""

import asyncio
import sqlite3
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from langgraph.store.base import Op, Result
from langgraph.store.sqlite import SqliteStore

from headway.checkpoints.database import FORMAT, Database
from headway.checkpoints.saver import Saver
from headway.sqlite_files import write_even_if_full


class Store(SqliteStore):
    """LangGraph's SQLite store, usable from both `invoke` and `ainvoke`."""

    def __init__(self, database: Database) -> None:
        super().__init__(database.connection)
        self.database = database

    @contextmanager
    def _cursor(self, *, transaction: bool = True) -> Generator[sqlite3.Cursor]:
        with self.database.transaction() as cursor:
            yield cursor

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, ops)


class Storage:
    def __init__(self, home: Path) -> None:
        self.database = Database(home)
        self.saver = Saver(self.database)
        self.store = Store(self.database)
        with self.database.translate_errors(), FileLock(home / "setup.lock", mode=0o600):
            if not self.database.version:
                self.database.initialize()
            self.saver.setup()
            self._set_up_store()
            if 0 < self.database.version < FORMAT:  # An older Headway could not read what this one adds.
                connection = self.database.connection
                write_even_if_full(connection, lambda: connection.execute(f"PRAGMA user_version = {FORMAT}"))

    def _set_up_store(self) -> None:
        """Apply the store's migrations in a transaction. LangGraph's `setup` cannot recover from a kill."""
        with self.database.transaction() as cursor:
            cursor.execute("CREATE TABLE IF NOT EXISTS store_migrations (v INTEGER PRIMARY KEY)")
        with self.database.transaction() as cursor:
            (done,) = cursor.execute("SELECT count(*) FROM store_migrations").fetchone()
            for version, statement in enumerate(Store.MIGRATIONS[done:], done):
                cursor.execute(statement)
                cursor.execute("INSERT INTO store_migrations VALUES (?)", (version,))
