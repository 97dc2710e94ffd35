"""What every request goes through: its turn, its deadline, one retry, and the record of how it ended."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from headway.reading.blocks import tidy
from headway.settings import Settings
from headway.tools.circuit_breaker import CircuitBreaker, address_of, health_of
from headway.tools.rate_limit import RateLimit, RateLimiter, pacers
from headway.tools.tool import Attempt, Outcome
from headway.tools.web.request_error import Failure, NotSent

T = TypeVar("T")

DOUBTFUL_EMPTIES = 3
SCOUT_SECONDS = 1.0
DETAIL_CHARS = 300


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
    health: CircuitBreaker
    pacer: RateLimiter
    retries: Retries

    @classmethod
    def source(cls, name: str, pace: RateLimit, settings: Settings, retries: Retries) -> "Service":
        pacer = pacers.setdefault(address_of(name, settings), RateLimiter(pace))
        return cls(name, settings, health_of(name, settings), pacer, retries)

    @classmethod
    def site(cls, host: str, settings: Settings) -> "Service":
        """Nothing is remembered of a site: one page's failure says little of the next."""
        return cls(host, settings, CircuitBreaker(), RateLimiter(RateLimit()), Retries())

    async def ask(self, request: Callable[[], Awaitable[T]], *, seconds: float, wait: float) -> T:
        """Makes a request that may take `seconds`, after queueing for at most `wait`. Raises Failure."""
        by = time.monotonic() + wait
        while True:
            self.health.check()
            async with self.pacer.slot(by):
                scouting = await self._follow_scout()
                try:
                    self.health.check()
                    async with self.pacer.turn(by):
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
        elif health.trusted and failure.kind in ("broken", "timed_out") and not failure.of_key:
            health.trusted = health.stumbled = False  # One query may be what breaks it; a second will tell.
        else:
            health.rest(failure)
        return False


def report(name: str, failure: Failure, settings: Settings) -> Attempt:
    """A failure as one short sentence with no key in it."""
    sentence = tidy(settings.redact(f"{name} {failure.detail}"))
    return Attempt(name, failure.kind, sentence[:DETAIL_CHARS].rstrip(".") + ".")
