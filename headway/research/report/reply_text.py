"""Divides the Markdown that a writer gave among the sections that it was asked for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from headway.answers.markdown.parser import parse, parser
from headway.checkpoints.journal import SUMMARY
from headway.models.replies import AnswerReply
from headway.text.normalize import alphanumeric
from headway.text.sanitize import one_line


class _Heading(NamedTuple):
    level: int
    words: str
    first: int  # its first line
    end: int  # the line after it


def split_reply(text: str, part: Sequence[int], outline: AnswerReply) -> dict[int, str]:
    """Return the text of each section that the reply has, by its index. A summary's starts with the title.

    What stands before the first section's heading goes to the summary if it is wanted, or else to the first.
    """
    lines = _unwrapped(text).split("\n")
    headings, title = _headings(lines), one_line(outline.title)
    names = {index: outline.sections[index].heading for index in part if index != SUMMARY}
    has_title = SUMMARY in part and any(each.level == 1 and not _named(each, names) for each in headings[:1])
    if has_title:
        title = headings[0].words or title
        lines[: headings[0].end] = [""] * headings[0].end  # What precedes the title is no part of the report.
        del headings[0]
    starts = [(part[0], 0, 0), *((n, each.first, each.end) for n, each in _matched(headings, names).items())]
    texts: dict[int, str] = {}
    for (index, _, start), (_, end, _) in pairwise([*starts, (0, len(lines), 0)]):
        texts[index] = f"{texts.get(index, '')}\n" + "\n".join(lines[start:end])
    bodies = {index: _as_body(text, is_summary=index == SUMMARY) for index, text in texts.items()}
    if has_title or bodies.get(SUMMARY):  # A goal that sets its own opening gets the title alone.
        bodies[SUMMARY] = f"# {title}\n\n{bodies[SUMMARY]}".strip()
    return {index: body for index, body in bodies.items() if body.strip()}


def _matched(headings: Sequence[_Heading], names: dict[int, str]) -> dict[int, _Heading]:
    """Find each section's heading by its words or, if the writer reworded some, by its place."""
    by_name: dict[int, _Heading] = {}
    for heading in headings:
        last = max(by_name, default=SUMMARY)
        by_name |= dict.fromkeys([index for index in _named(heading, names) if index > last][:1], heading)
    main = [each for each in headings if each.level <= 2]
    by_place = dict(zip(names, main, strict=False))
    agrees = by_name.items() <= by_place.items() and (len(main) == len(names) or not by_name)
    return by_place if agrees and len(names) > 1 else by_name


def _named(heading: _Heading, names: dict[int, str]) -> list[int]:
    def bare(words: str) -> str:
        return alphanumeric(words).lstrip("0123456789") or alphanumeric(words)

    return [index for index, name in names.items() if bare(name) == bare(heading.words)]


def _as_body(text: str, *, is_summary: bool) -> str:
    """Make each heading that of a subsection, and close an open fence. A summary needs no heading."""
    if (last := parser().parse(f"{text}\n\nend")[-1]).type == "fence":
        text = f"{text.rstrip()}\n{last.markup}"
    lines = text.strip("\n").split("\n")
    for each in reversed(_headings(lines)):
        is_dropped = is_summary and not "".join(lines[: each.first]).strip()
        lines[each.first : each.end] = [] if is_dropped else [f"{'#' * max(each.level, 3)} {each.words}"]
    return "\n".join(lines).strip("\n")


def _headings(lines: Sequence[str]) -> list[_Heading]:
    return [
        _Heading(int(token.tag[1]), one_line(inline.content), *token.map)
        for token, inline in pairwise(parser().parse("\n".join(lines)))
        if token.type == "heading_open" and token.map and not token.level
    ]


def _unwrapped(text: str) -> str:
    """Remove a fence around all of the text."""
    blocks = parse(text)
    is_fenced = [(block.kind, block.tag) for block in blocks] in ([("code", "markdown")], [("code", "md")])
    return blocks[0].text if is_fenced else text.replace("\r\n", "\n").replace("\r", "\n")
