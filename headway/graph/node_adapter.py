"""Turns Headway's nodes into LangGraph's: locks the run, supplies a `NodeContext`, and saves the outcome."""

import uuid
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeVar, cast

from langchain_core.messages import AIMessage
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.runtime import Runtime

from headway.background import Stopped
from headway.checkpoints.journal_events import JournalEvent
from headway.checkpoints.run_records import id_for, new_record, run_summary
from headway.graph.resource_cache import ResourceCache, is_subgraph
from headway.graph.schemas import GraphState
from headway.guard import no_counts
from headway.research.changed_files import drop_outdated
from headway.research.node_context import NodeContext
from headway.research.previews import log_edited_findings, previews
from headway.research.run_handle import RunHandle
from headway.research.stored_settings import check_objects_given, with_settings
from headway.research.transitions import Transition
from headway.state import RESET, BranchJob, State, add_usage, checked_goal, no_usage, plain_json

Node = Callable[[State, NodeContext], Transition]
Job = TypeVar("Job", bound=BranchJob)
Input = TypeVar("Input", contravariant=True)

# These nodes draw no conclusion from the evidence, so the check for changed files waits for the next one.
MID_ROUND = ("observe", "for_each", "detect_loop", "change_strategy", "ask_human")


class LangGraphNode(Protocol[Input]):
    def __call__(self, state: Input, *, runtime: Runtime[Any]) -> GraphState: ...


class BranchStopped(GraphBubbleUp):
    """LangGraph lets the other branches end before it raises this, and stores no error for it."""


@dataclass(frozen=True)
class NodeAdapter:
    cache: ResourceCache
    lists_runs: bool  # whether each goal gets a record in the list of runs
    is_nested: bool = False  # whether the nodes are a sub-researcher's

    def entry(self, node: Node) -> LangGraphNode[GraphState]:
        """Adapt the first node, which starts a run. A later goal on the same thread is a new run."""

        def run(state: GraphState, *, runtime: Runtime[Any]) -> GraphState:
            run_id, thread = _identify(state, runtime)
            start = initial_state(run_id) | _goal(state, is_subgraph(runtime))
            with self.locked(run_id, runtime) as handle:
                record = handle.run_store.record() or new_record(run_id, "", thread=thread)
                if is_subgraph(runtime):
                    record |= {"thread": run_id, "parent_thread": thread}
                if self.lists_runs:
                    handle.run_store.save_record(with_settings(record, handle) | {"goal": start["goal"]})
                ctx = NodeContext(handle, record["base"], no_usage())
                _check_files(start, ctx)  # A follow-up starts with evidence.
                update = start | _state_update(start, node(cast(State, start), ctx), ctx)
            return update | {"recent": [RESET, *update.get("recent", [])], "finished": [RESET]}

        return run

    def node(self, node: Node) -> LangGraphNode[GraphState]:
        def run(state: GraphState, *, runtime: Runtime[Any]) -> GraphState:
            with self.locked(state["run_id"], runtime) as handle:
                ctx = NodeContext(handle, state["head"], state["usage"])
                log_edited_findings(state, ctx, node.__name__)
                if node.__name__ not in MID_ROUND and (back := _check_files(state, ctx)):
                    return _state_update(state, back, ctx)
                try:
                    return _state_update(state, node(state, ctx), ctx)
                except GraphInterrupt:
                    handle.run_store.update_record(**run_summary(state, handle.cut_off))
                    raise

        return run

    def branch(self, branch: Callable[[Job, NodeContext], JournalEvent]) -> LangGraphNode[Any]:
        """Adapt a node that runs in parallel with others. The node after it adds its event to the journal."""

        def run(state: Any, *, runtime: Runtime[Any]) -> GraphState:
            job: Job = state  # A `Send` gives its payload in place of the state.
            try:
                with self.locked(job["run_id"], runtime) as handle:
                    if not handle.run_store.event(job["key"]):  # It may have finished just before a crash.
                        waited = handle.seconds_queued(_namespace(runtime), job["head"])
                        usage = add_usage(job["usage"], no_usage() | {"seconds": waited})
                        ctx = NodeContext(handle, job["head"], usage)
                        event = branch(job, ctx)
                        handle.save_event(replace(event, key=job["key"]))
                        ctx.emit_step(event)
            except Stopped:
                raise BranchStopped from None
            return {"finished": [job["key"]]}

        return run

    @contextmanager
    def locked(self, run_id: str, runtime: Runtime[Any]) -> Generator[RunHandle]:
        handle = self.cache.handle(run_id, runtime)
        # A subgraph's own writer reaches only callers that stream subgraphs, so the parent's is kept.
        if run_id not in self.cache.driven and not (self.is_nested and handle.is_in(runtime.control)):
            handle.emit = lambda event: runtime.stream_writer(vars(event))
        if handle.stop.requested:
            raise Stopped
        with handle.lock:
            handle.join_invocation(runtime.control)  # LangGraph makes a control for each invocation.
            if not handle.settings_saved and (record := handle.run_store.record()):
                check_objects_given(handle, record)
                handle.run_store.save_record(with_settings(record, handle))
                handle.settings_saved = True
            try:
                yield handle
            except (Stopped, KeyboardInterrupt):
                handle.count_cut_off_calls()
                raise


def _check_files(state: GraphState, ctx: NodeContext) -> Transition | None:
    """Check once in each invocation, so that a file that is always changing cannot keep a run from ending."""
    chain = ctx.assignment.key if ctx.assignment else ""
    if chain in ctx.handle.files_checked:
        return None
    back = drop_outdated(state, ctx)
    ctx.handle.files_checked.add(chain)
    return back


def _state_update(state: GraphState, command: Transition, ctx: NodeContext) -> GraphState:
    """Update the run's record, and return only the keys that have changed, since every write is stored."""
    changes = (command.update or {}) | ctx.state_changes() | previews(ctx.journal) | {"next": command.goto}
    changes = plain_json(changes, ctx.settings.redact)
    after: Any = state | changes
    if not ctx.assignment:
        ctx.run_store.update_record(**run_summary(after, ctx.handle.cut_off))
    if after["status"] != "running":
        changes["draft"] = ""
        if after.get("chatting"):
            changes["messages"] = [AIMessage(after["answer"] or after["reason"])]
    if not changes["recent"]:
        del changes["recent"]
    before = dict(state)
    return cast(GraphState, {k: v for k, v in changes.items() if k not in before or before[k] != v})


def _namespace(runtime: Runtime[Any]) -> str:
    """Return the checkpoint namespace of the graph that the node is in."""
    return runtime.execution_info.checkpoint_ns.rpartition("|")[0] if runtime.execution_info else ""


def _identify(state: GraphState, runtime: Runtime[Any]) -> tuple[str, str]:
    """Return the new run's id and its thread. The id stays the same if the node has to run again."""
    info = runtime.execution_info
    assert info
    thread = info.thread_id or str(uuid.uuid4())
    if is_subgraph(runtime):  # The namespace differs for each call that the parent graph makes.
        return id_for(f"{thread}/{info.checkpoint_ns}"), thread
    return id_for(f"{thread}/{info.checkpoint_id}" if "run_id" in state else thread), thread


def _goal(state: GraphState, prefer_goal: bool) -> GraphState:
    """Take a new chat message as the goal. A parent graph passes its whole chat, so its `goal` wins."""
    said = [message for message in state.get("messages", []) if message.type == "human"]
    if said and said[-1].id != state.get("last_message") and not (prefer_goal and state.get("goal")):
        return {"goal": checked_goal(said[-1].text), "last_message": said[-1].id or "", "chatting": True}
    return {"goal": checked_goal(state.get("goal", "")), "chatting": False}


def initial_state(run_id: str) -> GraphState:
    """Set every key, so that nothing remains of an earlier goal on the same thread."""
    return GraphState(
        run_id=run_id,
        brief=None,
        tasks=[],
        findings=[],
        guard=no_counts(),
        health={},
        verdict=None,
        sections=[],
        delegates=False,
        wave=None,
        question=None,
        halt=None,
        repaired=False,
        knowledge=True,
        status="running",
        reason="",
        answer="",
        sources=[],
        files=[],
    )
