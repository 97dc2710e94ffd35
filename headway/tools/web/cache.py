"""The HTTP cache, which lasts across runs and follows each server's headers."""

import logging
import sqlite3
from functools import lru_cache
from pathlib import Path
from threading import Lock

import anysqlite
import httpx
from hishel import AsyncSqliteStorage, CacheOptions
from hishel.httpx import AsyncCacheTransport

from headway.background import in_thread

FILE = "http-cache.db"
MAX_BYTES = 256_000_000
UNUSED_SECONDS = 30 * 24 * 3600

_opening = Lock()


async def over(transport: httpx.AsyncBaseTransport, home: Path) -> httpx.AsyncBaseTransport:
    storage = await in_thread(_storage, home)
    return AsyncCacheTransport(transport, storage, rfc=CacheOptions(shared=False)) if storage else transport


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
    return AsyncSqliteStorage(
        connection=anysqlite.Connection(connection), max_size=MAX_BYTES, default_tti=UNUSED_SECONDS
    )
