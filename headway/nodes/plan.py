"""plan: from a goal to a brief and the first tasks."""

from headway.checkpoints.journal import to_stored
from headway.guard import no_counts
from headway.research.decision import decide
from headway.research.node_context import Turn
from headway.state import State


def fresh(goal: str) -> State:
    """Nothing of an earlier goal on the same thread may show through."""
    return State(
        goal=goal,
        brief=None,
        tasks=[],
        findings=[],
        guard=no_counts(),
        health={},
        verdict=None,
        sections=[],
        question=None,
        halt=None,
        drafted=False,
        repaired=False,
        knowledge=True,
        status="running",
        reason="",
        answer="",
        sources=[],
        files=[],
    )


def plan(state: State, turn: Turn) -> State:
    state = state | fresh(state["goal"])
    _recall(state["goal"], turn)
    return fresh(state["goal"]) | decide(state, turn, "plan")


def _recall(goal: str, turn: Turn) -> None:
    settings = turn.settings
    if memory := turn.session.memory():
        recalled = turn.session.offload(
            lambda: memory.recall(goal, settings.docs, settings.evidence_chars // 4)
        )
        if recalled:
            step = turn.step(
                "plan", f"Recalled {len(recalled)} passages from the memory '{settings.memory}'."
            )
            turn.log(step=step, passages=[to_stored(passage) for passage in recalled])
