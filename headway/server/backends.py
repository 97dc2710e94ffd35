"""Reads and checks the addresses of Postgres and Redis, and provides locks that hold across machines."""

import asyncio
import os
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import asyncpg
from redis import RedisError
from redis.asyncio import Redis

from headway.env_file import read_env_file
from headway.errors import HeadwayError, UsageError
from headway.server import SERVER_VARIABLES

TIMEOUT_S = 5
LOCKS_AT_ONCE = 4
SEE_DOCS = "docs/server.md has the commands that start one."


@dataclass(frozen=True)
class Addresses:
    """The connection URLs. They have no flags, since they may hold passwords."""

    database_url: str
    redis_url: str

    @classmethod
    def read(cls) -> "Addresses":
        """From the environment, or from a trusted .env."""
        values = read_env_file([name for name in SERVER_VARIABLES if not os.environ.get(name)])
        database_url, redis_url = (
            values.get(name) or os.environ.get(name, "") for name in ("DATABASE_URL", "REDIS_URL")
        )
        return cls(database_url, redis_url)


class Services:
    def __init__(self) -> None:
        self.addresses = Addresses.read()
        self._connections = asyncio.Semaphore(LOCKS_AT_ONCE)
        if not self.addresses.database_url.startswith(("postgresql://", "postgres://")):
            raise UsageError(
                f"Set DATABASE_URL to a Postgres, as postgresql://USER:PASSWORD@HOST/NAME. {SEE_DOCS}"
            )
        if not self.addresses.redis_url.startswith(("redis://", "rediss://", "unix://")):
            raise UsageError(f"Set REDIS_URL to a Redis, as redis://:PASSWORD@HOST:6379. {SEE_DOCS}")

    async def check(self) -> None:
        try:
            async with self._connection() as connection:
                encoding = await connection.fetchval("SHOW server_encoding")
        except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise HeadwayError(
                f"Cannot use the Postgres at DATABASE_URL ({_cause(error)}). {SEE_DOCS}"
            ) from None
        if encoding != "UTF8":
            raise HeadwayError(f"The database is in {encoding}. Make one with: createdb -E UTF8 -T template0")
        try:
            async with asyncio.timeout(TIMEOUT_S), Redis.from_url(self.addresses.redis_url) as redis:
                await redis.ping()
        except (OSError, ValueError, RedisError) as error:
            raise HeadwayError(f"Cannot use the Redis at REDIS_URL ({_cause(error)}). {SEE_DOCS}") from None

    @asynccontextmanager
    async def locked(self, name: str) -> AsyncGenerator[None]:
        """Hold a Postgres advisory lock, which is released even if this process dies."""
        async with self._connections, self._connection() as connection:
            # A blocked query would deadlock with the CREATE INDEX CONCURRENTLY of a first start.
            while not await connection.fetchval("SELECT pg_try_advisory_lock(hashtextextended($1, 0))", name):
                await asyncio.sleep(0.05)
            yield

    @asynccontextmanager
    async def _connection(self) -> AsyncGenerator[asyncpg.Connection]:
        connection = await asyncpg.connect(self.addresses.database_url, timeout=TIMEOUT_S)
        try:
            yield connection
        finally:
            await connection.close()


def _cause(error: Exception) -> str:
    if isinstance(error, ValueError):  # its text may quote the password
        return "the address is malformed"
    return str(error).rstrip(".") or "it does not answer"
