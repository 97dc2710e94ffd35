"""Turns Headway's nodes into LangGraph's: each gets its run's session and lock, and a `Turn`."""

import uuid
from collections.abc import Callable, Generator
from contextlib import contextmanager
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.runtime import Runtime

from headway.background import Stopped
from headway.checkpoints.run_records import id_for, new_record
from headway.graph.resource_cache import Host, check_equipped, configured
from headway.graph.schemas import GraphState
from headway.research.node_context import Turn
from headway.research.resources import Session
from headway.state import AFRESH, Job, State, add_usage, checked_goal, no_usage, plain_json

Node = Callable[[State, Turn], State]


class BranchStopped(GraphBubbleUp):
    """LangGraph lets the other branches end before it raises this, and stores no error for it."""


@contextmanager
def _entered(host: Host, run_id: str, runtime: Runtime[Any]) -> Generator[Session]:
    assert runtime.store is not None, "compile the graph with a store"
    session = host.session(run_id, runtime.store, runtime.context)
    if run_id not in host.driven:
        session.emit = lambda event: runtime.stream_writer(vars(event))
    if session.stop.requested:
        raise Stopped
    with session.lock:
        session.open()
        if not session.is_recorded and (record := session.shelf.record()):
            check_equipped(session, record)
            session.shelf.save_record(configured(record, session))
            session.is_recorded = True
        yield session


def standing(state: Any) -> dict[str, Any]:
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


def _completed(state: Any, update: State, turn: Turn) -> dict[str, Any]:
    """Bring the run's record up to date, and return only what has changed, as all of it is stored."""
    changes = plain_json(update | turn.changes(), turn.settings.redact)
    after = state | changes
    turn.session.shelf.update_record(**standing(after))
    if after["status"] != "running" and after.get("chatting"):
        changes["messages"] = [AIMessage(after["answer"] or after["reason"])]
    if not changes["recent"]:
        del changes["recent"]
    return {name: value for name, value in changes.items() if name not in state or state[name] != value}


def as_node(node: Node, host: Host) -> Any:
    def run(state: GraphState, runtime: Runtime[Any]) -> dict[str, Any]:
        with _entered(host, state["run_id"], runtime) as session:
            turn = Turn(session, state["head"], state["usage"])
            try:
                return _completed(state, node(state, turn), turn)
            except GraphInterrupt:
                session.shelf.update_record(**standing(state))
                raise

    return run


def as_branch(branch: Callable[[Job, Turn], State], host: Host) -> Any:
    def run(job: Any, runtime: Runtime[Any]) -> State:
        try:
            with _entered(host, job["run_id"], runtime) as session:
                usage = add_usage(job["usage"], no_usage() | {"seconds": session.waited(job["head"])})
                return branch(job, Turn(session, job["head"], usage))
        except Stopped:
            raise BranchStopped from None

    return run


def as_first(node: Node, host: Host) -> Any:
    """Every goal is a run of its own, also a later goal on the same thread."""

    def run(state: GraphState, runtime: Runtime[Any]) -> dict[str, Any]:
        info = runtime.execution_info
        assert info
        thread = info.thread_id or str(uuid.uuid4())
        run_id = id_for(f"{thread}/{info.checkpoint_id}" if "run_id" in state else thread)
        start = _goal(state) | {"run_id": run_id}
        with _entered(host, run_id, runtime) as session:
            record = session.shelf.record() or new_record(run_id, "", thread=thread)
            session.shelf.save_record(configured(record, session) | {"goal": start["goal"]})
            turn = Turn(session, record["base"], no_usage())
            changes = _completed(state, start | node(state | start, turn), turn)
        return changes | {"recent": [AFRESH, *changes.get("recent", [])], "finished": [AFRESH]}

    return run


def _goal(state: GraphState) -> Any:
    said = [message for message in state.get("messages", []) if message.type == "human"]
    if said and said[-1].id != state.get("last_message"):
        return {"goal": checked_goal(said[-1].text), "last_message": said[-1].id, "chatting": True}
    return {"goal": checked_goal(state.get("goal", "")), "chatting": False}
