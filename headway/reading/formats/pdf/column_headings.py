"""Decides which paragraphs of a column are headings, from their number, type and place."""

import re

from headway.reading.formats.pdf.bold_paragraphs import Style
from headway.reading.formats.pdf.column_paragraphs import Paragraph
from headway.reading.formats.pdf.fonts import is_italic
from headway.reading.formats.pdf.page import BOLD_LEVEL

_MOST_LINES = 3
_LARGE = 1.12  # times the body's size
_WORD = re.compile(r"[^\W\d_]{2}")
_NUMBER = re.compile(r"(?:(\d\d?(?:\.\d\d?)*|[A-Z](?:\.\d\d?)+)\.?|(?:[IVX]+|[A-Z])\.) +(?=\w)")


def heading_level(paragraph: Paragraph, style: Style | None, size: float, *, heads_text: bool) -> int:
    """A heading's level, or 0. It is short, differs from the body in type, and is at the margin or centred.

    `size` is in heights of the body's type. `heads_text` is false above loose lines, as in a chart.
    """
    text = " ".join(line.text for line in paragraph.lines)
    number = _NUMBER.match(text)
    name = text[number.end() :] if number else text
    if (
        len(paragraph.lines) > _MOST_LINES
        or size < 0.8
        or not (paragraph.is_at_margin or paragraph.is_centred)
        or not (name[:1].isalnum() and _WORD.search(name))
        or text.endswith((".", ",", ";", ":"))
        or paragraph.has_cells
    ):
        return 0
    is_bold, is_large = bool(style) and size > 0.9, size > _LARGE
    in_italics = all(is_italic(line.runs[-1].font) for line in paragraph.lines)
    is_in_capitals = name.isupper() and paragraph.is_apart
    if number and (
        is_bold or is_in_capitals or (paragraph.is_apart and heads_text and (is_large or in_italics))
    ):
        if number[1]:
            return number[1].count(".") + 1
        return 1 if paragraph.is_centred or name.isupper() or is_large else 2
    if text[0].islower():
        return 0
    if is_bold and is_large and paragraph.is_at_margin:
        return 1
    is_centred_capitals = is_in_capitals and paragraph.is_centred and name.replace(" ", "").isalpha()
    if heads_text and (is_centred_capitals or (is_large and (is_bold or paragraph.is_apart))):
        return 1
    return BOLD_LEVEL if heads_text and is_bold and len(paragraph.lines) < _MOST_LINES else 0
