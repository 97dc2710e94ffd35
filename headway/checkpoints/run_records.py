"""The list of runs: one small record each, in the store."""

import time
import uuid
from typing import Any, NotRequired

from typing_extensions import TypedDict

from headway.checkpoints.database import Database
from headway.errors import UsageError
from headway.state import Question, State, Status, Usage, add_usage, no_usage

RUNS = ("runs",)
STOPPED: Any = {"status": "interrupted", "reason": "It was stopped before it finished."}


class RunRecord(TypedDict):
    """A summary of a run that can be listed without LangGraph. The checkpoint has the last word."""

    id: str  # a UUID, and the thread's id too unless the thread had an earlier goal
    thread: str
    name: str
    goal: str
    status: Status
    reason: str
    question: Question | None
    halt: str  # the kind of the run's `Halt`, if it has one
    usage: Usage
    cut_off: NotRequired[Usage]  # the part of `usage` that went to calls which a stop cut off
    created: float
    updated: float
    base: str  # the journal event from which `plan` starts; a follow-up has its evidence there
    head: str  # the latest journal event
    settings: dict[str, Any]
    environment: dict[str, Any]  # the settings that came from variables, to tell when those have changed
    objects: dict[str, list[str]]  # names of what was given in Python and cannot be stored: model, tools
    parent_thread: NotRequired[str]  # set if it ran as a subgraph, whose checkpoints the parent graph keeps


def new_record(run_id: str, goal: str, *, thread: str = "", name: str = "") -> RunRecord:
    now = time.time()
    return RunRecord(
        id=run_id,
        thread=thread or run_id,
        name=name,
        goal=goal,
        status="running",
        reason="",
        question=None,
        halt="",
        usage=no_usage(),
        created=now,
        updated=now,
        base="",
        head="",
        settings={},
        environment={},
        objects={},
    )


def run_summary(state: State, cut_off: Usage) -> dict[str, Any]:
    """Return the fields of a run's record that follow from its state, and from the calls cut off."""
    question = state["question"]
    return {
        "head": state["head"],
        "usage": add_usage(state["usage"], cut_off),
        "question": question,
        "halt": state["halt"]["kind"] if state["halt"] else "",
        "status": "waiting" if question else state["status"],
        "reason": "It needs your answer." if question else state["reason"],
    }


def cut_off_usage(record: RunRecord | None) -> Usage:
    return record.get("cut_off", no_usage()) if record else no_usage()


def id_for(name: str) -> str:
    """Return the run id for a name. Studio takes only UUIDs, so any other name is hashed to one."""
    try:
        return str(uuid.UUID(name))
    except ValueError:
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"headway:{name}"))


def label(record: RunRecord) -> str:
    return record["name"] or record["id"]


def is_cut_short(record: RunRecord) -> bool:
    """Whether a run that has ended could get further if it were resumed."""
    return record["status"] == "failed" or record["halt"] not in ("", "no_model")


def all_runs(database: Database) -> list[RunRecord]:
    """Return every run's record, newest first."""
    records: list[RunRecord] = sorted(database.items(RUNS).values(), key=lambda record: -record["created"])
    return [with_live_status(database, record) for record in records]


def with_live_status(database: Database, record: RunRecord) -> RunRecord:
    """Report a running run as interrupted if no process holds its lock, since a killed one saves nothing."""
    if record["status"] != "running":
        return record
    from headway.checkpoints.lock import RunLock

    if RunLock(database.home, record["id"]).is_held():
        return record
    return {**record, **STOPPED}


def find_run(database: Database, reference: str) -> RunRecord:
    """Find a run by its id, its name, a unique prefix of either, or `last`."""
    if exact := database.items(RUNS, id_for(reference)):
        return with_live_status(database, *exact.values())
    records = all_runs(database)
    if reference == "last" and records:
        return records[0]
    found = [r for r in records if reference and any(r[key].startswith(reference) for key in ("id", "name"))]
    if len(found) == 1:
        return found[0]
    if found:
        some = ", ".join(map(label, found[:5]))
        raise UsageError(f"'{reference}' fits {len(found)} runs ({some}). Give more of the id.")
    raise UsageError(f"There is no run '{reference}' in {database.home}. `headway runs` lists them.")
