"""The HTTP cache, which lasts across runs.

A response is reused only for as long as its server said that it is fresh. After that it is revalidated.
"""

import logging
import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import anysqlite
import httpx
from hishel import AsyncSqliteStorage, CacheOptions, Entry
from hishel.httpx import AsyncCacheTransport

from headway.background import in_thread
from headway.home import prepare_home
from headway.sqlite_files import connect, erase_deleted, write_even_if_full
from headway.tools.web.response import timestamp

FILE = "http-cache.db"
MAX_BYTES = 256_000_000
UNUSED_SECONDS = 30 * 24 * 3600
FETCHED_AT = "x-headway-fetched-at"  # a header that is added to each stored response
MAX_AGE = re.compile(r"(^|,)\s*max-age=\d+\s*(,|$)", re.IGNORECASE)

_opening = Lock()


class _Storage(AsyncSqliteStorage):
    """hishel's storage, with a faster look-up for absent pages and no heuristic freshness."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        super().__init__(
            connection=anysqlite.Connection(connection), max_size=MAX_BYTES, default_tti=UNUSED_SECONDS
        )
        self._path = path

    async def get_entries(self, key: str) -> list[Entry]:
        # hishel's look-up takes a lock several times, at which a batch's requests would queue.
        entries = await super().get_entries(key) if await in_thread(self._may_have, key) else []
        for entry in entries:
            if not _has_lifetime(entry.response.headers):  # hishel would guess one from Last-Modified.
                entry.response.headers.pop("cache-control", None)
                entry.response.headers["cache-control"] = "no-cache"
        return entries

    def _may_have(self, key: str) -> bool:
        try:
            # This opens its own connection, since two threads on one can make sqlite3 raise SystemError.
            with closing(sqlite3.connect(self._path)) as connection:
                query = "SELECT 1 FROM entries WHERE cache_key = ?"
                return bool(connection.execute(query, (key.encode(),)).fetchall())
        except sqlite3.Error:  # The tables do not exist yet. hishel's own look-up creates them.
            return True


class _Origin(httpx.AsyncBaseTransport):
    """Sits below the cache. It dates each response, and marks those that should not be stored."""

    def __init__(self, transport: httpx.AsyncBaseTransport) -> None:
        self.transport = transport
        self.was_asked = False

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await self.transport.handle_async_request(request)
        self.was_asked = True
        headers = response.headers
        headers[FETCHED_AT] = timestamp()
        is_reusable = _has_lifetime(headers) or "etag" in headers or "last-modified" in headers
        # MediaWiki reports an error with status 200, and gives it the lifetime that an article would have.
        is_error = response.status_code >= 400 or "mediawiki-api-error" in headers
        if response.status_code != 304 and (is_error or not is_reusable):
            headers["cache-control"] = "no-store"
        return response


class _CacheTransport(AsyncCacheTransport):
    """Serves one request. Extensions say when the server last confirmed the response, and if it did now."""

    def __init__(self, origin: _Origin, storage: AsyncSqliteStorage) -> None:
        super().__init__(origin, storage, rfc=CacheOptions(shared=False))
        self._origin = origin

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        response = await super().handle_async_request(request)
        response.extensions["is_copy"] = not self._origin.was_asked
        # Entries stored by version 0.1.0 have only the Date header, which hishel always sets.
        response.extensions["fetched_at"] = response.headers.get(FETCHED_AT) or timestamp(
            parsedate_to_datetime(response.headers["date"])
        )
        return response


def _has_lifetime(headers: Mapping[str, str]) -> bool:
    return "expires" in headers or bool(MAX_AGE.search(headers.get("cache-control", "")))


async def wrap(transport: httpx.AsyncBaseTransport, home: Path) -> httpx.AsyncBaseTransport:
    storage = await in_thread(_storage, home)
    if storage is None:
        return transport
    return _CacheTransport(_Origin(transport), storage)


def clear(home: Path) -> None:
    """Erase every page. This is done in place, since other processes may have the file open."""
    path = home / FILE
    if not path.exists():
        return
    try:
        with closing(connect(path, timeout=30)) as connection:
            if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'streams'").fetchall():
                delete = partial(connection.executescript, "DELETE FROM streams; DELETE FROM entries")
                write_even_if_full(connection, delete)
            erase_deleted(connection)
    except sqlite3.Error:  # It is damaged or stays busy. It is only a cache, so it can be removed.
        for file in home.glob(f"{FILE}*"):
            file.unlink(missing_ok=True)


def _storage(home: Path) -> AsyncSqliteStorage | None:
    with _opening:
        return _open(home.expanduser() / FILE)


@lru_cache(maxsize=4)
def _open(path: Path) -> AsyncSqliteStorage | None:
    """Open the database. hishel would open it on the event loop, which `langgraph dev` forbids."""
    try:
        prepare_home(path.parent)
        connection = connect(path, isolation_level=None, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        logging.getLogger(__name__).warning("Pages are not cached: %s (%s). It may be deleted.", path, error)
        return None
    return _Storage(connection, path)
