"""reflect: judge the evidence, then ask for more or answer."""

from headway.research import budget
from headway.research.decision import decide
from headway.research.node_context import NodeContext
from headway.state import State


def reflect(state: State, ctx: NodeContext) -> State:
    unwritten = ctx.journal.unwritten
    if unwritten and ctx.handle.model:  # a report that an outage or a budget broke off
        return {"drafted": True, "sections": unwritten[: budget.calls_left(ctx)]}
    return decide(state, ctx, "reflect")
