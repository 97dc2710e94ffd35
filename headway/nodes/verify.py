"""verify: check each claim with code and a model, and send the answer back once if any fails."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from langgraph.types import Command

from headway.answers.answer import Problem
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import RepairRequest, RepairRequested
from headway.research import budget
from headway.research.drafting import has_draft, join_sections
from headway.research.node_context import NodeContext
from headway.research.transitions import Transition
from headway.state import RESET, State

if TYPE_CHECKING:
    from headway.answers.judging import Judgement


def verify(state: State, ctx: NodeContext) -> Transition:
    halt = join_sections(state, ctx)  # A format 1 checkpoint may come here straight from `write`.
    update = State(sections=[], finished=[RESET], halt=halt)
    if not has_draft(ctx.journal):
        return Command(update=update, goto="finish")
    # This is slow to import, and a run that gives excerpts does not need it.
    from headway.research.draft_check import DraftCheck, assess

    ctx.announce("Checking the answer")
    judgement, failure = DraftCheck(state, ctx).verify()
    problems = assess(judgement, ctx).problems if _may_be_repaired(judgement, ctx) else ()
    if ctx.journal.sections:  # Anything else would take a new outline, and all the sections again.
        problems = tuple(each for each in problems if _is_in_a_section(each, ctx.journal))
    # After an outage the repair would fail too. It is made when the run is resumed.
    is_outage = failure and not ctx.journal.verifier_failed_control
    if problems and not (halt or is_outage or state["repaired"] or budget.spent(state, ctx)):
        return _send_back(problems, ctx, update | {"repaired": True})
    ctx.handle.judged = ctx.head, judgement
    return Command(update=update | State(halt=halt or failure), goto="finish")


def _may_be_repaired(judgement: "Judgement", ctx: NodeContext) -> bool:
    """A user's text never is. A small verifier's objections alone are too often wrong to pay for a repair."""
    verifier = ctx.resources.verifier
    faulty = [each for each in judgement.claims if each.verdict.needs_repair]
    code_objects = judgement.unmet or any(not each.key for each in faulty) or not (faulty or judgement.cited)
    return judgement.is_models and bool(code_objects or not (verifier and verifier.is_small))


def _send_back(problems: Sequence[Problem], ctx: NodeContext, update: State) -> Transition:
    """Have the faulty sections of a report repaired, or else the answer."""
    text = "Sent back for repair: " + " ".join(problem.text for problem in problems[:5])
    requests = [RepairRequest(text=problem.text, claim=problem.claim) for problem in problems]
    ctx.log(RepairRequested(step=ctx.step("verify", text[:1500]), problems=requests))
    if faulty := ctx.journal.pending_sections:
        budget.declare(ctx, "the repair of the report", calls=2 * len(faulty))
    return Command(update=update, goto="outline" if faulty else "reflect")


def _is_in_a_section(problem: Problem, journal: Journal) -> bool:
    texts = [text for index in journal.sections for text in journal.section_claims(index)]
    return problem.throughout or (bool(problem.claim) and any(problem.claim in text for text in texts))
