"""Deadline, retry and cool-down for every request, and what this process knows of each service's health."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar, get_args

from pydantic import SecretStr

from headway.settings import Settings, SourceName
from headway.tools.pacing import Pace, Pacer, pacers
from headway.tools.tool import Attempt, Outcome
from headway.tools.web.failure import Failure, NotSent

T = TypeVar("T")

THROTTLED_REST = 60.0
BROKEN_REST = 30.0
LONGEST_OWN_REST = 900.0
LONGEST_REST = 24 * 3600.0  # whatever Retry-After says
FOR_GOOD = 365 * LONGEST_REST  # finite, because checkpoints are JSON
DOUBTFUL_EMPTIES = 3
SCOUT_SECONDS = 1.0
DETAIL_CHARS = 300


@dataclass
class Health:
    rest_until: float = 0.0  # epoch seconds
    cause: Failure | None = None  # of the rest; unknown after a resume
    rests: int = 0  # in a row; each is twice as long as the last
    empties: int = 0  # in a row
    pause_until: float = 0.0  # monotonic; before a retry, everyone waits
    stumbled: bool = False  # the last request failed, and is being retried
    proven: bool = False  # the last request was answered
    scout: asyncio.Event | None = None  # set when the request that tests an unproven service has ended

    @property
    def resting(self) -> bool:
        return time.time() < self.rest_until

    def answered(self) -> None:
        self.proven, self.stumbled, self.rests, self.empties = True, False, 0, 0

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
        self.proven, self.stumbled, self.empties = False, False, 0

    def check(self) -> None:
        if not self.resting:
            return
        cause = self.cause or Failure("throttled", "failed earlier in this run")
        left = math.ceil(self.rest_until - time.time())
        until = "with this key" if cause.of_key else f"for {left} s more"
        raise NotSent(cause.kind, f"is out of use {until}: it {cause.detail}")


records: dict[tuple[str, str, SecretStr | None], Health] = {}
"""By a source's name, address and key."""


def _address(name: str, settings: Settings) -> str:
    return getattr(settings, f"{name}_url") or name


def _health(name: str, settings: Settings) -> Health:
    key = getattr(settings, f"{name}_api_key", None)
    return records.setdefault((name, _address(name, settings), key), Health())


def resting(settings: Settings) -> dict[str, float]:
    """The sources that are out of use, and the epoch seconds at which each comes back."""
    known = {name: _health(name, settings) for name in get_args(SourceName)}
    return {name: health.rest_until for name, health in known.items() if health.resting}


def restore(settings: Settings, rests: Mapping[str, float]) -> None:
    """Takes up a checkpoint's rests. A refused key's is left out: the key may since have been mended."""
    for name, until in rests.items():
        if name in get_args(SourceName) and until <= time.time() + LONGEST_REST:
            health = _health(name, settings)
            health.rest_until = max(health.rest_until, until)


def patience(settings: Settings) -> float:
    """The seconds that one request to a service may take, leaving time to fail over."""
    return min(8.0, settings.tool_timeout / 3)


@dataclass
class Retries:
    """How many requests one tool call may still repeat."""

    left: int = 1

    def take(self) -> bool:
        self.left -= 1
        return self.left >= 0


@dataclass(frozen=True)
class Service:
    """A provider, API or site, as one tool call uses it."""

    name: str
    settings: Settings
    health: Health
    pacer: Pacer
    retries: Retries

    @classmethod
    def source(cls, name: str, pace: Pace, settings: Settings, retries: Retries) -> "Service":
        pacer = pacers.setdefault(_address(name, settings), Pacer(pace))
        return cls(name, settings, _health(name, settings), pacer, retries)

    @classmethod
    def site(cls, host: str, settings: Settings) -> "Service":
        """Nothing is remembered of a site: one page's failure says little of the next."""
        return cls(host, settings, Health(), Pacer(Pace()), Retries())

    async def ask(self, request: Callable[[], Awaitable[T]], *, seconds: float, wait: float) -> T:
        """Makes a request that may take `seconds`, after queueing for at most `wait`. Raises Failure."""
        by = time.monotonic() + wait
        while True:
            self.health.check()
            async with self.pacer.slot(by):
                scouting = await self._follow_scout()
                try:
                    self.health.check()
                    await self.pacer.start(by)
                    self.health.check()
                    return await self._send(request, seconds)
                except Failure as failure:
                    if isinstance(failure, NotSent) or not self._will_retry(failure):
                        raise
                    by = max(by, self.health.pause_until + SCOUT_SECONDS)
                finally:
                    if scouting:
                        scouting.set()

    def attempt(self, failure: Failure) -> Attempt:
        return report(self.name, failure, self.settings)

    def outcome(self, failure: Failure) -> Outcome:
        """For a tool that has no other service behind it."""
        attempt = self.attempt(failure)
        return Outcome(failure.kind, attempt.detail, tool_down=self.health.resting, attempts=[attempt])

    async def _follow_scout(self) -> asyncio.Event | None:
        """Lets one request find out whether the service works before the rest pile in. Returns its event."""
        health = self.health
        while not health.proven and not health.resting:
            if (pause := health.pause_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            elif health.scout is None or health.scout.is_set():
                health.scout = asyncio.Event()
                return health.scout
            else:
                scout = health.scout
                with suppress(TimeoutError):
                    await asyncio.wait_for(scout.wait(), SCOUT_SECONDS)
                if not scout.is_set():
                    break
        return None

    async def _send(self, request: Callable[[], Awaitable[T]], seconds: float) -> T:
        try:
            async with asyncio.timeout(seconds):
                answer = await request()
        except TimeoutError:
            raise Failure("timed_out", f"did not answer within {seconds:.3g} s") from None
        except Failure:
            raise
        except Exception as error:  # noqa: BLE001 - a client's bug is a reason to fail over; its text may hold a key
            raise Failure("broken", f"could not be asked ({type(error).__name__})") from None
        self.health.answered()
        return answer

    def _will_retry(self, failure: Failure) -> bool:
        """Records a failure against the service, unless it was the request's own fault."""
        health = self.health
        if failure.kind in ("bad_arguments", "not_found"):
            health.answered()
        elif failure.kind == "empty":  # Only a provider whose silence may be a refusal raises this.
            health.proven, health.empties = True, health.empties + 1
            if health.empties >= DOUBTFUL_EMPTIES:
                health.rest(Failure("throttled", "keeps giving no results, which is how it throttles"))
        elif failure.pause and not health.stumbled and not health.resting and self.retries.take():
            health.stumble(failure.pause)
            return True
        else:
            health.rest(failure)
        return False


def report(name: str, failure: Failure, settings: Settings) -> Attempt:
    """A failure as one short sentence with no key in it."""
    sentence = " ".join(settings.redact(f"{name} {failure.detail}").split())
    return Attempt(name, failure.kind, sentence[:DETAIL_CHARS].rstrip(".") + ".")
