"""Joins a report's title, summary and sections into one Markdown text."""

from collections.abc import Mapping

from headway.checkpoints.journal import SUMMARY
from headway.models.replies import AnswerReply
from headway.text.sanitize import one_line


def opening(outline: AnswerReply, written: Mapping[int, str]) -> str:
    """Return the title and the summary. Until that is written, the outline's title stands alone."""
    return written.get(SUMMARY) or f"# {one_line(outline.title)}"


def section_texts(outline: AnswerReply, written: Mapping[int, str]) -> list[str]:
    """Return each section that has been written, under its heading."""
    headed = ((one_line(each.heading), written.get(n)) for n, each in enumerate(outline.sections))
    return [f"## {heading}\n\n{text}" for heading, text in headed if text is not None]
