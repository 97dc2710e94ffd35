"""Groups the lines of one column into paragraphs, by their spacing, type, indents and lengths."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from headway.reading.formats.pdf.columns import Column
from headway.reading.formats.pdf.lines import SENTENCE_END, Line

CAPTION = re.compile(r"[^\W\da-z][^\W\d]+\.? ?(?:[A-Z]\.?)?\d+(?:\.\d+)?[a-z]?(?::|\.(?!\d))")  # Figure 3:
_MARKER = re.compile(r"\W|\S{1,5}[.)\]]|[\d.]+|[A-Z]")  # of a list's item or a section, which may stand apart
_WIDEST_SPACE = 1.5  # of the text's height, in a justified line


@dataclass
class Paragraph:
    lines: list[Line]
    column: Column
    is_apart: bool  # A gap or the top of the column is above it.

    @property
    def height(self) -> float:
        return median(line.box.height for line in self.lines)

    @property
    def has_cells(self) -> bool:
        return all(map(_has_cells, self.lines))

    @property
    def is_prose(self) -> bool:
        """Whether its lines wrap, or it is one line that nearly fills the column."""
        width = max(line.box.right - line.box.left for line in self.lines)
        return not self.has_cells and width > 0.7 * (self.column.right - self.column.left)

    @property
    def is_at_margin(self) -> bool:
        return -self.height < self.lines[0].box.left - self.column.left < 2 * self.height

    @property
    def is_centred(self) -> bool:
        return abs(self.lines[0].box.centre - (self.column.left + self.column.right) / 2) < self.height

    @property
    def starts_flush(self) -> bool:
        margin = self.lines[1].box.left if len(self.lines) > 1 else self.column.left
        return abs(self.lines[0].box.left - margin) < 0.3 * self.height

    @property
    def has_ended(self) -> bool:
        return SENTENCE_END.search(self.lines[-1].text) is not None

    @property
    def ends_full(self) -> bool:
        return self.column.right - self.lines[-1].box.right < self.height


def paragraphs_of(lines: list[Line], column: Column, styles: Mapping[Line, Hashable]) -> list[Paragraph]:
    """A line that does not wrap is a paragraph of its own. `styles` has the type of each wholly bold line."""
    steps = [_step(a, b) for a, b in pairwise(lines) if column.is_filled_by(a.box) and not _has_cells(a)]
    spacing = min(median(steps), 2.2) if len(steps) > 2 else 1.1
    paragraphs = [Paragraph(lines[:1], column, is_apart=True)] if lines else []
    for above, line in pairwise(lines):
        is_apart = _step(above, line) > spacing + 0.2
        is_next = _step(above, line) < spacing + 0.45
        if is_next and _goes_on(paragraphs[-1], line, styles[above], styles[line], is_apart):
            paragraphs[-1].lines.append(line)
        else:
            paragraphs.append(Paragraph([line], column, is_apart))
    return paragraphs


def _step(above: Line, below: Line) -> float:
    """From one line to the next, in heights of the text."""
    return (below.box.middle - above.box.middle) / max(above.box.height, below.box.height, 1)


def _has_cells(line: Line) -> bool:
    cells = line.cells[1:] if _MARKER.fullmatch(line.cells[0].text) else line.cells
    gaps = [(b.left - a.right) / max(line.box.height, 1) for a, b in pairwise(cells)]
    is_worded = 2 * sum(map(str.isalpha, line.text)) > len(line.text)
    return any(gap > _WIDEST_SPACE for gap in gaps) or (len(gaps) > 1 and not is_worded)


def _goes_on(
    paragraph: Paragraph, line: Line, style_above: Hashable, style: Hashable, is_apart: bool
) -> bool:
    above, column = paragraph.lines[-1], paragraph.column
    height, width = max(above.box.height, line.box.height), column.right - column.left
    has_ended = paragraph.has_ended
    is_mid_sentence = not has_ended and (line.text[:1].islower() or above.text.endswith("-"))
    indent = (line.box.left - above.box.left) / max(height, 1)
    is_full = column.right - above.box.right < height and above.box.right - above.box.left > 0.7 * width
    are_alike = min(above.box.height, line.box.height) > 0.8 * height
    if is_full and is_mid_sentence and are_alike and abs(indent) < 3:
        # The spaces of a justified line can be as wide as the gaps between cells.
        if _has_cells(above):
            return len(paragraph.lines) > 1 and not _has_cells(line)
        return not _has_cells(line) or abs(indent) < 0.3
    are_centred = all(abs(box.centre - column.left - width / 2) < 2 for box in (above.box, line.box))
    is_broken = abs(indent) > 0.3 and above.box.right - above.box.left > width / 2
    is_title = style and not is_full and not line.text[0].isdigit() and not above.text[0].isdigit()
    if are_centred and (is_broken or is_title) and not has_ended:
        return style == style_above and abs(above.box.height - line.box.height) < 0.08 * height
    if is_full and style and style == style_above and above.text[0].isdigit() and line.text[0].isalpha():
        return not _has_cells(line)  # the second line of a justified heading
    if is_apart or _has_cells(above) or _has_cells(line):
        return False
    if abs(above.box.height - line.box.height) > (0.2 if is_full and not has_ended else 0.08) * height:
        return False
    if is_full and CAPTION.match(paragraph.lines[0].text):
        return True
    if style and style_above:
        is_numbered = line.text[:1].isdigit() and _MARKER.fullmatch(line.text.partition(" ")[0])
        return style == style_above and not is_numbered and above.box.right - above.box.left > width / 2
    if (style and has_ended) or (style_above and (has_ended or not is_full)):
        return False
    # The next word would have fitted on a paragraph's last line. An indented block has a margin of its own.
    first_word = (line.box.right - line.box.left) * (line.text + " ").index(" ") / len(line.text)
    edge = column.right - (max(min(above.box.left, line.box.left) - column.left, 0) if not has_ended else 0)
    if edge - above.box.right > first_word + height or above.box.right - above.box.left < width / 2:
        return False
    is_hanging = len(paragraph.lines) == 1 and indent > 0.3
    if is_hanging and _MARKER.fullmatch(above.text.partition(" ")[0]):
        return True
    is_indented = abs(indent) > 0.3 and (len(paragraph.lines) > 1 or is_hanging)
    return not (is_indented and (has_ended or (indent < 0 and not is_hanging)))
