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
    part, left = [*sections], budget.for_writing(ctx)
    while len(part) > 1 and (model := ctx.model):
        evidence = evidence_for(ctx, part, outline, goal)
        chars = text_size(evidence.values()) + LABEL_CHARS * len(evidence)
        sent = chars // CHARS_PER_TOKEN + FRAME_TOKENS
        received = _words(part, outline, brief, ctx) * TOKENS_PER_WORD + model.write_up_tokens
        is_affordable = sent + received <= left.tokens and model.cost(sent, received) <= left.dollars
        if sent <= model.prompt_tokens and is_affordable and budget.can_write(ctx, part):
            break
        part.pop()
    return sorted(part)


def without_summary(sections: Sequence[int]) -> list[int]:
    return [index for index in sections if index != SUMMARY]


def _words(part: Sequence[int], outline: AnswerReply, brief: Brief, ctx: NodeContext) -> int:
    return sum(words_for(index, outline, brief, ctx.journal) or USUAL_SECTION_WORDS for index in part)
