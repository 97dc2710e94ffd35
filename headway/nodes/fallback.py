"""fallback: write up the evidence that there is, when the guard or a budget has ended the research."""

from langgraph.types import Command

from headway.models.replies import BriefReply
from headway.research import planner
from headway.research.brief import make_brief
from headway.research.decision import adopt, log_failure
from headway.research.node_context import NodeContext
from headway.research.transitions import Transition
from headway.state import State


def fallback(state: State, ctx: NodeContext) -> Transition:
    halt = state["halt"]
    assert halt
    if ctx.model is None:
        return Command(goto="verify")
    state = state | {"brief": state["brief"] or make_brief(BriefReply(), state["goal"], ctx.settings)}
    result = planner.ask_for_write_up(state, ctx, halt)
    if result.value:
        return adopt(state, ctx, "fallback", result.value, result.usage)
    failure = log_failure(ctx, "fallback", result)
    if failure["kind"] != "budget" or halt["kind"] != "budget":
        halt = failure | {"reason": f"{halt['reason']} The write-up failed too: {failure['reason']}"}
    return Command(update=State(halt=halt), goto="verify")
