"""How fast each service is asked, over all the tasks and runs of this process."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from headway.tools.web.request_error import NotSent


@dataclass(frozen=True)
class RateLimit:
    """At most `requests` in any `seconds`, and at most `at_once` in flight."""

    requests: int = 1
    seconds: float = 0.0
    at_once: int = 32
    remedy: str = ""  # how to be allowed more


class RateLimiter:
    def __init__(self, pace: RateLimit) -> None:
        self.pace = pace
        self.slots = asyncio.Semaphore(pace.at_once)
        self.counted = [-math.inf] * pace.requests  # when each of the last requests began, or ended if it has

    @asynccontextmanager
    async def slot(self, by: float) -> AsyncIterator[None]:
        """Holds one of the places in flight. `by` is the monotonic time at which to give up waiting."""
        try:
            async with asyncio.timeout(by - time.monotonic()):
                await self.slots.acquire()
        except TimeoutError:
            raise self._too_late() from None
        try:
            yield
        finally:
            self.slots.release()

    @asynccontextmanager
    async def turn(self, by: float) -> AsyncIterator[None]:
        """Waits until the rate allows one more request. Only its end shows that the service has had it."""
        while (free := min(self.counted) + self.pace.seconds) > time.monotonic():
            if free > by:
                raise self._too_late()
            await asyncio.sleep(free - time.monotonic())
        place = self.counted.index(min(self.counted))
        self.counted[place] = time.monotonic()
        try:
            yield
        finally:
            self.counted[place] = time.monotonic()

    def _too_late(self) -> NotSent:
        detail = "was not asked, to stay within its rate limit"
        return NotSent("throttled", f"{detail}; {self.pace.remedy}" if self.pace.remedy else detail)


pacers: dict[str, RateLimiter] = {}
"""By service address."""
