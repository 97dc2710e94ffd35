"""plan: from a goal to a brief and the first tasks."""

from headway.checkpoints.journal import to_stored
from headway.guard import no_counts
from headway.research.decision import decide
from headway.research.node_context import NodeContext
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


def plan(state: State, ctx: NodeContext) -> State:
    state = state | fresh(state["goal"])
    _recall(state["goal"], ctx)
    return fresh(state["goal"]) | decide(state, ctx, "plan")


def _recall(goal: str, ctx: NodeContext) -> None:
    settings = ctx.settings
    if memory := ctx.handle.memory():
        recalled = ctx.handle.offload(
            lambda: memory.recall(goal, settings.docs, settings.evidence_chars // 4)
        )
        if recalled:
            step = ctx.step("plan", f"Recalled {len(recalled)} passages from the memory '{settings.memory}'.")
            ctx.log(step=step, passages=[to_stored(passage) for passage in recalled])
