"""One question to one endpoint: every retry, repair and continuation, inside an allowance."""

import asyncio
import random
import re
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel

from headway.models import request_size
from headway.models.completion import Completion, complete
from headway.models.endpoint import Endpoint, messages
from headway.models.failures import Trouble, failure, over_budget, what_happened
from headway.models.faults import Fault
from headway.models.json_schema import schema_text
from headway.models.parsing import Malformed, read_reply, read_text
from headway.models.request_size import Request
from headway.models.results import Failure, ModelResult, Notify, Prompt, UsageLimits
from headway.models.tokens import estimate_tokens
from headway.state import Usage, add_usage, no_usage

# Any other trouble ends the exchange at once.
_RETRIES: dict[Trouble, int] = {
    "malformed": 2,
    "garbled": 2,
    "cut": 2,
    "declined": 1,
    "silent": 1,
    "closed": 2,
    "busy": 4,
    "overflow": 5,
    "rejected": 3,
}
_MOST_PAID_RETRIES = 2  # whatever the mix of troubles
_LONGEST_WAIT = 60.0
_OTHER_CAP_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_NO_SYSTEM_ROLE = re.compile(r"system.{0,20}(role|message)|role.{0,40}system|developer instruction", re.I)


@dataclass
class RetryingRequest:
    endpoint: Endpoint
    prompt: Prompt
    reply: type[BaseModel] | None
    context: dict[str, Any] | None
    limits: UsageLimits
    timeout: float
    notify: Notify

    spent: Usage = field(default_factory=no_usage)
    started: float = field(default_factory=time.monotonic)
    troubles: Counter[Trouble] = field(default_factory=Counter)
    last_trouble: str = ""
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

    async def _attempt(self) -> Failure | None:
        left = self._left()
        if left.calls < 1 or left.seconds <= 0:
            return over_budget("calls" if left.calls < 1 else "seconds", self.last_trouble)
        request = request_size.fit(
            self.endpoint, self.profile, self.prompt, self.schema, self.note, left.dollars
        )
        if not request:
            return over_budget("cost", self.last_trouble)
        if self.too_long and request.tokens >= self.too_long:
            return failure(
                self.endpoint, "overflow", f"its shortest form has about {request.tokens:,} tokens"
            )
        result = await complete(
            self.endpoint.chat,
            messages(self.profile, request.system, request.user),
            self.endpoint.options(self.profile, self.schema, request.cap),
            min(self.timeout, self._left().seconds),
        )
        self._charge(request, result)
        if isinstance(result, Fault):
            return await self._after_fault(request, result)
        return self._after_completion(request, result)

    def _charge(self, request: Request, result: Completion | Fault) -> None:
        """What the server does not report is estimated, so that the cap on cost still holds."""
        if isinstance(result, Completion):
            read, cached = result.read or request.tokens, (result.cache_read, result.cache_write)
            written = result.written or estimate_tokens(result.text + "".join(result.tool_calls))
        elif result.may_be_paid:
            read, written, cached = request.tokens, 0, (0, 0)
            if result.cause == "silent" and self.endpoint.price:  # it may have gone on writing, at a price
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

    def _again(self, trouble: Trouble, detail: str, remedy: str) -> Failure | None:
        """Announce another attempt, or give up if this trouble has had its share."""
        self.troubles[trouble] += 1
        if (
            self.troubles[trouble] > _RETRIES.get(trouble, 0)
            or self.spent["model_calls"] > _MOST_PAID_RETRIES
        ):
            return failure(self.endpoint, trouble, detail)
        self.last_trouble = what_happened(self.endpoint, trouble, detail)
        if self._left().calls >= 1:
            self.notify(f"{self.last_trouble} {remedy}.")
        return None

    async def _after_fault(self, request: Request, fault: Fault) -> Failure | None:
        if fault.cause == "overflow":
            return self._shrink(request, fault.window, fault.detail)
        if fault.cause == "rejected":
            return self._rephrase(request, fault)
        if fault.cause == "silent" and self._left().seconds <= 0.01:
            return over_budget("seconds", what_happened(self.endpoint, "silent", fault.detail))
        if fault.cause == "silent" and self.endpoint.is_local and not self.endpoint.max_output:
            self.profile = replace(self.profile, runs_on=True)
        backoff = 0.5 * 2 ** self.troubles[fault.cause] * random.uniform(0.75, 1)
        wait = backoff if fault.retry_after is None else fault.retry_after
        if fault.cause == "busy" and wait > min(_LONGEST_WAIT, self._left().seconds):
            return failure(self.endpoint, "busy", f"a wait of {wait:.0f} s is too long; {fault.detail}")
        if failed := self._again(fault.cause, fault.detail, f"Trying again in {wait:.1f} s"):
            return failed
        await asyncio.sleep(min(wait, self._left().seconds))
        return None

    def _shrink(self, request: Request, stated: int | None, detail: str) -> Failure | None:
        self.too_long = request.tokens
        self.profile = replace(
            self.profile, window=request_size.smaller_window(self.endpoint, request, stated)
        )
        return self._again("overflow", detail, "Sending less")

    def _rephrase(self, request: Request, fault: Fault) -> Failure | None:
        profile = self.profile
        if request.cap and profile.cap_name in fault.detail and self.endpoint.dialect == "openai":
            self.profile = replace(profile, cap_name=_OTHER_CAP_NAME[profile.cap_name])
        elif profile.system_role and _NO_SYSTEM_ROLE.search(fault.detail[:2000]):
            self.profile = replace(profile, system_role=False)
        elif self.schema and profile.schema_as_option:  # servers word this refusal in too many ways to match
            self.profile = profile.without_schema_option()
        else:
            return failure(self.endpoint, "rejected", fault.detail)
        return self._again("rejected", fault.detail, "Putting it another way")

    def _after_completion(self, request: Request, completion: Completion) -> Failure | None:
        if request_size.lost_its_start(self.endpoint, request, completion):
            return self._shrink(request, completion.read, f"it read only {completion.read:,} tokens of it")
        if self.profile.window >= min(request_size.SMALLEST_WINDOW, self.endpoint.profile.window):
            self.endpoint.profile = self.profile  # it worked, so later questions start from it
        self.too_long = None
        self.profile = replace(
            self.profile, window=request_size.corrected_window(self.profile, request, completion)
        )
        if completion.refusal:
            return self._again("declined", str(completion.refusal), "Asking again")
        try:
            if not self.reply:
                return self._take_text(completion)
            self.value = read_reply(completion.parts, self.reply, self.context)
        except Malformed as problem:
            return self._ask_again(completion, str(problem))
        return None

    def _ask_again(self, completion: Completion, problem: str) -> Failure | None:
        if completion.cut:
            advice = "Your last reply was too long and was cut off. Reply again, much more briefly."
            failed = self._again("cut", "it reached the limit on output", "Asking for a shorter one")
        else:
            advice = f"Your last reply could not be used: {problem}. Reply again, correcting that."
            failed = self._again("malformed", problem, "Asking again")
            if self.schema and not self.profile.schema_in_prompt:  # the server may have ignored the option
                advice += f" Send one JSON object that fits this JSON schema:\n{self.schema}"
        if not self.written:
            self.note = f"\n\n{advice}"
        return failed

    def _take_text(self, completion: Completion) -> Failure | None:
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
        return self._again("cut", "it reached the limit on output", "Asking for the rest")


def _joined(start: str, rest: str) -> str:
    """A model that is asked to go on often repeats its last words first."""
    rest = rest.lstrip(" ") if start[-1:].isspace() else rest
    for size in range(min(len(start), len(rest)), 11, -1):
        if start.endswith(rest[:size]):
            return start + rest[size:]
    return start + rest
