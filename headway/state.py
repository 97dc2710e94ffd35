"""The graph's state and the records it is made of. All of it is plain JSON."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from headway.errors import UsageError

Kind = Literal["ok", "empty", "throttled", "blocked", "not_found", "bad_arguments", "broken", "timed_out"]
Status = Literal[
    "complete", "excerpts", "partial", "unverified", "waiting", "interrupted", "failed", "running"
]
TaskStatus = Literal["open", "ready", "done", "failed", "dropped"]


class Usage(TypedDict):
    model_calls: int
    tool_calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None  # None where the model's price is unknown
    seconds: float


def no_usage() -> Usage:
    return Usage(model_calls=0, tool_calls=0, input_tokens=0, output_tokens=0, cost_usd=0.0, seconds=0.0)


def add_usage(a: Usage, b: Usage) -> Usage:
    unknown = a["cost_usd"] is None or b["cost_usd"] is None
    return Usage(
        model_calls=a["model_calls"] + b["model_calls"],
        tool_calls=a["tool_calls"] + b["tool_calls"],
        input_tokens=a["input_tokens"] + b["input_tokens"],
        output_tokens=a["output_tokens"] + b["output_tokens"],
        cost_usd=None if unknown else round((a["cost_usd"] or 0) + (b["cost_usd"] or 0), 8),
        seconds=round(a["seconds"] + b["seconds"], 3),
    )


class Brief(TypedDict):
    """What the answer must be like."""

    language: str  # a BCP 47 tag or a language's name; "" if unknown
    words: int | None  # characters, for unspaced scripts
    columns: list[str]
    files: list[str]
    needs_sources: bool


class Task(TypedDict):
    id: str  # "T1", "T2", ...
    purpose: str
    tool: str
    args: dict[str, Any] | None  # None until they are known
    after: list[str]
    times: int
    status: TaskStatus


class Step(TypedDict):
    """One line of a run's log, and of its live progress."""

    n: int
    node: str  # plan, act, detect_loop, change_strategy, reflect, ask_human, write, fallback or finish
    text: str  # a sentence: the assessment, the call and its outcome, the guard's decision
    at: float  # seconds into the run
    usage: Usage  # of this step alone
    kind: NotRequired[Kind]  # how a tool call ended
    tasks: NotRequired[list[Task]]  # the open tasks after planning
    failures: NotRequired[list[str]]  # each provider or host that failed on the way, in a sentence


class Source(TypedDict):
    n: int
    title: str
    url: str
    read_at: str
    snippet_only: bool
    pages: list[int]
    evidence: list[str]  # ids of the passages cited


class Question(TypedDict):
    """What a paused run wants from a person."""

    # model: the model's own question. approve: a plan or round. fallback: before answering from
    # memory. rerun: whether to repeat calls of the user's tools that were cut off.
    kind: Literal["model", "approve", "fallback", "rerun"]
    text: str
    tasks: list[Task]


class Halt(TypedDict):
    """Why research ended before the model said that it was done."""

    kind: Literal["budget", "step_limit", "stuck", "model_failed", "no_model"]
    reason: str
    limit: NotRequired[str]  # the setting whose budget was spent,
    at: NotRequired[float]  # and what it was then


class Job(TypedDict):
    """What one parallel branch is sent: a tool call, or a section to write."""

    run_id: str
    head: str
    key: str  # under which its result is stored
    goal: str
    usage: Usage
    share: int  # how many branches divide the round's budget
    task: NotRequired[Task]
    refusal: NotRequired[str | None]  # why the guard has withdrawn the task's call
    words: NotRequired[int]  # how long the answer is to be; 0 if the brief does not say
    health: NotRequired[dict[str, float]]
    section: NotRequired[int]
    brief: NotRequired[Brief]


RECENT_STEPS = 4
AFRESH = ""  # first in an update of `recent` or `finished`, it empties the list


def _gather(old: list[str], new: list[str]) -> list[str]:
    return new[1:] if new[:1] == [AFRESH] else [*old, *new]


def _window(old: list[str], new: list[str]) -> list[str]:
    return _gather(old, new)[-RECENT_STEPS:]


class State(TypedDict, total=False):
    """Small and bounded. Evidence, pages and the whole log are in the store, reached through `head`."""

    goal: str
    run_id: str
    head: str  # the key of the latest entry in the run's journal
    brief: Brief | None
    tasks: list[Task]  # the open ones and the last few others
    findings: list[str]  # the latest; the journal has them all
    recent: Annotated[list[str], _window]
    finished: Annotated[list[str], _gather]  # keys of results that parallel branches have stored
    usage: Usage
    guard: Any  # the guard's Counts
    health: dict[str, float]  # provider to the time until which it rests
    verdict: dict[str, Any] | None  # the guard's, until change_strategy has acted on it
    sections: list[int]  # the sections of a long report to write next
    question: Question | None
    halt: Halt | None
    drafted: bool  # an answer waits to be checked
    repaired: bool
    knowledge: bool  # False once a person has declined an answer from memory

    status: Status
    reason: str
    answer: str
    sources: list[Source]
    files: list[str]


_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def plain_json(value: Any, redact: Callable[[str], str] = str) -> Any:
    """The value as every saver and store takes it: no NUL, lone surrogate, NaN or integer past 64 bits."""
    match value:
        case str():
            return _UNSTORABLE.sub("\ufffd", redact(value))
        case dict():
            return {plain_json(str(key), redact): plain_json(item, redact) for key, item in value.items()}
        case list() | tuple():
            return [plain_json(item, redact) for item in value]
        case int() if abs(value) >= 2**63:
            return str(value)
        case float() if not math.isfinite(value):
            return str(value)
    return value


LONGEST_GOAL = 20_000


def checked_goal(goals: str | Sequence[str]) -> str:
    """One goal, or several as a numbered list."""
    parts = [goal.strip() for goal in ([goals] if isinstance(goals, str) else goals) if goal.strip()]
    if not parts:
        raise UsageError('The goal is empty. Say what to find out, such as "Who designed the Eiffel Tower?"')
    goal = parts[0] if len(parts) == 1 else "\n".join(f"{n}. {part}" for n, part in enumerate(parts, 1))
    if len(goal) > LONGEST_GOAL:
        raise UsageError(
            f"The goal has {len(goal):,} characters, and the limit is {LONGEST_GOAL:,}. "
            "Save the long part as a file and give it with --docs."
        )
    return str(plain_json(goal))
