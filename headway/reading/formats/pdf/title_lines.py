"""Finds the lines that may be headings though LiteParse has left them inside a paragraph or a table."""

import re
from collections.abc import Hashable, Sequence

from headway.reading.formats.pdf.fonts import is_bold, is_italic
from headway.reading.formats.pdf.lines import SENTENCE_END, Line, is_figure

NUMBER = re.compile(r"[^\W\d]+\.? \d+[A-Za-z]?[.:]|\d+\.\d")  # as in "Item 1A." and "Figure 3:"
_WIDEST = 0.7  # a title's share of the width of the lines around it
_APART = 1.5  # of the text's height, from one line to the next


def is_numbered_in_bold(line: Line) -> bool:
    if not all(is_bold(run.font) for run in line.runs):
        return False
    return len(line.cells) < 3 and not is_figure(line.cells[-1].text) and bool(NUMBER.match(line.text))


def other_type(line: Line) -> Hashable:
    """What sets all of a line off from the body, if it is not bold: italics, capitals or both."""
    worded = [run for run in line.runs if any(map(str.isalpha, run.box.text))]
    traits = all(is_italic(run.font) for run in worded), all(run.box.text.isupper() for run in worded)
    if not (worded and any(traits)) or any(is_bold(run.font) for run in worded):
        return None
    return *traits, round(line.box.height)


def titles_among(lines: Sequence[Line]) -> set[Line]:
    """The short lines in another type that follow a gap, and stand above plain text or nothing."""
    widest = max((line.box.right - line.box.left for line in lines), default=0)
    titles = set()
    for at, line in enumerate(lines):
        is_short = len(lines) == 1 or line.box.right - line.box.left < _WIDEST * widest
        if is_short and other_type(line) and len(line.cells) == 1 and not SENTENCE_END.search(line.text):
            is_apart = not at or line.box.middle - lines[at - 1].box.middle > _APART * line.box.height
            below = lines[at + 1 : at + 2]
            if is_apart and all(each.text[:1].isupper() and not other_type(each) for each in below):
                titles.add(line)
    return titles
