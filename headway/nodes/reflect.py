"""reflect: judge the evidence, then ask for more or answer."""

from headway.research import budget
from headway.research.decision import decide
from headway.research.node_context import Turn
from headway.state import State


def reflect(state: State, turn: Turn) -> State:
    unwritten = turn.journal.unwritten
    if unwritten and turn.session.model:  # a report that an outage or a budget broke off
        return {"drafted": True, "sections": unwritten[: budget.calls_left(turn)]}
    return decide(state, turn, "reflect")
