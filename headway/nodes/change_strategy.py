"""change_strategy: withdraw the tools and calls that the guard found useless, and say what is left."""

from langgraph.types import Command

from headway import guard
from headway.research.available_tools import offered_tools
from headway.research.node_context import NodeContext
from headway.research.transitions import Transition
from headway.state import GuardCounts, State, Task


def change_strategy(state: State, ctx: NodeContext) -> Transition:
    assert state["verdict"]
    verdict = guard.Verdict(**state["verdict"])
    counts = guard.withdraw(state["guard"], verdict)
    gone = guard.withdrawn_tools(counts)
    withdrawn = f" Withdrawn: {', '.join(gone)}." if gone else ""
    left = ", ".join(tool.name for tool in offered_tools(state | {"guard": counts}, ctx))
    advice = f"Try another way or answer; the tools left are {left}."
    ctx.log_step("change_strategy", f"Stuck. {verdict.reason}{withdrawn} {advice}")
    tasks = [_dropped_if_withdrawn(task, counts) for task in state["tasks"]]
    return Command(update=State(guard=counts, verdict=None, tasks=tasks), goto="reflect")


def _dropped_if_withdrawn(task: Task, counts: GuardCounts) -> Task:
    is_withdrawn = task["status"] == "open" and guard.refusal(counts, task["tool"], task["args"] or {})
    return task | {"status": "dropped"} if is_withdrawn else task
