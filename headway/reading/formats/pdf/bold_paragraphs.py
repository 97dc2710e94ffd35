"""Gives each wholly bold paragraph a block of its own. LiteParse joins some to the text around them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from liteparse.types import AnnotationRect, LayoutBlock, ParsedPage, TextItem

from headway.reading.formats.pdf.fonts import PageFonts, is_bold, is_italic
from headway.reading.formats.pdf.lines import Line, Run, Span, is_inside, lines_of

_NEXT_LINE = 1.45  # of the text's height. Lines that are further apart belong to two paragraphs.
_END_OF_LEAD = re.compile(r"[.:\"”] | [,–—-] |[(]\w[)]")
_LONG_LINE = 80  # characters
_UNDIVIDED = 0.9  # the share of its lines without cells at which a block is no table
_FULL_LINE = 0.85  # of the width of the lines around it


class Style(NamedTuple):
    """The type of a bold paragraph."""

    size: int
    is_italic: bool


@dataclass(frozen=True)
class _Printed:
    line: Line
    indexes: list[int]  # of its items on the page
    starts_bold: bool
    style: Style | None  # None unless all of it is bold


def with_bold_apart(page: ParsedPage, fonts: PageFonts) -> Iterator[tuple[LayoutBlock, Style | None]]:
    """The page's blocks, each with its style if it is a bold paragraph."""
    for (block, lines), (_, later) in pairwise([*_printed_blocks(page, fonts), (LayoutBlock("rule"), [])]):
        if not any(each.style for each in lines):
            yield block, None
            continue
        parts: list[tuple[list[_Printed], Style | None]] = []
        for group, following in pairwise([*_groups(lines), later]):
            is_apart = not (parts and _runs_on(parts[-1][0][-1], group[0])) and not (
                following and _runs_on(group[-1], following[0])
            )
            style = group[0].style if is_apart else None
            if parts and not style and not parts[-1][1]:
                parts[-1][0].extend(group)
            else:
                parts.append((group, style))
        styles = {style for _, style in parts}
        # A title may have its lines far apart.
        is_title = block.kind == "heading" and len(styles) == 1 and not (block.text or "").endswith(".")
        if (len(parts) == 1 and block.kind != "table") or is_title:
            yield block, parts[0][1]
        else:
            yield from ((_part_of(block, group, style), style) for group, style in parts)


def indexes_of(block: LayoutBlock, items: list[TextItem]) -> list[int]:
    """The places of a block's text among `items`. The library gives none for a table."""
    if block.kind != "table" or not block.bbox:
        return block.text_item_indices
    boxes = (Span("", item.x, item.x + item.width, item.y, item.height) for item in items)
    return [index for index, box in enumerate(boxes) if is_inside(box, block.bbox)]


def _printed_blocks(page: ParsedPage, fonts: PageFonts) -> list[tuple[LayoutBlock, list[_Printed]]]:
    """The blocks with their lines. A bold paragraph whose last line is in the next block gets it back."""
    blocks: list[tuple[LayoutBlock, list[_Printed]]] = []
    for block in page.blocks or ():
        lines = _printed(block, page.text_items, fonts)
        above = blocks[-1][1] if blocks else []
        wraps = above and above[-1].style and _is_long(above[-1].line)
        if wraps and lines and _is_one_group(above[-1], lines[0]):
            lines = [*blocks.pop()[1], *lines]
            block = _part_of(block, lines, None)
        blocks.append((block, lines))
    return blocks


def _is_long(line: Line) -> bool:
    return sum(len(run.box.text) for run in line.runs) > _LONG_LINE


def _printed(block: LayoutBlock, items: list[TextItem], fonts: PageFonts) -> list[_Printed]:
    if block.kind not in ("paragraph", "heading", "table"):
        return []
    runs = {
        Run(Span(item.text, item.x, item.x + item.width, item.y, item.height), [], item): index
        for index in indexes_of(block, items)
        if (item := items[index]).text.strip()
    }
    lines = lines_of(runs)
    if block.kind == "table" and not _is_prose(lines):
        return []
    printed = []
    for line in lines:
        indexes = [runs[run] for run in line.runs]
        printed.append(_Printed(line, indexes, is_bold(line.runs[0].font), style_of_line(line, fonts)))
    return printed


def _is_prose(lines: list[Line]) -> bool:
    """The library takes some paragraphs for tables. Their lines have no gap, except after a bullet."""
    whole = [
        line
        for line in lines
        if all(a.box.overlap(b.box) > -a.box.height for a, b in pairwise(line.runs) if len(a.box.text) > 1)
    ]
    return len(whole) > _UNDIVIDED * len(lines) and any(map(_is_long, whole))


def style_of_line(line: Line, fonts: PageFonts) -> Style | None:
    """None unless all of the line is bold."""
    items = [run.item for run in line.runs if run.item]
    worded = [item for item in items if any(map(str.isalpha, item.text))]
    if not worded or not all(is_bold(item.font_name or "") and not item.rotation for item in worded):
        return None
    if any(b.x - a.x - a.width > 3 * a.height for a, b in pairwise(items[1:])):
        return None  # These are the cells of a row. Only a heading's number stands apart from it.
    words = [word for word in worded[-1].words if any(map(str.isalpha, word.text))]
    if _is_title(worded[-1].text):
        words = []  # To look up a font, the page has to be parsed a second time.
    for word in words[len(words) // 2 :][:1] + words[-1:]:
        font = fonts.of(Span("", word.x, word.x + word.width, word.y, word.height))
        if font and not is_bold(font):
            return None
    return Style(round(line.box.height), is_italic(worded[0].font_name or ""))


def _is_title(text: str) -> bool:
    """Whether a run that starts in bold is too plain to be a bold lead with other text after it."""
    lower_case = [word for word in text.split() if len(word) > 3 and word.islower()]
    return len(lower_case) < 2 and text.lower() != text and not _END_OF_LEAD.search(text)


def _groups(lines: list[_Printed]) -> list[list[_Printed]]:
    """The lines in groups of one style, which also end at a gap."""
    groups = [lines[:1]]
    for above, line in pairwise(lines):
        if _is_one_group(above, line):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _is_one_group(above: _Printed, below: _Printed) -> bool:
    return above.style == below.style and _is_next_line(above.line.box, below.line.box)


def _is_next_line(above: Span, below: Span) -> bool:
    return 0 < below.middle - above.middle < _NEXT_LINE * above.height and above.overlap(below) > 0


def _runs_on(above: _Printed, below: _Printed) -> bool:
    """Whether bold and plain text are of one paragraph, as when a bold lead ends in the next line."""
    first, second = above.line.box, below.line.box
    is_full = first.right - first.left > _FULL_LINE * (second.right - second.left)
    if above.line.runs[-1].box.text.rstrip().endswith(".") and not (above.style and below.starts_bold):
        return False
    return not (above.style and below.style) and _is_next_line(first, second) and is_full


def _part_of(block: LayoutBlock, lines: list[_Printed], style: Style | None) -> LayoutBlock:
    boxes = [each.line.box for each in lines]
    left, right = min(box.left for box in boxes), max(box.right for box in boxes)
    bbox = AnnotationRect(left, boxes[0].top, right - left, boxes[-1].top + boxes[-1].height - boxes[0].top)
    indexes = [index for each in lines for index in each.indexes]
    if style and block.kind == "heading":
        return LayoutBlock("heading", level=block.level, bbox=bbox, text_item_indices=indexes)
    return LayoutBlock("paragraph", bbox=bbox, text_item_indices=indexes)
