"""Rate limits on the requests to each service, shared by all the tasks and runs of a process."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from headway.tools.web.request_error import RequestNotSent


@dataclass(frozen=True)
class RateLimit:
    """At most `requests` in any `seconds`, and at most `at_once` in flight."""

    requests: int = 1
    seconds: float = 0.0
    at_once: int = 32
    remedy: str = ""  # tells the user how to get a higher limit


class RateLimiter:
    """Enforces a rate limit. Each `deadline` is the monotonic time at which to give up waiting."""

    def __init__(self, limit: RateLimit) -> None:
        self.limit = limit
        self.slots = asyncio.Semaphore(limit.at_once)
        self.recent = [-math.inf] * limit.requests  # when each recent request ended, or began if in flight

    @asynccontextmanager
    async def concurrency_slot(self, deadline: float) -> AsyncIterator[None]:
        """Wait until fewer than `at_once` requests are in flight."""
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                await self.slots.acquire()
        except TimeoutError:
            raise self._exceeded() from None
        try:
            yield
        finally:
            self.slots.release()

    @asynccontextmanager
    async def rate_slot(self, deadline: float) -> AsyncIterator[None]:
        """Wait until the rate allows one more request."""
        while (free_at := min(self.recent) + self.limit.seconds) > time.monotonic():
            if free_at > deadline:
                raise self._exceeded()
            await asyncio.sleep(free_at - time.monotonic())
        oldest = self.recent.index(min(self.recent))
        self.recent[oldest] = time.monotonic()
        try:
            yield
        finally:
            # Count the request from its end, since the server may have received it late.
            self.recent[oldest] = time.monotonic()

    def _exceeded(self) -> RequestNotSent:
        detail = "was not asked, to stay within its rate limit"
        return RequestNotSent("throttled", f"{detail}; {self.limit.remedy}" if self.limit.remedy else detail)


limiters: dict[str, RateLimiter] = {}
"""The process's limiters, by each service's address."""
