"""Resumes a run after a pause, a crash, an outage or a spent budget."""

from collections.abc import Mapping
from typing import Any

from langgraph.types import Command

from headway.checkpoints.journal_events import Resumed
from headway.checkpoints.run_records import (
    RunRecord,
    cut_off_usage,
    find_run,
    is_cut_short,
    label,
    run_summary,
)
from headway.errors import UsageError
from headway.events import Event
from headway.graph.builder import Graph
from headway.guard import second_chance
from headway.reading.file_versions import changed_files, changed_sources, describe_changes
from headway.research.for_each.tables import sources_read
from headway.research.node_context import NodeContext
from headway.research.run_handle import RunHandle
from headway.research.stored_settings import check_objects_given
from headway.research.task_list import marked
from headway.runs.execution import NOTHING_TO_DO, Execution, GraphRunner, on_thread
from headway.runs.run import UNFINISHED, Run
from headway.settings import flag
from headway.state import State


def resume(
    runner: GraphRunner, reference: str, answer: str | None, overrides: Mapping[str, Any]
) -> Execution:
    run_id = find_run(runner.storage.database, reference)["id"]
    handle = runner.cache.new_handle(run_id, runner.storage.store, overrides)
    return Execution(runner, handle, lambda: resume_input(runner.graph, handle, answer))


def resume_input(graph: Graph, handle: RunHandle, answer: str | None) -> Any:
    """Return the input with which the graph goes on, or NOTHING_TO_DO."""
    record = handle.run_store.record()
    assert record
    if "parent_thread" in record:
        _check_subgraph_is_done(record)
        return _as_it_is(handle)
    snapshot = graph.get_state(on_thread(record["thread"]))
    state: Any = snapshot.values
    planning = any(task.name in ("__start__", "plan") for task in snapshot.tasks)
    superseded = state.get("run_id", record["id"]) != record["id"] and not (planning and not record["head"])
    if superseded and record["status"] in UNFINISHED:
        raise UsageError(
            f"Run {label(record)}'s thread went on to another goal. Use `headway fork` to go on."
        )
    is_current = bool(state) and not (superseded or planning)
    waiting, ended = is_current and state["question"], is_current and state["status"] != "running"
    if answer is not None and not waiting:
        raise UsageError(
            f"Run {label(record)} is not waiting for an answer. To ask more, use `headway follow-up`."
        )
    if waiting or ended:
        summary = run_summary(state, cut_off_usage(record))
        if not summary.items() <= record.items():  # a crash came between the two
            handle.run_store.update_record(**summary)
    if superseded or (waiting and answer is None) or (ended and not _may_go_on(state, handle, record)):
        return _as_it_is(handle)
    handle.open()
    check_objects_given(handle, record)
    if ended:
        return _reopen(graph, handle, record, state)
    if waiting:
        return Command(resume={"answer": answer})
    return None if snapshot.tasks else {"goal": record["goal"]}


def outdated_sources(run: Run) -> str:
    """Say which local files behind a run's answer have changed since, or return "" if none has."""
    evidence = run.journal.evidence if run.result else {}
    # An answer that cites nothing, such as "It is not stated", rests on all that was read.
    ids = [id for source in run.sources for id in source["evidence"] if id in evidence] or list(evidence)
    of_tables = changed_sources(sources_read(run.journal) if run.result else []).values()
    return describe_changes([*(file for id in ids for file in changed_files(evidence[id])), *of_tables])


def _as_it_is(handle: RunHandle) -> Any:
    """Leave a run as it is, and tell the user if its answer is out of date."""
    record = handle.run_store.record()
    assert record
    if changes := outdated_sources(Run.from_store(handle.run_store, record)):
        handle.notify(
            f"This answer may be out of date: since it was written, {changes}. "
            f"For a new one, use `headway fork {label(record)}`."
        )
    return NOTHING_TO_DO


def _check_subgraph_is_done(record: RunRecord) -> None:
    if record["status"] in UNFINISHED or is_cut_short(record):
        raise UsageError(
            f"Run {label(record)} ran inside another graph, which has its checkpoints. Resume that graph on "
            f"its thread {record['parent_thread']}, or build on the run's evidence with `headway follow-up`."
        )


def _may_go_on(state: Any, handle: RunHandle, record: RunRecord) -> bool:
    halt, settings = state["halt"], handle.settings
    if not halt:
        return bool(state["status"] == "failed")
    if halt["kind"] != "budget":
        return True
    may_be_cheaper = halt["limit"] == "max_cost" and settings.model != record["settings"].get("model")
    if may_be_cheaper or (getattr(settings, halt["limit"]) or 0) > halt["at"]:
        return True
    handle.emit(
        Event(
            "notice", f"Nothing more was done. To go on, raise {flag(halt['limit'])} above {halt['at']:.12g}."
        )
    )
    return False


def _reopen(graph: Graph, handle: RunHandle, record: RunRecord, state: Any) -> Any:
    if handle.open().model is None and state["status"] == "excerpts":
        return _as_it_is(handle)
    is_verifying = "verifying" in (state["halt"] or {})
    if is_verifying and handle.open().verifier is None:
        return _as_it_is(handle)
    ctx = NodeContext(handle, state["head"], state["usage"])
    update = State(
        halt=None, repaired=False, status="running", health={}, guard=second_chance(state["guard"])
    )
    text = "Resumed later: whatever failed before may be tried again."
    ctx.log(Resumed(step=ctx.step("change_strategy", text)))
    if is_verifying:
        update |= State(repaired=state["repaired"] or ctx.model is None, next="verify")
    elif handle.open().model is None:
        update |= State(tasks=marked(state["tasks"], ["failed"], "ready"), next="act")
    else:
        update |= State(tasks=marked(state["tasks"], ["ready"], "open"), next="reflect")
    graph.update_state(on_thread(record["thread"]), update | ctx.state_changes(), as_node="detect_loop")
    return None
