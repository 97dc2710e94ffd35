"""A new run that goes back to an earlier step of another, which stays as it is."""

from collections.abc import Mapping
from typing import Any

from headway.checkpoints.run_records import RunRecord, find_run, label
from headway.checkpoints.run_store import RunStore
from headway.errors import UsageError
from headway.research.node_context import NodeContext
from headway.research.resources import RunHandle
from headway.research.task_list import marked
from headway.runs.execution import Execution, GraphRunner, on_thread
from headway.runs.starting import new_run
from headway.state import State

# Between these nodes a round is half done, so a fork starts after them.
MID_ROUND = {"__start__", "plan", "observe", "detect_loop", "change_strategy"}


def fork(
    runner: GraphRunner,
    reference: str,
    step: int | None,
    comment: str | None,
    name: str | None,
    overrides: Mapping[str, Any],
) -> Execution:
    parent = find_run(runner.storage.database, reference)
    source = RunStore(runner.storage.store, parent["id"])
    state = _state_after(runner, parent, source, step)

    def copy(handle: RunHandle, record: RunRecord) -> None:
        journal = source.journal(state["head"])
        for entry in journal.entries:
            handle.run_store.add(entry)
        handle.run_store.copy_documents(source, journal.documents)
        ctx = NodeContext(handle, state["head"], state["usage"])
        text = f"Forked from {label(parent)} after step {len(journal.steps)}."
        ctx.log(step=ctx.step("reflect", text), forked=label(parent))
        values = state | ctx.changes() | {"run_id": record["id"]}
        if comment:
            ctx.log(exchange={"kind": "comment", "question": "Any comment?", "answer": comment})
            tasks = marked(state["tasks"], ["ready"], "open")
            values |= {
                "head": ctx.head,
                "tasks": tasks,
                "question": None,
                "drafted": False,
                "sections": [],
                "halt": None,
            }
        runner.graph.update_state(on_thread(record["id"]), values, as_node="detect_loop")
        record["head"], record["usage"] = ctx.head, ctx.usage

    return new_run(runner, parent["goal"], name, overrides, copy, parent)


def _state_after(runner: GraphRunner, parent: RunRecord, source: RunStore, step: int | None) -> Any:
    """By default, just before the last decision: the evidence is in, and the answer is not yet written."""
    history = runner.graph.get_state_history(on_thread(parent["thread"]))
    points = [
        s for s in history if s.values.get("run_id") == parent["id"] and s.next and not MID_ROUND & {*s.next}
    ]
    steps = source.journal(parent["head"]).having("step")
    count = len(steps)
    for own, entry in enumerate(steps):
        if "forked" in entry and step is not None and 1 <= step < own:
            raise UsageError(f"Step {step} was taken by run {entry['forked']}. Fork that run instead.")
    if not points:
        raise UsageError(f"Run {label(parent)} has no finished step to go back to. Resume it instead.")
    if step is None:
        point = next((point for point in points if {"reflect", "fallback"} & {*point.next}), points[0])
    elif 1 <= step <= count:
        later = [point for point in points if len(source.journal(point.values["head"]).steps) >= step]
        point = later[-1] if later else points[0]
    else:
        raise UsageError(f"Run {label(parent)} has steps 1 to {count}. `headway show` lists them.")
    state = {name: value for name, value in point.values.items() if name in State.__annotations__}
    # Whatever ended the research is judged anew, under the fork's own budget and model.
    tasks = marked(state["tasks"], ["ready"], "open")
    return state | {"halt": None, "tasks": tasks} if state["halt"] and not state["drafted"] else state
