"""The HTTP cache, which lasts across runs and follows each server's headers."""

import logging
import sqlite3
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock

import anysqlite
import httpx
from hishel import AsyncSqliteStorage, CacheOptions, Entry
from hishel.httpx import AsyncCacheTransport

from headway.background import in_thread

FILE = "http-cache.db"
MAX_BYTES = 256_000_000
UNUSED_SECONDS = 30 * 24 * 3600

_opening = Lock()


class _Storage(AsyncSqliteStorage):
    """hishel's look-up takes several turns at one lock, at which a batch would queue. Most find nothing."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        super().__init__(
            connection=anysqlite.Connection(connection), max_size=MAX_BYTES, default_tti=UNUSED_SECONDS
        )
        self._path = path

    async def get_entries(self, key: str) -> list[Entry]:
        return await super().get_entries(key) if await in_thread(self._may_have, key) else []

    def _may_have(self, key: str) -> bool:
        try:
            # A connection of its own: two threads on one can make sqlite3 fail with a SystemError.
            with closing(sqlite3.connect(self._path)) as connection:
                query = "SELECT 1 FROM entries WHERE cache_key = ?"
                return bool(connection.execute(query, (key.encode(),)).fetchall())
        except sqlite3.Error:  # not set up yet, which hishel's own look-up sees to
            return True


class _ReusableOnly(httpx.AsyncBaseTransport):
    """A response with no lifetime and no validator may be stored, but could never be served again."""

    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        self.transport = transport

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await self.transport.handle_async_request(request)
        headers = response.headers
        has_lifetime = "expires" in headers or "max-age" in headers.get("cache-control", "")
        if response.status_code != 304 and not (
            has_lifetime or "etag" in headers or "last-modified" in headers
        ):
            headers["cache-control"] = "no-store"
        return response


async def over(transport: httpx.AsyncBaseTransport, home: Path) -> httpx.AsyncBaseTransport:
    storage = await in_thread(_storage, home)
    if storage is None:
        return transport
    return AsyncCacheTransport(_ReusableOnly(transport), storage, rfc=CacheOptions(shared=False))


def clear(home: Path) -> None:
    """Emptied in place, since other processes may have it open. One that is busy or damaged is left."""
    if not (home / FILE).exists():
        return
    with suppress(sqlite3.Error), closing(sqlite3.connect(home / FILE)) as connection:
        connection.executescript(
            "DELETE FROM streams; DELETE FROM entries; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
        )


def _storage(home: Path) -> AsyncSqliteStorage | None:
    with _opening:
        return _open(home.expanduser() / FILE)


@lru_cache(maxsize=4)
def _open(path: Path) -> AsyncSqliteStorage | None:
    """Left to itself, hishel touches the disk on the event loop, which `langgraph dev` forbids."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA schema_version")
    except (OSError, sqlite3.Error) as error:
        logging.getLogger(__name__).warning("Pages are not cached: %s (%s). It may be deleted.", path, error)
        return None
    return _Storage(connection, path)
