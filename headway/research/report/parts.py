"""Chooses the sections that one reply writes.

A text that is written at once keeps one layout and repeats nothing, and each passage is paid for once. So a
part has as many sections as the model and the budget allow, which for most reports is all of them.
"""

from collections.abc import Sequence
from itertools import accumulate

from headway.checkpoints.journal import SUMMARY
from headway.checkpoints.journal_events import WritingDivided
from headway.evidence import text_size
from headway.models.prompt import LABEL_CHARS
from headway.models.replies import AnswerReply
from headway.research import budget
from headway.research.node_context import NodeContext
from headway.research.report.lengths import words_for
from headway.research.report.section_evidence import evidence_for
from headway.state import Brief

MOST_WORDS = 3000  # Models that are asked for more in one reply fall short of the length.
USUAL_SECTION_WORDS = 400
TOKENS_PER_WORD = 2  # with the citations
CHARS_PER_TOKEN = 3
REVISED_COST = 3  # times that of writing: the draft, its revision, and their verification
FRAME_TOKENS = 5000  # about what a prompt takes without passages


def within_one_reply(outline: AnswerReply, brief: Brief, ctx: NodeContext) -> list[int]:
    """Return the next sections to write, as many as one reply can hold. The summary is the last of all."""
    pending, model = ctx.journal.pending_sections, ctx.model
    if not model or model.is_small or ctx.journal.since_answer.last(WritingDivided):
        return pending[:1]
    most = min(MOST_WORDS, model.reply_tokens // TOKENS_PER_WORD)
    totals = accumulate(_words([index], outline, brief, ctx) for index in pending)
    return pending[: max(1, sum(total <= most for total in totals))]


def within_one_prompt(
    sections: Sequence[int], outline: AnswerReply, goal: str, brief: Brief, ctx: NodeContext
) -> list[int]:
    """Drop the last of the sections until their evidence fits the window, and their call fits the budget."""
    part = [*sections]
    while len(part) > 1 and not (_fits(part, outline, goal, brief, ctx) and budget.can_write(ctx, part)):
        part.pop()
    return sorted(part)


def is_to_be_revised(
    part: Sequence[int], outline: AnswerReply, goal: str, brief: Brief, ctx: NodeContext
) -> bool:
    """Tell whether a part that is about to be written is a draft, which its writer then reviews and rewrites.

    Judges much prefer a revised report. But that must leave enough of the budget to verify and repair it.
    """
    is_new_report = bool(outline.title) and len(part) > 1 and ctx.journal.sections.keys().isdisjoint(part)
    has_calls = budget.can_write(ctx, part, spare=len(part))
    return is_new_report and has_calls and _fits(part, outline, goal, brief, ctx, times=REVISED_COST)


def _fits(
    part: Sequence[int], outline: AnswerReply, goal: str, brief: Brief, ctx: NodeContext, times: int = 1
) -> bool:
    """Tell whether the part's prompt fits the window, and `times` its cost fits the budget."""
    assert ctx.model
    evidence, left = evidence_for(ctx, part, outline, goal), budget.for_writing(ctx).shared_by(times)
    sent = (text_size(evidence.values()) + LABEL_CHARS * len(evidence)) // CHARS_PER_TOKEN + FRAME_TOKENS
    received = _words(part, outline, brief, ctx) * TOKENS_PER_WORD + ctx.model.write_up_tokens
    is_affordable = sent + received <= left.tokens and ctx.model.cost(sent, received) <= left.dollars
    return is_affordable and sent <= ctx.model.prompt_tokens


def without_summary(sections: Sequence[int]) -> list[int]:
    return [index for index in sections if index != SUMMARY]


def _words(part: Sequence[int], outline: AnswerReply, brief: Brief, ctx: NodeContext) -> int:
    return sum(words_for(index, outline, brief, ctx.journal) or USUAL_SECTION_WORDS for index in part)
