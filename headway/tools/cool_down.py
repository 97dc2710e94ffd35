"""Waits out a short cool-down when a tool call has failed for lack of a source, and then calls again.

A run does not begin to wait for a source that it saw fail itself, so a real outage still ends it promptly.
Once it has waited for one source, it gives the others a second chance too.
"""

import asyncio
import math
import time
from collections.abc import Collection
from typing import Any

from headway.settings import Settings
from headway.tools import runner
from headway.tools.circuit_breaker import BreakerLog, CircuitBreaker, breaker_for, current_log
from headway.tools.tool import Context, Outcome, Tool

MAX_WAIT_SECONDS = 120.0
MAX_WAITS = 3  # in one run
MIN_CALL_SECONDS = 5.0  # the time that must be left for the call after a wait


class CoolDownWaiter:
    """Calls tools for one run, and remembers which sources that run saw fail or waited for."""

    def __init__(self) -> None:
        self.opened: set[CircuitBreaker] = set()
        self.waited: dict[CircuitBreaker, float] = {}  # the end of the cool-down that was waited for

    async def call(
        self, tool: Tool, args: dict[str, Any], context: Context, seconds: float, time_left: float
    ) -> Outcome:
        """Give each call of the tool at most `seconds`, and all calls and waits together `time_left`."""
        deadline = time.time() + time_left
        while True:
            log = BreakerLog(self.opened)
            current_log.set(log)
            outcome = await runner.call(tool, args, context, min(seconds, time_left))
            if outcome.kind in ("ok", "bad_arguments") or not tool.read_only:
                return outcome
            latest = min(time.time() + MAX_WAIT_SECONDS, deadline - MIN_CALL_SECONDS)
            candidates = [breaker for breaker in log.skipped if self._may_wait_for(breaker, latest)]
            if not candidates:
                return outcome
            await self._wait(min(candidates, key=lambda breaker: breaker.earliest_retry), context)
            time_left = max(deadline - time.time(), 0.0)

    def _may_wait_for(self, breaker: CircuitBreaker, latest: float) -> bool:
        if (breaker in self.opened and not self.waited) or breaker.earliest_retry > latest:
            return False
        if breaker in self.waited:  # A parallel task may join that wait. A later cool-down gets none.
            return breaker.earliest_retry == self.waited[breaker]
        return len(self.waited) < MAX_WAITS

    async def _wait(self, breaker: CircuitBreaker, context: Context) -> None:
        end = breaker.earliest_retry
        if breaker not in self.waited and end > time.time():
            seconds = math.ceil(end - time.time())
            context.notify(f"Waiting {seconds} s for {breaker.name}, which is cooling down after a failure.")
        self.waited[breaker] = end
        await _sleep_until(end)
        breaker.end_doubling()


async def _sleep_until(end: float) -> None:
    while (seconds := end - time.time()) > 0:  # The event loop's clock may run ahead of the wall clock.
        await asyncio.sleep(seconds)


def is_outage(sources: Collection[str], settings: Settings) -> bool:
    """Whether every source is cooling down for too long to wait, or has failed again after a cool-down."""
    breakers = [breaker_for(name, settings) for name in sources]
    latest = time.time() + MAX_WAIT_SECONDS
    return bool(breakers) and all(
        breaker.is_open and (breaker.times_opened > 1 or breaker.open_until > latest) for breaker in breakers
    )
