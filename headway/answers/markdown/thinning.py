"""Thins a report's citations for reading: one for a run of sentences, and none for plain arithmetic."""

import re
from itertools import pairwise

from headway.answers.markdown.citation_markers import TAG, cited_in, make_tag
from headway.evidence import Evidence, Passage, Span

MOST_PAGES = 3  # in the citation of a run, so that a reader still knows where to look
_END_OF_RUN = re.compile(
    r"\n(?! *\d+\. )|(?<!\\)\|"
)  # a line other than a list's next step, or a table's cell


def without_arithmetic(text: str, evidence: Evidence) -> str:
    """Leave out the citation of a calculation wherever a source, which has its inputs, is cited beside it."""

    def thinned(tag: re.Match[str]) -> str:
        spans = [each for cited in cited_in(tag[0]) for each in cited if each.id in evidence]
        kept = [each for each in spans if not is_arithmetic(evidence[each.id])]
        return tag[1] + make_tag(",".join(map(str, kept))) if kept else tag[0]

    return TAG.sub(thinned, text)


def is_arithmetic(passage: Passage) -> bool:
    return passage.url == "tool:calculate"


def with_runs_joined(text: str, evidence: Evidence) -> str:
    """Move each citation into the next, where both have the same sources and no other claim is between them.

    The citation of a paragraph's bold lead always moves. One that stands beside a warning is never changed.
    """
    tags = [*TAG.finditer(text)]
    spans = [[each for cited in cited_in(tag[0]) for each in cited if each.id in evidence] for tag in tags]
    for at, (tag, following) in enumerate(pairwise(tags)):
        if tag.end() == following.start():
            spans[at] = []
    shown = [tag[0] for tag in tags]
    for at, (tag, following) in enumerate(pairwise(tags)):
        ours, theirs = spans[at], spans[at + 1]
        if not (ours and theirs) or _END_OF_RUN.search(text, tag.end(), following.start()):
            continue
        is_lead = text.endswith("**", 0, tag.start()) and text.startswith(" ", tag.end())
        if is_lead or _are_one_citation(ours, theirs, evidence):
            spans[at + 1] = [*dict.fromkeys(ours + theirs)]
            shown[at : at + 2] = "", following[1] + make_tag(",".join(map(str, spans[at + 1])))
    replacements = iter(shown)
    return TAG.sub(lambda _: next(replacements), text)


def _are_one_citation(ours: list[Span], theirs: list[Span], evidence: Evidence) -> bool:
    def sources(spans: list[Span]) -> set[tuple[str, str]]:
        return {(evidence[each.id].url, evidence[each.id].computation) for each in spans}

    pages = {(evidence[each.id].url, evidence[each.id].page) for each in ours + theirs}
    return sources(ours) == sources(theirs) and len(pages) <= MOST_PAGES
