"""Turns Headway's nodes into LangGraph's: each gets its run's session and lock, and a `NodeContext`."""

import uuid
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.runtime import Runtime

from headway.background import Stopped
from headway.checkpoints.run_records import id_for, new_record
from headway.graph.resource_cache import ResourceCache, check_equipped, configured
from headway.graph.schemas import GraphState
from headway.research.node_context import NodeContext
from headway.research.resources import RunHandle
from headway.state import AFRESH, Job, State, add_usage, checked_goal, no_usage, plain_json

Node = Callable[[State, NodeContext], State]


class BranchStopped(GraphBubbleUp):
    """LangGraph lets the other branches end before it raises this, and stores no error for it."""


@contextmanager
def _entered(cache: ResourceCache, run_id: str, runtime: Runtime[Any]) -> Generator[RunHandle]:
    assert runtime.store is not None, "compile the graph with a store"
    handle = cache.handle(run_id, runtime.store, runtime.context)
    if run_id not in cache.driven:
        handle.emit = lambda event: runtime.stream_writer(vars(event))
    if handle.stop.requested:
        raise Stopped
    with handle.lock:
        handle.open()
        if not handle.is_recorded and (record := handle.run_store.record()):
            check_equipped(handle, record)
            handle.run_store.save_record(configured(record, handle))
            handle.is_recorded = True
        yield handle


def run_summary(state: Any) -> dict[str, Any]:
    """What a run's record says of it, given its state."""
    question = state["question"]
    return {
        "head": state["head"],
        "usage": state["usage"],
        "question": question,
        "halt": state["halt"]["kind"] if state["halt"] else "",
        "status": "waiting" if question else state["status"],
        "reason": "It needs your answer." if question else state["reason"],
    }


def _completed(state: Any, update: State, ctx: NodeContext) -> dict[str, Any]:
    """Bring the run's record up to date, and return only what has changed, as all of it is stored."""
    changes = plain_json(update | ctx.changes(), ctx.settings.redact)
    after = state | changes
    ctx.handle.run_store.update_record(**run_summary(after))
    if after["status"] != "running" and after.get("chatting"):
        changes["messages"] = [AIMessage(after["answer"] or after["reason"])]
    if not changes["recent"]:
        del changes["recent"]
    return {name: value for name, value in changes.items() if name not in state or state[name] != value}


def as_node(node: Node, cache: ResourceCache) -> Any:
    def run(state: GraphState, runtime: Runtime[Any]) -> dict[str, Any]:
        with _entered(cache, state["run_id"], runtime) as handle:
            ctx = NodeContext(handle, state["head"], state["usage"])
            try:
                return _completed(state, node(state, ctx), ctx)
            except GraphInterrupt:
                handle.run_store.update_record(**run_summary(state))
                raise

    return run


def as_branch(branch: Callable[[Job, NodeContext], State], cache: ResourceCache) -> Any:
    def run(job: Any, runtime: Runtime[Any]) -> State:
        try:
            with _entered(cache, job["run_id"], runtime) as handle:
                usage = add_usage(job["usage"], no_usage() | {"seconds": handle.waited(job["head"])})
                return branch(job, NodeContext(handle, job["head"], usage))
        except Stopped:
            raise BranchStopped from None

    return run


def as_first(node: Node, cache: ResourceCache) -> Any:
    """Every goal is a run of its own, also a later goal on the same thread."""

    def run(state: GraphState, runtime: Runtime[Any]) -> dict[str, Any]:
        info = runtime.execution_info
        assert info
        thread = info.thread_id or str(uuid.uuid4())
        run_id = id_for(f"{thread}/{info.checkpoint_id}" if "run_id" in state else thread)
        start = _goal(state) | {"run_id": run_id}
        with _entered(cache, run_id, runtime) as handle:
            record = handle.run_store.record() or new_record(run_id, "", thread=thread)
            handle.run_store.save_record(configured(record, handle) | {"goal": start["goal"]})
            ctx = NodeContext(handle, record["base"], no_usage())
            changes = _completed(state, start | node(state | start, ctx), ctx)
        return changes | {"recent": [AFRESH, *changes.get("recent", [])], "finished": [AFRESH]}

    return run


def _goal(state: GraphState) -> Any:
    said = [message for message in state.get("messages", []) if message.type == "human"]
    if said and said[-1].id != state.get("last_message"):
        return {"goal": checked_goal(said[-1].text), "last_message": said[-1].id, "chatting": True}
    return {"goal": checked_goal(state.get("goal", "")), "chatting": False}
