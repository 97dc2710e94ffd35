"""The graph's state and the records it is made of. All of it is plain JSON."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

Kind = Literal["ok", "empty", "throttled", "blocked", "not_found", "bad_arguments", "broken", "timed_out"]
Status = Literal[
    "complete", "excerpts", "partial", "unverified", "waiting", "interrupted", "failed", "running"
]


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
    status: Literal["open", "done", "failed", "dropped"]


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
