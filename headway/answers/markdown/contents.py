"""Arranges a report: its tables in their sections, the heading of its summary, and its list of contents."""

from collections.abc import Sequence

from headway.answers.deliverables import Part, Prose
from headway.answers.labels import Labels
from headway.answers.markdown.anchors import bare_text, slugs
from headway.answers.markdown.inline import label
from headway.answers.markdown.parser import Block, Container

FEWEST_SECTIONS_LISTED = 3


def section_starts(parts: Sequence[Part]) -> list[int]:
    """Return the place of each section's heading among the parts."""
    return [at for at, part in enumerate(parts) if isinstance(part, Block) and part.tag == "##"]


def place_in_section(parts: list[Part], table: Part, section: int) -> None:
    """Insert the table after the section's first paragraph, which introduces it."""
    bounds = [*section_starts(parts), len(parts)]
    if section + 1 < len(bounds):
        first = parts[bounds[section] + 1 : bounds[section + 1]][:1]
        has_lead = any(
            isinstance(each, Block) and each.kind == "paragraph" and not each.inside for each in first
        )
        parts.insert(bounds[section] + 1 + has_lead, table)


def with_contents(prose: Prose, labels: Labels) -> list[Part]:
    """Return the parts of a text, with the summary's heading and the contents if it is a report."""
    starts = section_starts(prose.parts)
    if not (prose.is_report and starts):
        return prose.parts
    # A title that failed its check may have been removed.
    title = [part for part in prose.parts[:1] if isinstance(part, Block) and part.tag == "#"]
    summary, body = prose.parts[len(title) : starts[0]], prose.parts[starts[0] :]
    opening = [*title, *([Block("heading", labels.summary, "##"), *summary] if summary else [])]
    if len(starts) < FEWEST_SECTIONS_LISTED:
        return [*opening, *body]
    opening.append(Block("heading", labels.contents, "##"))
    before, within = _headings(opening), _headings(body)
    anchors = slugs(each.text for each in [*before, *within])[len(before) :]
    entries = [
        Block("paragraph", f"[{label(bare_text(heading.text))}](#{anchor})", inside=(Container("- "),))
        for heading, anchor in zip(within, anchors, strict=True)
        if heading.tag == "##"
    ]
    return [*opening, *entries, *body]


def _headings(parts: Sequence[Part]) -> list[Block]:
    return [part for part in parts if isinstance(part, Block) and part.kind == "heading"]
