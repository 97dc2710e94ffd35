"""The events that a run's journal consists of, and their stored form."""

import secrets
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, ClassVar, get_args

from typing_extensions import TypedDict

from headway.assembly import AssembledTable, FoundValue, ReadingKind, TablePlan
from headway.caveats import Caveat
from headway.checkpoints.migrations import upgrade_event
from headway.evidence import Passage
from headway.publication import Publication
from headway.state import Halt, Kind, Step, Task, Usage
from headway.verdicts import StoredVerdict


class FileDraft(TypedDict):
    name: str
    text: str
    append: bool
    original: str  # the user's file of that name, from which a first append starts


class RepairRequest(TypedDict):
    text: str  # what is wrong
    claim: str  # the sentence or row that it is wrong in, or "" for the answer as a whole


class WrittenSection(TypedDict):
    index: int  # in the outline, or -1 for the summary, whose text starts with the report's title
    text: str
    gaps: list[str]  # what its writer found missing in the report


class ReadDetails(TypedDict):
    title: str
    publication: Publication


class EarlierTurn(TypedDict):
    goal: str
    answer: str


@dataclass(frozen=True, kw_only=True)
class BaseEvent:
    type: ClassVar[str]  # the tag that is stored

    key: str = field(default_factory=lambda: secrets.token_hex(5))
    parent: str = ""  # the key of the event before it; a branch's result has none
    step: Step | None = None  # its line in the run's log, if it has one
    caveats: list[Caveat] = field(default_factory=list)  # what was left out or assumed on the way
    # The passages that the model saw for the first time on the way: the characters shown, by id.
    shown: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class EvidenceEvent(BaseEvent):
    """The base of the events that bring evidence."""

    passages: list[Passage] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)  # the URLs of the pages that were stored whole
    tables: dict[str, str] = field(default_factory=dict)  # each table's name, and its document's URL
    sizes: dict[str, int] = field(default_factory=dict)  # each source's size in characters, by its URL


@dataclass(frozen=True, kw_only=True)
class StepLogged(BaseEvent):
    """Something happened that only the log needs to know."""

    type = "step"


@dataclass(frozen=True, kw_only=True)
class Decided(BaseEvent):
    """The planner chose tasks, a question or an answer."""

    type = "reply"
    findings: list[str] = field(default_factory=list)
    tasks: list[str] | None = None  # the ids of the open tasks
    question: str = ""
    outline: list[str] = field(default_factory=list)  # a report's sections as planned so far
    answer: dict[str, Any] | None = None  # a dumped `AnswerReply`


@dataclass(frozen=True, kw_only=True)
class WorkDeclared(BaseEvent):
    """A plan needs this much, by which the limits that the user left unset grow."""

    type = "declared"
    what: str
    calls: int
    tool_calls: int = 0


@dataclass(frozen=True, kw_only=True)
class AnswerDeclined(BaseEvent):
    """The model was asked for a plain answer, and said that the evidence does not give one."""

    type = "declined"
    passages_known: int  # how many passages the run had then


@dataclass(frozen=True, kw_only=True)
class ToolCalled(EvidenceEvent):
    type = "call"
    task: str
    tool: str
    args: dict[str, Any]
    kind: Kind
    failed: list[list[str]] = field(default_factory=list)  # each provider or host that failed, and how
    host: str = ""  # set if the failure was one site's
    tool_down: bool = False  # every provider behind the tool is out of use
    refused: bool = False  # the guard or the budget kept the call from being made
    cut_off: bool = False  # the process died during the call, which may have had its effect
    note: str = ""  # shown to the model once, and never evidence
    write: FileDraft | None = None
    repeats: str = ""  # the key of the earlier call whose result answers this one
    plan: TablePlan | None = None  # the table that a call of `for_each` has begun

    @property
    def summary(self) -> str:
        """The call and how it ended, as the log gives them."""
        return self.step["text"] if self.step else ""


@dataclass(frozen=True, kw_only=True)
class Delegated(EvidenceEvent):
    """The first event of a sub-researcher's chain, which is apart from its parent's."""

    type = "delegated"
    task: Task
    question: str
    goal: str  # the user's
    result_key: str  # under which its result is stored
    # These decide its share of the budget.
    parent_head: str
    parent_usage: Usage
    researchers: int  # in the round
    other_calls: int  # the tool calls that the parent makes in the round


@dataclass(frozen=True, kw_only=True)
class Researched(ToolCalled):
    """What a sub-researcher handed back. `findings` and `shown` use the ids of its own chain."""

    type = "researched"
    findings: str = ""
    ids: list[str] = field(default_factory=list)  # its id for each of `passages`
    # All that it was shown of each source, cited or not, for the run's coverage.
    lines_shown: dict[str, list[str]] = field(default_factory=dict)
    stopped: str = ""  # why it ended early, if it did
    halt: Halt | None = None  # set if a higher limit or a working model would take it further


@dataclass(frozen=True, kw_only=True)
class BranchesJoined(BaseEvent):
    """Puts the results of parallel branches into the chain, just before this event."""

    type = "join"
    branches: list[str]


@dataclass(frozen=True, kw_only=True)
class ItemRead(EvidenceEvent):
    """One reading of one item of `for_each`. Its passages are only those that its values cite."""

    type = "item"
    table: str = ""  # the key of the call that listed the items
    item: int
    kind: ReadingKind
    part: int
    fields: list[int]
    rows: list[list[FoundValue]] = field(default_factory=list)
    parts: int = 1  # how many the source has
    pages: list[int] = field(default_factory=list)  # the first and last of a part
    is_all: bool = False  # whether the item's readings leave nothing of it unseen
    seen: list[int] = field(default_factory=list)  # a checksum of each passage that was shown
    shares: dict[str, float] = field(default_factory=dict)  # of each source, shown for the first time
    # The local files or folders that it read or searched, as "URL VERSION". An empty cell rests on these.
    sources: list[str] = field(default_factory=list)
    failure: Kind | None = None
    problem: str = ""  # the failure, in a sentence
    halt: Halt | None = None  # set if the budget or an outage kept it from being made


@dataclass(frozen=True, kw_only=True)
class CellsVerified(BaseEvent):
    type = "cells_verified"
    table: str
    cells: list[str]  # the keys of those that the verifier was asked about
    verdicts: dict[str, StoredVerdict] = field(default_factory=dict)
    passed_control: bool = True
    halt: Halt | None = None


@dataclass(frozen=True, kw_only=True)
class TableAssembled(BaseEvent):
    """The work on a table has ended. A later event for the same table replaces this one."""

    type = "assembled"
    table: AssembledTable


@dataclass(frozen=True, kw_only=True)
class MemoryRecalled(EvidenceEvent):
    type = "recalled"


@dataclass(frozen=True, kw_only=True)
class Computed(EvidenceEvent):
    """Code ran a query or calculation that came with the answer."""

    type = "computed"


@dataclass(frozen=True, kw_only=True)
class FollowedUp(EvidenceEvent):
    """The run starts with the conversation and the evidence of an earlier one."""

    type = "follow_up"
    earlier: list[EarlierTurn]
    assembled: list[AssembledTable] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class DirectAnswer(BaseEvent):
    """A `return_direct` tool gave a result, which is the answer as it stands."""

    type = "direct"
    evidence: list[str]


@dataclass(frozen=True, kw_only=True)
class SectionWritten(BaseEvent):
    """One reply wrote some sections. The first has the fields of a `WrittenSection`."""

    type = "section"
    index: int
    text: str
    gaps: list[str] = field(default_factory=list)
    further: list[WrittenSection] = field(default_factory=list)
    calculations: list[str] = field(default_factory=list)  # the arithmetic for figures that it works out
    is_draft: bool = False  # its writer is to revise it
    tasks: list[dict[str, Any]] = field(default_factory=list)  # the look-ups for that, as dumped `TaskReply`s

    @property
    def sections(self) -> list[WrittenSection]:
        return [WrittenSection(index=self.index, text=self.text, gaps=self.gaps), *self.further]


@dataclass(frozen=True, kw_only=True)
class DraftKept(BaseEvent):
    """A draft could not be revised, so it stands as it is."""

    type = "draft_kept"


@dataclass(frozen=True, kw_only=True)
class WritingDivided(BaseEvent):
    """Several sections were too much for one reply, so each is now written alone."""

    type = "writing_divided"


@dataclass(frozen=True, kw_only=True)
class SectionResearched(BaseEvent):
    """Tasks were started to get one section's evidence."""

    type = "section_researched"
    index: int
    tasks: list[str] = field(default_factory=list)  # their ids


@dataclass(frozen=True, kw_only=True)
class SectionQueried(BaseEvent):
    """Code ran the SQL for a section's table, before the section was written."""

    type = "section_queried"
    index: int
    evidence: list[str] = field(default_factory=list)  # the result's id, unless its cells have their own
    problem: str = ""  # why there is no table


@dataclass(frozen=True, kw_only=True)
class SectionDeferred(BaseEvent):
    """A writer gave no text, and asked for more evidence."""

    type = "section_deferred"
    index: int
    tasks: list[dict[str, Any]]  # each a dumped `TaskReply`


@dataclass(frozen=True, kw_only=True)
class OutlineApproved(BaseEvent):
    type = "outline_approved"


@dataclass(frozen=True, kw_only=True)
class SectionFailed(BaseEvent):
    type = "section_failed"
    halt: Halt


@dataclass(frozen=True, kw_only=True)
class ClaimsVerified(BaseEvent):
    """The reply to one of the verifier's calls."""

    type = "verified"
    verdicts: dict[str, StoredVerdict] = field(default_factory=dict)  # by the claim's key
    passed_control: bool = True  # whether it rejected the claim that is known to be false
    material: list[str] = field(default_factory=list)  # the caveats that could change the answer
    whole: str = ""  # the answer's fingerprint, if the call saw all of it
    answers_goal: bool = True


@dataclass(frozen=True, kw_only=True)
class VerificationFailed(BaseEvent):
    type = "verification_failed"
    halt: Halt
    too_large: bool = False  # a smaller group of claims may work


@dataclass(frozen=True, kw_only=True)
class DetailsRead(BaseEvent):
    """The model read the first pages of cited documents, for the bibliography."""

    type = "details"
    found: dict[str, ReadDetails] = field(default_factory=dict)  # by a checksum of the text that it saw


@dataclass(frozen=True, kw_only=True)
class TextSubmitted(BaseEvent):
    """The run checks this text, in place of researching a goal."""

    type = "submitted"
    text: str
    url: str = ""  # of its file, which must not count as a source


@dataclass(frozen=True, kw_only=True)
class SourcesRead(EvidenceEvent):
    """Code found the passages against which a submitted text is checked."""

    type = "sources"


@dataclass(frozen=True, kw_only=True)
class RepairRequested(BaseEvent):
    type = "repair"
    problems: list[RepairRequest]


@dataclass(frozen=True, kw_only=True)
class UserReplied(BaseEvent):
    type = "exchange"
    kind: str  # that of the `Question`, or "comment" for a comment on a fork
    question: str
    answer: str


@dataclass(frozen=True, kw_only=True)
class FindingsEdited(BaseEvent):
    """A person changed the state's `findings`, in Studio or with `update_state`."""

    type = "findings_edited"
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class FilesChanged(BaseEvent):
    """Local files changed after they were read. What is listed here no longer counts."""

    type = "files_changed"
    evidence: list[str]
    findings: list[str] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)  # the keys of calls whose results may not be reused
    sources: list[str] = field(default_factory=list)  # as in `ItemRead`
    draft: bool = False  # the latest answer, with its sections


@dataclass(frozen=True, kw_only=True)
class Resumed(BaseEvent):
    """The run had ended, and was reopened here."""

    type = "resumed"


@dataclass(frozen=True, kw_only=True)
class Forked(BaseEvent):
    type = "forked"
    run: str  # the name of the run that the earlier events were copied from


JournalEvent = (
    StepLogged
    | Decided
    | WorkDeclared
    | AnswerDeclined
    | ToolCalled
    | Delegated
    | Researched
    | BranchesJoined
    | ItemRead
    | CellsVerified
    | TableAssembled
    | MemoryRecalled
    | Computed
    | FollowedUp
    | DirectAnswer
    | SectionWritten
    | SectionResearched
    | SectionQueried
    | SectionDeferred
    | DraftKept
    | WritingDivided
    | OutlineApproved
    | SectionFailed
    | ClaimsVerified
    | VerificationFailed
    | DetailsRead
    | TextSubmitted
    | SourcesRead
    | RepairRequested
    | UserReplied
    | FindingsEdited
    | FilesChanged
    | Resumed
    | Forked
)
_BY_TYPE: dict[str, type[JournalEvent]] = {event.type: event for event in get_args(JournalEvent)}
_COMMON_FIELDS = {each.name for each in fields(EvidenceEvent)}


def encode(event: JournalEvent) -> dict[str, Any]:
    """Return the event as JSON, without the fields that have their default values."""
    stored = {"type": event.type} | _set_fields(event)
    if isinstance(event, EvidenceEvent) and event.passages:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        stored["passages"] = [{"read_at": now} | _set_fields(passage) for passage in event.passages]
    return stored


def decode(stored: dict[str, Any]) -> JournalEvent:
    values = dict(upgrade_event(stored))
    if "passages" in values:
        values["passages"] = [Passage(**passage) for passage in values["passages"]]
    return _BY_TYPE[values.pop("type")](**values)


def payload(event: JournalEvent) -> dict[str, Any]:
    """Return the fields that are particular to the event's type."""
    return {name: value for name, value in _set_fields(event).items() if name not in _COMMON_FIELDS}


def _set_fields(record: JournalEvent | Passage) -> dict[str, Any]:
    found = {}
    for each in fields(record):
        value = getattr(record, each.name)
        if value != each.default and (value or not callable(each.default_factory)):
            found[each.name] = value
    return found
