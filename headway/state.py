"""The graph's state and the records that it is made of. All of it is plain JSON."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NotRequired, get_args

from typing_extensions import TypedDict

from headway.errors import UsageError
from headway.publication import Publication

Kind = Literal["ok", "empty", "throttled", "blocked", "not_found", "bad_arguments", "broken", "timed_out"]
Status = Literal[
    "complete", "excerpts", "partial", "unverified", "waiting", "interrupted", "failed", "running"
]
TaskStatus = Literal["open", "ready", "done", "failed", "dropped"]
NodeName = Literal[
    "plan",
    "act",
    "observe",
    "for_each",
    "read_item",
    "verify_cells",
    "detect_loop",
    "change_strategy",
    "reflect",
    "ask_human",
    "outline",
    "write",
    "fallback",
    "verify",
    "finish",
    "__end__",
]


RESEARCH = "research"  # the tool of a task for a sub-researcher, and the node that runs it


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


def tokens_used(usage: Usage) -> int:
    return usage["input_tokens"] + usage["output_tokens"]


class Limits(TypedDict):
    """The most that a run may spend. Each key is the name of the setting that fixes it."""

    max_calls: int
    max_tool_calls: int
    max_cost: float
    max_seconds: float
    max_tokens: int | None  # None where the cost or the calls are the bound


class Brief(TypedDict):
    """The requirements that the goal or the settings place on the answer."""

    language: str  # a BCP 47 tag or a language's name; "" if unknown
    words: int | None  # characters, for unspaced scripts
    columns: list[str]
    files: list[str]
    needs_sources: bool
    report: NotRequired[bool]  # set if the goal asks for a report or review


class Task(TypedDict):
    """A planned tool call. It is `open` until its round starts, and `ready` while that round runs."""

    id: str  # "T1", "T2", ...
    purpose: str
    tool: str
    args: dict[str, Any] | None  # None until they are known
    after: list[str]  # the ids of the tasks that it waits for
    times: int  # how many times to make the call
    status: TaskStatus


class Step(TypedDict):
    """One line of a run's log, and of its live progress."""

    n: int
    node: (
        str  # plan, act, detect_loop, change_strategy, reflect, ask_human, write, fallback, verify or finish
    )
    text: str  # a sentence: the assessment, the call and its outcome, the guard's decision
    at: float  # seconds into the run
    usage: Usage  # of this step alone
    kind: NotRequired[Kind]  # how a tool call ended
    tasks: NotRequired[list[Task]]  # the open tasks after planning
    failures: NotRequired[list[str]]  # each provider or host that failed on the way, in a sentence
    steps: NotRequired[list[Any]]  # a sub-researcher's own steps, whose usage this one sums
    researcher: NotRequired[str]  # in live progress, the task of the sub-researcher that took the step


class Source(Publication):
    """`authors`, `year`, `venue` and `doi` are always there, and are empty if they are not known."""

    n: int
    title: str
    url: str
    read_at: str
    snippet_only: bool
    pages: list[int]
    evidence: list[str]  # ids of the passages cited


class Question(TypedDict):
    """What a paused run wants from a person."""

    # model: the model's own question. approve: a round or an outline. fallback: before answering from
    # memory. rerun: whether to repeat calls of the user's tools that were cut off.
    kind: Literal["model", "approve", "fallback", "rerun"]
    text: str
    tasks: list[Task]
    outline: NotRequired[str]  # as Markdown that can be edited, if it is an outline that needs approval


class Halt(TypedDict):
    """Why research ended before the model said that it was done."""

    kind: Literal["budget", "step_limit", "stuck", "model_failed", "no_model"]
    reason: str
    limit: NotRequired[str]  # the name of the budget setting that ran out
    at: NotRequired[float]  # the value that this setting had
    verifying: NotRequired[bool]  # set if the answer was written, and only its verification is unfinished


class GuardCounts(TypedDict):
    """What the loop guard remembers between rounds. Every checkpoint stores it.

    Renaming a key needs a migration of stored checkpoints.
    """

    # Whether any round of the run has brought evidence.
    found: bool
    # The number of rounds in a row, up to the latest, that brought nothing new.
    barren: int
    # How many of those rounds made a look-up, which is a call with a free-text query or a URL.
    vain_lookups: int
    # How many of those rounds were judged stuck.
    warnings: int
    # The number of rounds with a failure since the last success. The key is "tool:NAME" or "host:NAME" for
    # an outage, and "arguments:NAME" for a tool that rejected its arguments.
    failures: dict[str, int]
    # The reason for each withdrawal. The key is "tool:NAME", "host:NAME" or, for a single call,
    # "WHY:TOOL:FINGERPRINT", where WHY is "failed", "repeated" or "forbidden".
    withdrawn: dict[str, str]


class GuardVerdict(TypedDict):
    """The loop guard's judgement of a round, in the form that the state stores."""

    state: Literal["progress", "stuck", "exhausted"]
    reason: str
    withdraw: dict[str, str]


class EvidencePreview(TypedDict):
    id: str
    source: str  # the title of the page or document
    text: str  # the start of the passage


class ResearchResult(TypedDict):
    """What the research loop returns when it runs alone. The ids that it cites are its own."""

    draft: str  # the model's answer, unchecked
    findings: list[str]
    evidence: dict[str, dict[str, Any]]  # each passage's fields, by its id
    stopped: str  # why the research ended early, if it did
    usage: Usage


class BranchJob(TypedDict):
    """The `Send` payload that every parallel branch receives."""

    run_id: str
    head: str
    key: str  # the journal key under which the branch stores its result
    goal: str
    usage: Usage
    share: int  # how many branches divide the round's budget


class ToolJob(BranchJob):
    task: Task
    refusal: str | None  # the reason, if the guard has withdrawn this call
    words: int  # the length that the brief asks for, or 0
    health: dict[str, float]


class ResearchJob(ToolJob):
    researchers: int  # how many of the round's branches are sub-researchers
    withdrawn: dict[str, str]  # by the parent's guard


class SectionJob(BranchJob):
    section: int  # the index in the outline of the first section to write
    further: NotRequired[list[int]]  # those of the others
    brief: Brief
    lookups: NotRequired[list[str]]


class Wave(TypedDict):
    """The branches of `for_each` that run next."""

    table: str  # the journal key of the call that listed the items
    jobs: list[Any]  # a reading or a group of cells for each branch
    done: int  # with `total`, for the progress bar
    total: int


class WaveJob(BranchJob):
    table: str
    work: Any
    done: int
    total: int


MOST_TIMES = 50  # that one task may call its tool
RECENT_STEPS = 4
RESET = ""  # As the first item of an update to `recent` or `finished`, this empties the list.


def append_items(old: list[str], new: list[str]) -> list[str]:
    return new[1:] if new[:1] == [RESET] else [*old, *new]


def _append_recent(old: list[str], new: list[str]) -> list[str]:
    return append_items(old, new)[-RECENT_STEPS:]


def _replace_findings(old: list[str], new: Any) -> list[str]:
    if not isinstance(new, list) or not all(isinstance(finding, str) for finding in new):
        raise UsageError('`findings` must be a list of sentences, such as ["Spain won [E2]."].')
    return new


def _replace_tasks(old: list[Task], new: Any) -> list[Task]:
    """Check the new list, since a person may have typed it, and fill in the keys that they left out."""
    error = UsageError(
        '`tasks` must be a list of tasks, such as [{"tool": "search", "args": {"query": "x"}}].'
    )
    if not isinstance(new, list) or not all(isinstance(task, dict) and "tool" in task for task in new):
        raise error
    ids = [str(task.get("id", "")) for task in [*old, *new]]
    number = max((int(id[1:]) for id in ids if _TASK_ID.fullmatch(id)), default=0)
    tasks: list[Any] = []
    for given in new:
        task = {"purpose": given["tool"], "args": None, "after": [], "times": 1, "status": "open"} | given
        if not _TASK_ID.fullmatch(str(task.get("id", ""))) or any(task["id"] == t["id"] for t in tasks):
            number += 1
            task["id"] = f"T{number}"
        well_typed = all(isinstance(task[key], kind) for key, kind in _TASK_TYPES.items())
        if not well_typed or task["status"] not in get_args(TaskStatus):
            raise error
        if not 1 <= task["times"] <= MOST_TIMES or not all(isinstance(id, str) for id in task["after"]):
            raise error
        tasks.append(task)
    return tasks


_TASK_ID = re.compile(r"T[0-9]{1,9}")
_TASK_TYPES: dict[str, Any] = {"purpose": str, "tool": str, "args": dict | None, "after": list, "times": int}


class State(TypedDict, total=False):
    """A run's working state, which stays small. Whole passages, pages and the log are in the journal."""

    goal: str
    brief: Brief | None
    tasks: Annotated[list[Task], _replace_tasks]  # the open ones and the last few closed ones
    findings: Annotated[list[str], _replace_findings]  # the latest ones; an edit is added to the journal
    evidence: list[EvidencePreview]  # the latest passages, for display only
    draft: str  # the start of the answer that has yet to be checked, for display only
    recent: Annotated[list[str], _append_recent]  # the latest steps, for display only

    run_id: str
    head: str  # the key of the latest event in the run's journal
    next: NodeName  # where the last node's Command leads
    usage: Usage
    finished: Annotated[list[str], append_items]  # the journal keys of the results that branches have stored
    guard: GuardCounts
    verdict: GuardVerdict | None  # set until change_strategy has acted on it
    health: dict[str, float]  # each provider in a cool-down, and the epoch seconds at which that ends
    sections: list[int]  # the sections of a long report to write next
    lookups: list[str]  # the tools with which their writer may ask for more evidence
    delegates: bool  # whether `research` tasks go to sub-researchers
    wave: Wave | None
    question: Question | None
    halt: Halt | None
    repaired: bool  # whether the answer has had its one repair
    knowledge: bool  # False once a person has declined an answer from the model's memory

    status: Status
    reason: str
    answer: str
    sources: list[Source]
    files: list[str]


_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def plain_json(value: Any, redact: Callable[[str], str] = str) -> Any:
    """Replace what a saver or store would reject: NUL, lone surrogates, NaN and integers past 64 bits."""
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
    """Return the goal as text, with several goals as a numbered list. Refuse an empty or overlong one."""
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
