"""What one question to a model may spend, and what comes of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from headway.state import Usage

T = TypeVar("T")

Prompt = Callable[[int], tuple[str, str]]  # from a size in tokens to the system and user messages
Notify = Callable[[str], None]
FailureKind = Literal["budget", "cut", "malformed", "refused", "key", "quota", "context", "down"]


@dataclass(frozen=True)
class UsageLimits:
    """Hard limits for one question, retries included."""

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
class Failure:
    kind: FailureKind
    message: str  # names the cause and the remedy, and never holds a key
    limit: str = ""  # for a budget, its setting


@dataclass(frozen=True)
class ModelResult(Generic[T]):
    """Exactly one of `value` and `failure` is set."""

    value: T | None
    failure: Failure | None
    usage: Usage
