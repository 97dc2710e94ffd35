"""reflect: judge the evidence, then ask for more or answer."""

from headway.nodes.decision import decide
from headway.nodes.turn import Turn
from headway.state import State


def reflect(state: State, turn: Turn) -> State:
    replies = turn.journal.having("reply")
    outline = replies[-1]["reply"].get("answer", {}).get("sections", []) if replies else []
    unwritten = [index for index in range(len(outline)) if index not in turn.journal.sections]
    if unwritten and turn.session.model:  # a report that an outage broke off
        return {"drafted": True, "sections": unwritten}
    return decide(state, turn, "reflect")
