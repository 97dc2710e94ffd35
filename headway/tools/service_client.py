"""Sends requests to a service under its rate limit and circuit breaker, with a timeout and one retry."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self, TypeVar

from headway.reading.blocks import tidy
from headway.settings import Settings
from headway.tools.circuit_breaker import CircuitBreaker, address_of, breaker_for
from headway.tools.rate_limit import RateLimit, RateLimiter, limiters
from headway.tools.tool import Attempt, Outcome
from headway.tools.web.request_error import RequestError, RequestNotSent

T = TypeVar("T")

MAX_EMPTY_REPLIES = 3
PROBE_SECONDS = 1.0  # how long other tasks wait for a probe's result
DETAIL_CHARS = 300


def request_timeout(settings: Settings) -> float:
    """The seconds that one request may take. It leaves a tool call the time to try another service."""
    return min(8.0, settings.tool_timeout / 3)


@dataclass
class RetryBudget:
    """How many requests one tool call may still retry."""

    left: int = 1

    def take(self) -> bool:
        self.left -= 1
        return self.left >= 0


@dataclass(frozen=True)
class ServiceClient:
    """One tool call's access to a search provider, an API or a site."""

    name: str
    settings: Settings
    breaker: CircuitBreaker
    limiter: RateLimiter
    retries: RetryBudget

    @classmethod
    def source(cls, name: str, rate_limit: RateLimit, settings: Settings, retries: RetryBudget) -> Self:
        """A client for a configured source, whose breaker and limiter the whole process shares."""
        limiter = limiters.setdefault(address_of(name, settings), RateLimiter(rate_limit))
        return cls(name, settings, breaker_for(name, settings), limiter, retries)

    @classmethod
    def site(cls, host: str, settings: Settings) -> Self:
        """A client for one page. It shares no breaker, since a site's other pages may work when one fails."""
        return cls(host, settings, CircuitBreaker(host), RateLimiter(RateLimit()), RetryBudget())

    async def request(self, send: Callable[[], Awaitable[T]], *, seconds: float, wait: float) -> T:
        """Queue for at most `wait` seconds, then give `send` at most `seconds`. Raises RequestError."""
        deadline = time.monotonic() + wait
        while True:
            self.breaker.check()
            async with self.limiter.concurrency_slot(deadline):
                probe = await self._wait_for_probe()
                try:
                    self.breaker.check()
                    async with self.limiter.rate_slot(deadline):
                        self.breaker.check()
                        return await self._send(send, seconds)
                except RequestError as error:
                    if isinstance(error, RequestNotSent) or not self._record_failure(error):
                        raise
                    deadline = max(deadline, self.breaker.retry_at + PROBE_SECONDS)
                finally:
                    if probe:
                        probe.set()

    def attempt(self, error: RequestError) -> Attempt:
        return failed_attempt(self.name, error, self.settings)

    def outcome(self, error: RequestError) -> Outcome:
        """The failed outcome of a tool that uses only this service."""
        attempt = self.attempt(error)
        return Outcome(error.kind, attempt.detail, tool_down=self.breaker.is_open, attempts=[attempt])

    async def _wait_for_probe(self) -> asyncio.Event | None:
        """Let one request test a service that is not known to work, while the others wait briefly.

        If the caller's request is that probe, returns the event to set when it ends.
        """
        breaker = self.breaker
        while not breaker.reachable and not breaker.is_open:
            if (delay := breaker.retry_at - time.monotonic()) > 0:
                await asyncio.sleep(delay)
            elif breaker.probe is None or breaker.probe.is_set():
                breaker.probe = asyncio.Event()
                return breaker.probe
            else:
                probe = breaker.probe
                with suppress(TimeoutError):
                    await asyncio.wait_for(probe.wait(), PROBE_SECONDS)
                if not probe.is_set():
                    break
        return None

    async def _send(self, send: Callable[[], Awaitable[T]], seconds: float) -> T:
        try:
            async with asyncio.timeout(seconds):
                answer = await send()
        except TimeoutError:
            raise RequestError("timed_out", f"did not answer within {seconds:.3g} s") from None
        except RequestError:
            raise
        except Exception as error:  # noqa: BLE001 - after a bug in a client, another provider is tried
            # Only the error's type is reported, since its text may hold a key.
            raise RequestError("broken", f"could not be asked ({type(error).__name__})") from None
        self.breaker.record_success()
        return answer

    def _record_failure(self, error: RequestError) -> bool:
        """Update the breaker, and return whether to retry the request."""
        breaker = self.breaker
        if error.kind in ("bad_arguments", "not_found"):  # The service works, and the request was wrong.
            breaker.record_success()
        elif error.kind == "empty":  # Only providers that may hide a refusal as "no results" raise this.
            breaker.reachable = True
            breaker.empty_replies += 1
            if breaker.empty_replies >= MAX_EMPTY_REPLIES:
                breaker.open(RequestError("throttled", "keeps giving no results, which is how it throttles"))
        elif error.retry_delay and not breaker.retrying and not breaker.is_open and self.retries.take():
            breaker.back_off(error.retry_delay)
            return True
        elif breaker.tolerates_failure and error.kind in ("broken", "timed_out") and not error.key_refused:
            # This one query may be the cause, so only a second failure opens the breaker.
            breaker.tolerates_failure = breaker.retrying = False
        else:
            breaker.open(error)
        return False


def failed_attempt(name: str, error: RequestError, settings: Settings) -> Attempt:
    """Describe an error in one short sentence that holds no key."""
    sentence = tidy(settings.redact(f"{name} {error.detail}"))
    return Attempt(name, error.kind, sentence[:DETAIL_CHARS].rstrip(".") + ".")
