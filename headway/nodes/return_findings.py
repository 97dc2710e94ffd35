"""return_findings: end a research loop that runs alone, with no check and no files."""

from dataclasses import asdict

from langgraph.types import Command

from headway.research.drafting import build_draft, join_sections
from headway.research.node_context import NodeContext
from headway.research.transitions import Transition
from headway.state import RESET, ResearchResult, State


def return_findings(state: State, ctx: NodeContext) -> Transition:
    halt = join_sections(state, ctx)
    text = build_draft(ctx).text if ctx.journal.answer else ""
    result = ResearchResult(
        draft=text,
        findings=ctx.journal.findings,
        evidence={id: asdict(passage) for id, passage in ctx.journal.evidence.items()},
        stopped=halt["reason"] if halt else "",
        usage=ctx.usage,
    )
    return Command(update={"result": result, "finished": [RESET]}, goto="__end__")
