"""Send one request to one endpoint, with every retry, repair and continuation kept within its limits."""

import asyncio
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from headway.models import request_size
from headway.models.completion import Completion, complete
from headway.models.endpoint import Endpoint, messages
from headway.models.json_schema import schema_text
from headway.models.model_errors import ModelError, ModelErrorKind, explain, over_budget, summarize
from headway.models.parsing import Malformed, read_reply, read_text
from headway.models.request_size import PromptBuilder, Request
from headway.models.tokens import estimate_tokens
from headway.state import Usage, add_usage, no_usage

T = TypeVar("T")
Notify = Callable[[str], None]

# Any other kind of error is final at once.
_RETRIES: dict[ModelErrorKind, int] = {
    "malformed": 2,
    "bad_response": 2,
    "cut": 2,
    "refused": 1,
    "timeout": 1,
    "connection_failed": 2,
    "busy": 4,
    "overflow": 5,
    "rejected": 3,
}
_MOST_PAID_RETRIES = 2  # across all kinds of error
_LONGEST_WAIT = 60.0
_OTHER_CAP_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_NO_SYSTEM_ROLE = re.compile(r"system.{0,20}(role|message)|role.{0,40}system|developer instruction", re.I)


@dataclass(frozen=True)
class UsageLimits:
    """Hard limits for one request, retries included."""

    calls: int
    dollars: float
    seconds: float

    def less(self, usage: Usage) -> "UsageLimits":
        return UsageLimits(
            self.calls - usage["model_calls"],
            self.dollars - (usage["cost_usd"] or 0),
            self.seconds - usage["seconds"],
        )


@dataclass(frozen=True)
class ModelResult(Generic[T]):
    """The outcome of one request. Exactly one of `value` and `failure` is set."""

    value: T | None
    failure: ModelError | None
    usage: Usage


@dataclass
class RetryingRequest:
    endpoint: Endpoint
    prompt: PromptBuilder
    reply: type[BaseModel] | None
    context: dict[str, Any] | None
    limits: UsageLimits
    timeout: float
    notify: Notify

    spent: Usage = field(default_factory=no_usage)
    started: float = field(default_factory=time.monotonic)
    errors: Counter[ModelErrorKind] = field(default_factory=Counter)
    last_error: str = ""
    too_long: int | None = None  # the size of the last prompt that overflowed
    note: str = ""  # added to the next prompt
    written: str = ""  # the text so far, when it comes in parts
    value: Any = None

    def __post_init__(self) -> None:
        self.profile = self.endpoint.profile
        self.schema = schema_text(self.reply) if self.reply else None

    async def run(self) -> ModelResult[Any]:
        failed = None
        while self.value is None and not failed:
            failed = await self._attempt()
        return ModelResult(self.value, failed, self._usage())

    def _usage(self) -> Usage:
        return self.spent | {"seconds": round(time.monotonic() - self.started, 3)}

    def _left(self) -> UsageLimits:
        return self.limits.less(self._usage())

    async def _attempt(self) -> ModelError | None:
        left = self._left()
        if left.calls < 1 or left.seconds <= 0:
            return over_budget("calls" if left.calls < 1 else "seconds", self.last_error)
        request = request_size.fit(
            self.endpoint, self.profile, self.prompt, self.schema, self.note, left.dollars
        )
        if not request:
            return over_budget("cost", self.last_error)
        if self.too_long and request.tokens >= self.too_long:
            return self._fail("overflow", f"its shortest form has about {request.tokens:,} tokens")
        result = await complete(
            self.endpoint.chat,
            messages(self.profile, request.system, request.user),
            self.endpoint.options(self.profile, self.schema, request.cap),
            min(self.timeout, self._left().seconds),
        )
        self._charge(request, result)
        if isinstance(result, ModelError):
            return await self._after_error(request, result)
        return self._after_completion(request, result)

    def _charge(self, request: Request, result: Completion | ModelError) -> None:
        """What the server does not report is estimated, so that the cap on cost still holds."""
        if isinstance(result, Completion):
            read, cached = result.read or request.tokens, (result.cache_read, result.cache_write)
            written = result.written or estimate_tokens(result.text + "".join(result.tool_calls))
        elif result.may_be_billed:
            read, written, cached = request.tokens, 0, (0, 0)
            if result.kind == "timeout" and self.endpoint.price:  # it may have gone on writing, at a price
                usual = self.endpoint.reply_tokens(self.profile.window)
                written = min(usual, request.cap or usual)
        else:
            return
        price = self.endpoint.price
        cost = price.cost(read, written, *cached) if price else 0.0 if self.endpoint.is_free else None
        call = Usage(
            model_calls=1, tool_calls=0, input_tokens=read, output_tokens=written, cost_usd=cost, seconds=0
        )
        self.spent = add_usage(self.spent, call)

    def _fail(self, kind: ModelErrorKind, detail: str) -> ModelError:
        return explain(self.endpoint, ModelError(kind, detail))

    def _retry(self, kind: ModelErrorKind, detail: str, remedy: str) -> ModelError | None:
        """Announce another attempt, or give up if this kind of error has used up its retries."""
        self.errors[kind] += 1
        if self.errors[kind] > _RETRIES.get(kind, 0) or self.spent["model_calls"] > _MOST_PAID_RETRIES:
            return self._fail(kind, detail)
        self.last_error = summarize(self.endpoint, ModelError(kind, detail))
        if self._left().calls >= 1:
            self.notify(f"{self.last_error} {remedy}.")
        return None

    async def _after_error(self, request: Request, error: ModelError) -> ModelError | None:
        if error.kind == "overflow":
            return self._shrink(request, error.window, error.message)
        if error.kind == "rejected":
            return self._rephrase(request, error)
        if error.kind == "timeout" and self._left().seconds <= 0.01:
            return over_budget("seconds", summarize(self.endpoint, error))
        if error.kind == "timeout" and self.endpoint.is_local and not self.endpoint.max_output:
            self.profile = replace(self.profile, runs_on=True)
        backoff = 0.5 * 2 ** self.errors[error.kind] * random.uniform(0.75, 1)
        wait = backoff if error.retry_after is None else error.retry_after
        if error.kind == "busy" and wait > min(_LONGEST_WAIT, self._left().seconds):
            return self._fail("busy", f"a wait of {wait:.0f} s is too long; {error.message}")
        if failed := self._retry(error.kind, error.message, f"Trying again in {wait:.1f} s"):
            return failed
        await asyncio.sleep(min(wait, self._left().seconds))
        return None

    def _shrink(self, request: Request, stated: int | None, detail: str) -> ModelError | None:
        self.too_long = request.tokens
        self.profile = replace(
            self.profile, window=request_size.smaller_window(self.endpoint, request, stated)
        )
        return self._retry("overflow", detail, "Sending less")

    def _rephrase(self, request: Request, error: ModelError) -> ModelError | None:
        profile = self.profile
        if request.cap and profile.cap_name in error.message and self.endpoint.dialect == "openai":
            self.profile = replace(profile, cap_name=_OTHER_CAP_NAME[profile.cap_name])
        elif profile.system_role and _NO_SYSTEM_ROLE.search(error.message[:2000]):
            self.profile = replace(profile, system_role=False)
        elif self.schema and profile.schema_as_option:  # servers word this refusal in too many ways to match
            self.profile = profile.without_schema_option()
        else:
            return self._fail("rejected", error.message)
        return self._retry("rejected", error.message, "Putting it another way")

    def _after_completion(self, request: Request, completion: Completion) -> ModelError | None:
        if request_size.lost_its_start(self.endpoint, request, completion):
            return self._shrink(request, completion.read, f"it read only {completion.read:,} tokens of it")
        if self.profile.window >= min(request_size.SMALLEST_WINDOW, self.endpoint.profile.window):
            self.endpoint.profile = self.profile  # it worked, so later questions start from it
        self.too_long = None
        self.profile = replace(
            self.profile, window=request_size.corrected_window(self.profile, request, completion)
        )
        if completion.refusal:
            return self._retry("refused", str(completion.refusal), "Asking again")
        try:
            if not self.reply:
                return self._take_text(completion)
            self.value = read_reply(completion.parts, self.reply, self.context)
        except Malformed as problem:
            return self._ask_again(completion, str(problem))
        return None

    def _ask_again(self, completion: Completion, problem: str) -> ModelError | None:
        if completion.cut:
            advice = "Your last reply was too long and was cut off. Reply again, much more briefly."
            failed = self._retry("cut", "it reached the limit on output", "Asking for a shorter one")
        else:
            advice = f"Your last reply could not be used: {problem}. Reply again, correcting that."
            failed = self._retry("malformed", problem, "Asking again")
            if self.schema and not self.profile.schema_in_prompt:  # the server may have ignored the option
                advice += f" Send one JSON object that fits this JSON schema:\n{self.schema}"
        if not self.written:
            self.note = f"\n\n{advice}"
        return failed

    def _take_text(self, completion: Completion) -> ModelError | None:
        self.written = _joined(self.written, read_text(completion.text))
        if not completion.cut:
            self.value = self.written.strip()
            return None
        # The last word may be half of one.
        self.written = re.sub(r"(?<=\s)\S{1,30}\Z", "", self.written)
        self.note = (
            "\n\nYour reply was cut off. Write only the rest, starting exactly where it stops. "
            f"It ends:\n{self.written[-600:]}"
        )
        return self._retry("cut", "it reached the limit on output", "Asking for the rest")


def _joined(start: str, rest: str) -> str:
    """A model that is asked to go on often repeats its last words first."""
    rest = rest.lstrip(" ") if start[-1:].isspace() else rest
    for size in range(min(len(start), len(rest)), 11, -1):
        if start.endswith(rest[:size]):
            return start + rest[size:]
    return start + rest
