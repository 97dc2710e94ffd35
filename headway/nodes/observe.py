"""observe: put a round's results into the journal, which numbers the evidence, and close its tasks."""

from headway.checkpoints.journal import CallRecord
from headway.research import task_list
from headway.research.node_context import NodeContext
from headway.state import AFRESH, State, Task


def observe(state: State, ctx: NodeContext) -> State:
    calls = [entry["call"] for entry in ctx.gather(sorted(state["finished"]))]
    tasks = [_after(task, [call for call in calls if call["task"] == task["id"]]) for task in state["tasks"]]
    ctx.announce("Weighing the results", *tasks)
    return {"tasks": task_list.tidy(tasks), "finished": [AFRESH]}


def _after(task: Task, calls: list[CallRecord]) -> Task:
    if not calls:
        return task
    if cut_off := sum(call.get("cut_off", False) for call in calls):
        return task | {"times": cut_off}
    return task | {"status": "done" if any(call["kind"] == "ok" for call in calls) else "failed"}
