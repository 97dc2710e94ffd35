"""finish: check the answer against the evidence and the brief, allow one repair, and then deliver it."""

from collections.abc import Sequence

from langgraph.types import Command

from headway.answers.answer import Problem
from headway.checkpoints.journal_events import Decided, DirectAnswer, RepairRequest, RepairRequested
from headway.research import budget, write_up
from headway.research.delivery import deliver
from headway.research.drafting import join_sections
from headway.research.node_context import NodeContext
from headway.research.transitions import Transition, write_sections
from headway.state import RESET, State


def finish(state: State, ctx: NodeContext) -> Transition:
    halt = join_sections(state, ctx)
    update = State(sections=[], finished=[RESET], halt=halt)
    if direct := ctx.journal.since_last(Decided).last(DirectAnswer):
        final = write_up.from_tool_result(ctx, direct.evidence)
    elif ctx.journal.answer is None:
        assert halt
        final = write_up.from_excerpts(state, ctx, halt)
    else:
        ctx.announce("Checking the answer")
        judgement = write_up.judge_draft(state, ctx)
        if judgement.problems and not (halt or state["repaired"] or budget.spent(state, ctx)):
            return _send_back(judgement.problems, ctx, update | {"repaired": True})
        final = write_up.from_judgement(state, ctx, judgement, halt)
    return Command(update=update | deliver(state, ctx, final), goto="__end__")


def _send_back(problems: Sequence[Problem], ctx: NodeContext, update: State) -> Transition:
    """Have the faulty sections of a report written again, or else the whole answer."""
    text = "Sent back for repair: " + " ".join(problem.text for problem in problems[:5])
    requests = [RepairRequest(text=problem.text, claim=problem.claim) for problem in problems]
    ctx.log(RepairRequested(step=ctx.step("finish", text[:1500]), problems=requests))
    sections = ctx.journal.sections
    faulty = [n for n, section in sections.items() if any(problem.claim in section for problem in problems)]
    return write_sections(faulty, ctx, update) if faulty else Command(update=update, goto="reflect")
