"""What this process knows of each source: whether it answers, and until when it is rested."""

import asyncio
import math
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import get_args

from pydantic import SecretStr

from headway.settings import Settings, SourceName
from headway.tools.web.request_error import Failure, NotSent

THROTTLED_REST = 60.0
BROKEN_REST = 30.0
LONGEST_OWN_REST = 900.0
LONGEST_REST = 24 * 3600.0  # whatever Retry-After says
FOR_GOOD = 365 * LONGEST_REST  # finite, because checkpoints are JSON


@dataclass
class CircuitBreaker:
    rest_until: float = 0.0  # epoch seconds
    cause: Failure | None = None  # of the rest; unknown after a resume
    rests: int = 0  # in a row; each is twice as long as the last
    empties: int = 0  # in a row
    pause_until: float = 0.0  # monotonic; before a retry, everyone waits
    stumbled: bool = False  # the last request failed, and is being retried
    proven: bool = False  # the last request was answered
    trusted: bool = False  # it has answered since it last let a whole call down
    scout: asyncio.Event | None = None  # set when the request that tests an unproven service has ended

    @property
    def resting(self) -> bool:
        return time.time() < self.rest_until

    def answered(self) -> None:
        self.proven, self.stumbled, self.rests, self.empties = True, False, 0, 0
        self.trusted = True

    def stumble(self, seconds: float) -> None:
        self.proven, self.stumbled, self.pause_until = False, True, time.monotonic() + seconds

    def rest(self, cause: Failure) -> None:
        if self.resting and not cause.of_key:
            return  # Requests that were in flight together count as one failure.
        usual = BROKEN_REST if cause.kind in ("broken", "timed_out") else THROTTLED_REST
        own = min(usual * 2 ** min(self.rests, 10), LONGEST_OWN_REST)
        asked = min(cause.retry_after or 0, LONGEST_REST)
        # A service that keeps failing after the wait that it names is no longer taken at its word.
        seconds = asked if asked and not self.rests and cause.pause is None else max(asked, own)
        self.rest_until = time.time() + (FOR_GOOD if cause.of_key else seconds)
        self.cause, self.rests = cause, self.rests + 1
        self.proven, self.stumbled, self.trusted, self.empties = False, False, False, 0

    def check(self) -> None:
        if not self.resting:
            return
        cause = self.cause or Failure("throttled", "failed earlier in this run")
        left = math.ceil(self.rest_until - time.time())
        until = "with this key" if cause.of_key else f"for {left} s more"
        raise NotSent(cause.kind, f"is out of use {until}: it {cause.detail}")


records: dict[tuple[str, str, SecretStr | None], CircuitBreaker] = {}
"""By a source's name, address and key."""


def address_of(name: str, settings: Settings) -> str:
    return getattr(settings, f"{name}_url") or name


def health_of(name: str, settings: Settings) -> CircuitBreaker:
    key = getattr(settings, f"{name}_api_key", None)
    return records.setdefault((name, address_of(name, settings), key), CircuitBreaker())


def resting(settings: Settings) -> dict[str, float]:
    """The sources that are out of use, and the epoch seconds at which each comes back."""
    known = {name: health_of(name, settings) for name in get_args(SourceName)}
    return {name: health.rest_until for name, health in known.items() if health.resting}


def back_in(names: Collection[str], settings: Settings) -> float:
    """The seconds until the first of these sources may be asked again."""
    rests = resting(settings)
    return max(min((rests.get(name, 0.0) for name in names), default=0.0) - time.time(), 0.0)


def restore(settings: Settings, rests: Mapping[str, float]) -> None:
    """Takes up a checkpoint's rests. A refused key's is left out: the key may since have been mended."""
    for name, until in rests.items():
        if name in get_args(SourceName) and until <= time.time() + LONGEST_REST:
            health = health_of(name, settings)
            health.rest_until = max(health.rest_until, until)
