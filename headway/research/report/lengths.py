"""Divides a report's length among its sections, so that later ones make up for any that missed theirs."""

from collections.abc import Mapping, Sequence

from headway.answers.markdown.citation_markers import take_markers
from headway.answers.requirements import markdown_length
from headway.checkpoints.journal import SUMMARY, Journal
from headway.models.replies import AnswerReply, SectionReply
from headway.state import Brief
from headway.text.language import language_code

SUMMARY_SHARE = 0.08
SUMMARY_WORDS = 150  # where the brief gives no length
LONGEST_SUMMARY_WORDS = 400
MOST_STRETCH = 1.5  # how many times longer or shorter than planned a section may be asked to be


def words_for(index: int, outline: AnswerReply, brief: Brief, journal: Journal) -> int:
    """Return the length to ask of a section or of the summary, or 0 to leave it to the writer."""
    if not (total := brief["words"]):
        return SUMMARY_WORDS if index == SUMMARY else max(outline.sections[index].words or 0, 0)
    summary = min(total * SUMMARY_SHARE, LONGEST_SUMMARY_WORDS) if outline.title else 0
    planned = {SUMMARY: summary, **_shares(outline.sections, total - summary)}
    pending = {index, *journal.pending_sections}
    left = total - sum(
        words for n, words in written_words(outline, brief, journal).items() if n not in pending
    )
    stretch = min(max(left / sum(planned[n] for n in pending), 1 / MOST_STRETCH), MOST_STRETCH)
    return max(int(planned[index] * stretch), 1)


def _shares(sections: Sequence[SectionReply], total: float) -> dict[int, float]:
    stated = [each.words for each in sections if each.words and each.words > 0]
    usual = sum(stated) / len(stated) if stated else 1
    weights = [each.words if each.words and each.words > 0 else usual for each in sections]
    return {index: total * weight / sum(weights) for index, weight in enumerate(weights)}


def written_words(outline: AnswerReply, brief: Brief, journal: Journal) -> Mapping[int, int]:
    language = language_code(brief["language"])
    headings = {index: each.heading for index, each in enumerate(outline.sections)}
    return {
        index: markdown_length(
            f"{headings.get(index, '')}\n\n{take_markers(text, journal.evidence)[0]}", language
        )
        for index, text in journal.sections.items()
    }
