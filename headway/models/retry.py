"""Send one request to one endpoint, with every retry, repair and continuation kept within its limits."""

import math
import random
import re
import time
from asyncio import sleep
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from headway.models import adaptation, request_size
from headway.models.adaptation import WITHOUT_SCHEMA_OPTION, Adaptation
from headway.models.completion import Completion, complete
from headway.models.endpoint import Endpoint
from headway.models.json_schema import schema_text
from headway.models.model_errors import ModelError, ModelErrorKind, explain, over_budget, summarize
from headway.models.parsing import Malformed, Unreadable, read_reply, read_text
from headway.models.payload import build_payload
from headway.models.prompt_cache import PromptHistory
from headway.models.reasoning import Reasoning, least_reasoning
from headway.models.request_size import SMALLEST_WINDOW, NoRoomForEvidence, PromptBuilder, Request
from headway.models.tokens import estimate_tokens
from headway.state import Usage, add_usage, no_usage, tokens_used

T = TypeVar("T")
Notify = Callable[[str], None]

# Any other kind of error is final at once.
_RETRIES: dict[ModelErrorKind, int] = {
    "malformed": 2,
    "bad_response": 2,
    "cut": 2,
    "refused": 1,
    "quota": 2,
    "timeout": 1,
    "connection_failed": 2,
    "busy": 4,
    "overflow": 5,
    "rejected": 10,
}
_MOST_PAID_RETRIES = 2  # across all kinds of error
_LONGEST_BACKOFF = 16.0
_LONGEST_RETRY_AFTER = 60.0
# An overload that comes with no Retry-After is waited out for this long, unless there is a fallback.
_OVERLOAD_SECONDS = 75.0
_OVERLOAD_STATUSES = (429, 502, 503, 504, 529)


@dataclass(frozen=True)
class UsageLimits:
    """Hard limits for one request, retries included."""

    calls: int
    dollars: float
    seconds: float
    tokens: float = math.inf  # sent and received

    def less(self, usage: Usage) -> "UsageLimits":
        return UsageLimits(
            self.calls - usage["model_calls"],
            self.dollars - (usage["cost_usd"] or 0),
            self.seconds - usage["seconds"],
            self.tokens - tokens_used(usage),
        )

    def shared_by(self, branches: int) -> "UsageLimits":
        """An equal part for each of several branches. They run at once, so each has all the time."""
        return UsageLimits(
            self.calls // branches, self.dollars / branches, self.seconds, self.tokens / branches
        )


@dataclass(frozen=True)
class ModelResult(Generic[T]):
    """The outcome of one request. At most one of `value` and `failure` is set."""

    value: T | None
    failure: ModelError | None
    usage: Usage


@dataclass(eq=False)
class RetryingRequest:
    """The state of one request across its attempts.

    A method that returns `ModelError | None` returns the final error, or None to go on.
    """

    endpoint: Endpoint
    prompt: PromptBuilder
    reply: type[BaseModel] | None
    context: dict[str, Any] | None
    limits: UsageLimits
    timeout: float
    reasoning: Reasoning
    history: PromptHistory
    has_fallback: bool
    notify: Notify

    spent: Usage = field(default_factory=no_usage)
    started: float = field(default_factory=time.monotonic)
    waited: float = 0.0
    errors: Counter[ModelErrorKind] = field(default_factory=Counter)
    last_error: str = ""
    # Changes to the profile that the endpoint keeps if this request succeeds.
    learned: dict[str, Any] = field(default_factory=dict)
    guessed: dict[str, Any] = field(default_factory=dict)
    # The size of the last prompt that was too long, and the error to give if no shorter one can be built.
    overflow: tuple[int, ModelError] | None = None
    note: str = ""  # added to the next prompt
    text_so_far: str = ""  # of a plain-text reply that comes in parts
    value: Any = None
    awaited: Request | None = None  # sent, and not answered yet

    def __post_init__(self) -> None:
        self.profile = self.endpoint.profile
        self.schema = schema_text(self.reply) if self.reply else ""

    async def run(self) -> ModelResult[Any]:
        failure = None
        while self.value is None and not failure:
            failure = await self._attempt()
        if not failure:
            self.endpoint.profile = replace(self.endpoint.profile, **self.guessed | self.learned)
        return ModelResult(self.value, failure, self._usage())

    def spent_if_cut_off(self) -> Usage:
        """What the request has cost if it ends now. The call that is waiting is charged like a timeout."""
        awaited, spent = self.awaited, self.spent
        return add_usage(spent, self._cost(awaited, ModelError("timeout", ""))) if awaited else spent

    def _usage(self) -> Usage:
        return self.spent | {"seconds": round(time.monotonic() - self.started, 3)}

    def _left(self) -> UsageLimits:
        return self.limits.less(self._usage())

    async def _attempt(self) -> ModelError | None:
        left = self._left()
        if left.calls < 1 or left.seconds <= 0:
            return over_budget("calls" if left.calls < 1 else "seconds", self.last_error)
        try:
            request = request_size.fit(
                self.endpoint,
                self.profile,
                self.prompt,
                schema=self.schema,
                note=self.note,
                dollars=left.dollars,
                tokens=left.tokens,
                reasoning_tokens=self.reasoning.tokens,
            )
        except NoRoomForEvidence:
            return self._no_room_for_evidence()
        if isinstance(request, str):
            return over_budget(request, self.last_error)
        if self.overflow and request.tokens >= self.overflow[0]:
            return explain(self.endpoint, self.overflow[1])
        has_no_room = request.cap and request.cap <= self.reasoning.tokens
        if has_no_room and self.endpoint.declared and self._reduce_reasoning():
            self.notify(
                f"The reply is limited to {request.cap:,} tokens, so the model is asked to think less."
            )
        reasoning = self.reasoning.options(self.profile)
        payload = build_payload(self.endpoint, self.profile, request, reasoning, self.history)
        self.awaited = request
        result = await complete(payload, min(self.timeout, self._left().seconds))
        self.awaited, self.spent = None, add_usage(self.spent, self._cost(request, result))
        if isinstance(result, ModelError):
            return await self._after_error(request, result)
        failure = self._after_completion(request, result)
        if self.value is not None:
            self.history.remember(request)
        return failure

    def _no_room_for_evidence(self) -> ModelError:
        if self.overflow and self.overflow[1].kind == "rejected":  # the small window was only a guess
            return explain(self.endpoint, self.overflow[1])
        message = f"{self.profile.window:,} tokens leave no room for evidence"
        return explain(self.endpoint, ModelError("overflow", message))

    def _cost(self, request: Request, result: Completion | ModelError) -> Usage:
        """A call's usage. What the server does not report is estimated, so that limits still hold."""
        if isinstance(result, Completion):
            sent = result.input_tokens or request.tokens
            received = result.output_tokens or estimate_tokens(result.text + "".join(result.tool_calls))
            cached = result.cache_read_tokens, result.cache_write_tokens
        elif result.may_be_billed:
            sent, received, cached = request.tokens, 0, (0, 0)
            if result.kind == "timeout" and self.endpoint.price:  # the provider may finish and bill the reply
                usual = self.endpoint.reply_tokens(self.profile.window) + self.reasoning.tokens
                received = min(usual, request.cap or usual)
        else:
            return no_usage()
        price = self.endpoint.price
        cost = price.cost(sent, received, *cached) if price else 0.0 if self.endpoint.is_free else None
        return Usage(
            model_calls=1, tool_calls=0, input_tokens=sent, output_tokens=received, cost_usd=cost, seconds=0
        )

    def _retry(self, error: ModelError, announcement: str, *, counted: bool = True) -> ModelError | None:
        """Announce another attempt, or give up if this kind of error has used up its retries."""
        self.errors[error.kind] += 1
        is_exhausted = counted and self.errors[error.kind] > _RETRIES.get(error.kind, 0)
        if is_exhausted or self.spent["model_calls"] > _MOST_PAID_RETRIES:
            return explain(self.endpoint, error)
        self.last_error = summarize(self.endpoint, error)
        if self._left().calls >= 1:
            self.notify(f"{self.last_error} {announcement}.")
        return None

    def _adapt(self, change: Adaptation, *, remember: bool = True) -> None:
        self.profile = replace(self.profile, **change.changes)
        if remember:
            (self.guessed if change.is_guess else self.learned).update(change.changes)

    def _reduce_reasoning(self) -> bool:
        """Ask for the least reasoning for the rest of this request. False if that changes nothing."""
        least = least_reasoning(self.endpoint)
        if least == self.reasoning or not least.options(self.profile):
            return False
        self.reasoning = least
        return True

    async def _after_error(self, request: Request, error: ModelError) -> ModelError | None:
        match error.kind:
            case "overflow":
                return self._after_overflow(request, error)
            case "rejected":
                return self._after_rejection(request, error)
            case "quota":
                change = adaptation.lower_cap(self.endpoint, request, error) if error.status == 402 else None
                if not change:
                    return explain(self.endpoint, error)
                self._adapt(change)
                return self._retry(error, change.announcement)
            case "timeout" if self._left().seconds <= 0.01:
                return over_budget("seconds", summarize(self.endpoint, error))
            case "timeout" if self.endpoint.is_local and not self.endpoint.max_output:
                # A local server may let the model write without end.
                cap = self.endpoint.reply_tokens(self.profile.window)
                self._adapt(Adaptation("Limiting the reply", {"output_cap": cap}))
            case "bad_response" if self.schema:
                self._adapt(WITHOUT_SCHEMA_OPTION, remember=False)
            case "busy" if error.status == 429 and self.errors["busy"]:
                if change := adaptation.lower_cap(self.endpoint, request, error):
                    self._adapt(change)
        return await self._wait_and_retry(error)

    async def _wait_and_retry(self, error: ModelError) -> ModelError | None:
        backoff = min(0.5 * 2 ** self.errors[error.kind], _LONGEST_BACKOFF) * random.uniform(0.75, 1)
        wait = backoff if error.retry_after is None else error.retry_after
        if error.kind == "busy" and wait > min(_LONGEST_RETRY_AFTER, self._left().seconds):
            message = f"a wait of {wait:.0f} s is too long; {error.message}"
            return explain(self.endpoint, replace(error, message=message))
        is_overload = error.status in _OVERLOAD_STATUSES and error.retry_after is None
        keeps_waiting = is_overload and not self.has_fallback and self.waited < _OVERLOAD_SECONDS
        if failure := self._retry(error, f"Trying again in {wait:.1f} s", counted=not keeps_waiting):
            return failure
        self.waited += wait
        await sleep(min(wait, self._left().seconds))
        return None

    def _after_overflow(self, request: Request, error: ModelError) -> ModelError | None:
        if error.window and request_size.only_cap_overflowed(self.endpoint, request, error.window):
            self.profile = replace(self.profile, window=error.window)
            return self._retry(error, "Asking for a shorter reply")
        shortest = f"its shortest form has about {request.tokens:,} tokens; {error.message}"
        self.overflow = request.tokens, replace(error, message=shortest)
        window = request_size.smaller_window(self.endpoint, request, error.window)
        self.profile = replace(self.profile, window=window)
        return self._retry(error, "Sending less")

    def _after_rejection(self, request: Request, error: ModelError) -> ModelError | None:
        if change := adaptation.after_rejection(self.endpoint, self.profile, request, self.reasoning, error):
            self._adapt(change)
            return self._retry(error, change.announcement)
        may_be_too_long = request.tokens > max(SMALLEST_WINDOW, self.endpoint.longest_accepted)
        if error.status not in (400, 422) or not may_be_too_long:
            return explain(self.endpoint, error)
        self.guessed.clear()  # the simpler forms did not help, so later requests do not use them
        self.overflow = request.tokens, error
        window = request_size.smaller_window(self.endpoint, request, error.window)
        self.profile = replace(self.profile, window=window)
        return self._retry(error, "Sending less, in case the prompt is too long")

    def _after_completion(self, request: Request, completion: Completion) -> ModelError | None:
        if window := request_size.truncating_window(self.endpoint, request, completion):
            # This call was paid for, so the window is kept even if the request then fails.
            self._remember_window(request_size.smaller_window(self.endpoint, request, window))
            message = f"it read only {completion.input_tokens:,} tokens of it"
            return self._after_overflow(request, ModelError("overflow", message, window=window))
        self.endpoint.longest_accepted = max(self.endpoint.longest_accepted, request.tokens)
        self._remember_window(self.profile.window)
        self.overflow = None
        window = request_size.corrected_window(self.profile, request, completion)
        self.profile = replace(self.profile, window=window)
        if completion.block_reason:  # the same prompt would be blocked again
            message = f"its filter blocked the prompt: {completion.block_reason}"
            return explain(self.endpoint, ModelError("refused", message))
        if completion.refusal:
            return self._retry(ModelError("refused", str(completion.refusal)), "Asking again")
        try:
            if not self.reply:
                return self._take_text(completion)
            self.value = read_reply(completion.parts, self.reply, self.context)
        except Malformed as problem:
            if completion.cut:
                return self._after_cut(request, completion)
            return self._after_malformed(completion, problem)
        return None

    def _remember_window(self, window: int) -> None:
        if SMALLEST_WINDOW <= window < self.endpoint.profile.window:
            self.endpoint.profile = replace(self.endpoint.profile, window=window)

    def _after_cut(self, request: Request, completion: Completion) -> ModelError | None:
        error = ModelError("cut", "it reached the limit on output")
        if request.cap and request.cap_can_grow and completion.output_tokens >= request.cap * 0.9:
            change = Adaptation("Raising the limit", {"output_cap": request.cap * 4})
            self._adapt(change)
            return self._retry(error, change.announcement)
        self._advise("Your last reply was too long and was cut off. Reply again, much more briefly.")
        if completion.was_mostly_reasoning and self._reduce_reasoning():
            return self._retry(error, "Asking it to think less")
        if not completion.text.strip():
            self._adapt(WITHOUT_SCHEMA_OPTION, remember=False)
        return self._retry(error, "Asking for a shorter one")

    def _after_malformed(self, completion: Completion, problem: Malformed) -> ModelError | None:
        advice = f"Your last reply could not be used: {problem}. Reply again, correcting that."
        # JSON with a wrong field shows that the schema option works, so it gets one more chance.
        if self.schema and (isinstance(problem, Unreadable) or self.errors["malformed"]):
            # Some servers return every reply empty under this option, so that case is remembered.
            self._adapt(WITHOUT_SCHEMA_OPTION, remember=not "".join(completion.parts).strip())
        elif self.schema and not self.profile.schema_in_prompt:  # the server may have ignored the option
            advice += f" Send one JSON object that fits this JSON schema:\n{self.schema}"
        self._advise(advice)
        return self._retry(ModelError("malformed", str(problem)), "Asking again")

    def _advise(self, advice: str) -> None:
        if not self.text_so_far:  # otherwise the note still has to ask for the rest
            self.note = f"\n\n{advice}"

    def _take_text(self, completion: Completion) -> ModelError | None:
        self.text_so_far = _joined(self.text_so_far, read_text(completion.text))
        if not completion.cut:
            self.value = self.text_so_far.strip()
            return None
        # The last word may be incomplete, so it is asked for again.
        self.text_so_far = re.sub(r"(?<=\s)\S{1,30}\Z", "", self.text_so_far)
        self.note = (
            "\n\nYour reply was cut off. Write only the rest, starting exactly where it stops. "
            f"It ends:\n{self.text_so_far[-600:]}"
        )
        return self._retry(ModelError("cut", "it reached the limit on output"), "Asking for the rest")


def _joined(start: str, rest: str) -> str:
    """Append a continuation, without the words that it repeats from the end of the start."""
    rest = rest.lstrip(" ") if start[-1:].isspace() else rest
    for size in range(min(len(start), len(rest)), 11, -1):
        if start.endswith(rest[:size]):
            return start + rest[size:]
    return start + rest
