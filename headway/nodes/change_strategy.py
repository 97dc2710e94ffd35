"""change_strategy: withdraw what is dead, and say what is left."""

from headway import guard
from headway.research.available_tools import offered
from headway.research.node_context import NodeContext
from headway.state import State, Task


def change_strategy(state: State, ctx: NodeContext) -> State:
    assert state["verdict"]
    verdict = guard.Verdict(**state["verdict"])
    counts = guard.withdraw(state["guard"], verdict)
    gone = guard.withdrawn_tools(counts)
    withdrawn = f" Withdrawn: {', '.join(gone)}." if gone else ""
    left = ", ".join(tool.name for tool in offered(ctx, counts))
    text = f"Stuck. {verdict.reason}{withdrawn} Try another way or answer; the tools left are {left}."
    ctx.log(step=ctx.step("change_strategy", text))
    return {
        "guard": counts,
        "verdict": None,
        "tasks": [_unless_dead(task, counts) for task in state["tasks"]],
    }


def _unless_dead(task: Task, counts: guard.Counts) -> Task:
    dead = task["status"] == "open" and guard.refusal(counts, task["tool"], task["args"] or {})
    return task | {"status": "dropped"} if dead else task
