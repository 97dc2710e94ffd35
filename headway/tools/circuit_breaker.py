"""A circuit breaker for each source, shared by all the runs of a process.

A source that fails has its breaker opened, and gets no requests until a cool-down has passed.
"""

import asyncio
import math
import time
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import get_args

from pydantic import SecretStr

from headway.settings import Settings, SourceName
from headway.tools.web.request_error import RequestError, RequestNotSent

THROTTLED_COOL_DOWN = 60.0
BROKEN_COOL_DOWN = 30.0
MAX_BACKOFF = 900.0
MAX_RETRY_AFTER = 24 * 3600.0
FOREVER = 365 * MAX_RETRY_AFTER  # Checkpoints are JSON, which has no infinity.


@dataclass(eq=False)
class CircuitBreaker:
    """The recent successes and failures of one source."""

    name: str
    open_until: float = 0.0  # in epoch seconds
    doubled_by: float = 0.0  # the seconds by which repeated failures have lengthened the cool-down
    cut_short: float = 0.0  # when the last cool-down that was ended early would have ended
    cause: RequestError | None = None  # why it was opened; unknown if it was restored from a checkpoint
    times_opened: int = 0  # since the last success
    empty_replies: int = 0  # in a row
    retry_at: float = 0.0  # the monotonic time before which no task may send a request
    retrying: bool = False  # the last request failed, and is being sent again
    reachable: bool = False  # the last request was answered, so no probe is needed
    tolerates_failure: bool = False  # the next error or timeout does not open the breaker
    probe: asyncio.Event | None = None  # is set when the request that tests the source has ended

    @property
    def is_open(self) -> bool:
        return time.time() < self.open_until

    @property
    def earliest_retry(self) -> float:
        """When the cool-down would end without its doubling. A run with no other source may try it then."""
        return self.open_until - self.doubled_by

    def end_doubling(self) -> None:
        """Let requests through, if only the doubling still holds them back."""
        if self.is_open and self.earliest_retry <= time.time():
            self.cut_short, self.open_until, self.doubled_by = self.open_until, self.earliest_retry, 0.0

    def record_success(self) -> None:
        self.reachable = self.tolerates_failure = True
        self.retrying = False
        self.times_opened = self.empty_replies = 0

    def back_off(self, seconds: float) -> None:
        """Delay every task's next request, before a retry."""
        self.reachable, self.retrying = False, True
        self.retry_at = time.monotonic() + seconds

    def open(self, cause: RequestError) -> None:
        """Start a cool-down."""
        if log := current_log.get():
            log.opened.add(self)
        if self.is_open and not cause.key_refused:
            return  # Requests that were in flight together count as one failure.
        # A flaky source often fails twice in a row, so the doubling starts with the third failure.
        seconds = self._cool_down(cause, doublings=min(max(self.times_opened - 1, 0), 10))
        self.open_until = time.time() + seconds
        self.doubled_by = seconds - self._cool_down(cause, doublings=0)
        self.cause = cause
        self.times_opened += 1
        self.reachable = self.retrying = self.tolerates_failure = False
        self.empty_replies = 0

    def check(self) -> None:
        """Raise RequestNotSent if the breaker is open."""
        if not self.is_open:
            return
        if log := current_log.get():
            log.skipped.add(self)
        cause = self.cause or RequestError("throttled", "failed earlier in this run")
        left = math.ceil(self.open_until - time.time())
        until = "with this key" if cause.key_refused else f"for {left} s more"
        raise RequestNotSent(cause.kind, f"is out of use {until}: it {cause.detail}")

    def _cool_down(self, cause: RequestError, doublings: int) -> float:
        if cause.key_refused:
            return FOREVER
        first = BROKEN_COOL_DOWN if cause.kind in ("broken", "timed_out") else THROTTLED_COOL_DOWN
        backoff: float = min(first * 2**doublings, MAX_BACKOFF)
        retry_after = min(cause.retry_after or 0, MAX_RETRY_AFTER)
        # Retry-After alone sets the first cool-down. After a further failure, the backoff applies too.
        if retry_after and not self.times_opened and cause.retry_delay is None:
            return retry_after
        return max(retry_after, backoff)


@dataclass
class BreakerLog:
    """The breakers that a tool call opened, and those that were already open and held a request back."""

    opened: set[CircuitBreaker]
    skipped: set[CircuitBreaker] = field(default_factory=set)


current_log: ContextVar[BreakerLog | None] = ContextVar("breaker_log", default=None)
"""The log of the tool call that the current task belongs to."""

breakers: dict[tuple[str, str, SecretStr | None], CircuitBreaker] = {}
"""The process's breakers, by each source's name, address and key."""


def address_of(name: str, settings: Settings) -> str:
    return getattr(settings, f"{name}_url") or name


def breaker_for(name: str, settings: Settings) -> CircuitBreaker:
    key = getattr(settings, f"{name}_api_key", None)
    return breakers.setdefault((name, address_of(name, settings), key), CircuitBreaker(name))


def cool_downs(settings: Settings) -> dict[str, float]:
    """The sources whose breakers are open, each with the epoch seconds at which its cool-down ends."""
    known = [breaker_for(name, settings) for name in get_args(SourceName)]
    return {breaker.name: breaker.open_until for breaker in known if breaker.is_open}


def restore(settings: Settings, saved: Mapping[str, float]) -> None:
    """Apply a checkpoint's cool-downs, except those for a refused key, which may have been replaced since."""
    for name, until in saved.items():
        if name in get_args(SourceName) and until <= time.time() + MAX_RETRY_AFTER:
            breaker = breaker_for(name, settings)
            if until > breaker.open_until and until != breaker.cut_short:
                breaker.open_until, breaker.doubled_by = until, 0.0
