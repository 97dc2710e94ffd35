"""plan: choose the first tasks for a goal, or find the sources of a text that is to be checked."""

from headway.checkpoints.journal_events import MemoryRecalled, TextSubmitted
from headway.research import budget
from headway.research.decision import adopt, decide
from headway.research.keyword_planner import plan_document_search
from headway.research.node_context import NodeContext
from headway.research.transitions import Transition
from headway.state import State


def plan(state: State, ctx: NodeContext) -> Transition:
    if submitted := ctx.journal.last(TextSubmitted):
        from headway.research.submitted_text import prepare_text

        return prepare_text(submitted, ctx)
    _recall(state["goal"], ctx)
    if _searches_documents_first(state, ctx):
        return adopt(state, ctx, "plan", plan_document_search(state["goal"]))
    return decide(state, ctx, "plan")


def _searches_documents_first(state: State, ctx: NodeContext) -> bool:
    """A search of local documents is free and private, and often lets the first model call answer."""
    has_search = ctx.resources.corpus is not None and "search_docs" not in ctx.resources.custom_tools
    return has_search and ctx.model is not None and budget.tool_calls_left(ctx) > 0


def _recall(goal: str, ctx: NodeContext) -> None:
    settings = ctx.settings
    if memory := ctx.handle.memory():
        recalled = ctx.handle.offload(
            lambda: memory.recall(goal, settings.docs, settings.evidence_chars // 4, ctx.notify)
        )
        if recalled:
            step = ctx.step("plan", f"Recalled {len(recalled)} passages from the memory '{settings.memory}'.")
            ctx.log(MemoryRecalled(step=step, passages=recalled))
