"""Puts the words of a page on lines, and splits each line into cells at its wide gaps."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from liteparse.types import AnnotationRect, TextItem

_CURRENCIES = "".join(chr(code) for code in range(0x20C1) if unicodedata.category(chr(code)) == "Sc")
_FIGURE = re.compile(
    rf"[(\[<>≤≥~±+\-−– ]*(?:[A-Z]{{0,2}}[{_CURRENCIES}])?[(+\-−– ]*[.,]?\d[\d.,'’ ]*"
    rf"(?:[%)\]*†‡x {_CURRENCIES}]|\^\S+|\(\w\))*"
)
_NO_VALUE = re.compile(rf"[{_CURRENCIES} ]*(?:[-–—−*]+|\.{(2,)})[ %]*")
UNIT = re.compile(r"\([^()]*[^\W\d_]{2}[^()]* [^()]+\)|\([^\W\d_]{6,}\)")  # such as (in millions)
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?(?:\^\S+|\(\w\)|\*+))*")
_WHOLE_NUMBER = re.compile(r"\W*\d+[.,][\d.,]*\d[%)]*")
LEADER = re.compile(r" ?(?:[.…·] ?){5,}")  # the dots that lead from a label to its figure
SENTENCE_END = re.compile(r"[.?!:。][\"”’)]*(?:\^\S+)?$")  # A footnote's mark may follow it.
_CELL_GAP = 0.55  # of the text's height. A space is about a quarter of it.


@dataclass(frozen=True, slots=True)
class Span:
    """A word, or several. Positions are in points from the page's top left corner."""

    text: str
    left: float
    right: float
    top: float
    height: float

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return self.top + self.height / 2

    def overlap(self, other: "Span") -> float:
        """The width that two spans share. It is negative for a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def joined(self, other: "Span", separator: str = " ") -> "Span":
        text = f"{self.text}{separator}{other.text}"
        return Span(text, min(self.left, other.left), max(self.right, other.right), self.top, self.height)


@dataclass(frozen=True, eq=False)
class Run:
    """A stretch of text on one line, as the library reports it."""

    box: Span
    words: list[Span]
    item: TextItem | None = None  # None if it is not from the page's text, as with OCR

    @property
    def font(self) -> str:
        return (self.item and self.item.font_name) or ""

    @property
    def is_sideways(self) -> bool:
        return bool(self.item and self.item.rotation)


@dataclass(frozen=True, eq=False)
class Line:
    runs: list[Run]

    @cached_property
    def box(self) -> Span:
        widest = max((run.box for run in self.runs), key=lambda box: box.right - box.left)
        right = max(run.box.right for run in self.runs)
        return Span("", self.runs[0].box.left, right, widest.top, widest.height)

    @cached_property
    def cells(self) -> list[Span]:
        cells: list[Span] = []
        for word in (word for run in self.runs for word in run.words if not LEADER.fullmatch(word.text)):
            if cells and (separator := _separator(cells[-1], word)) is not None:
                last = cells.pop()
                # A currency sign stands far to the left of its figure, and says nothing about the column.
                left = word.left if last.text in _CURRENCIES else last.left
                height = max(last.height, word.height)
                cells.append(Span(last.text + separator + word.text, left, word.right, last.top, height))
            else:
                cells.append(word)
        return cells or [self.box]

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)


def is_figure(text: str) -> bool:
    """Whether a cell holds a number, or a dash in place of one."""
    return bool(_FIGURE.fullmatch(text) or _NO_VALUE.fullmatch(text))


def is_year(text: str) -> bool:
    return _YEAR.fullmatch(text) is not None


def is_superscript(before: Span, word: Span) -> bool:
    is_raised = word.top + word.height < before.top + 0.85 * before.height
    return is_raised and word.height < 0.85 * before.height and word.left - before.right < before.height


def is_inside(span: Span, box: AnnotationRect | TextItem) -> bool:
    return box.x - 2 <= span.centre <= box.x + box.width + 2 and box.y <= span.middle <= box.y + box.height


def lines_of(runs: Iterable[Run]) -> list[Line]:
    """The runs on their lines, from the top down."""
    groups: list[list[Run]] = []
    tallest = Span("", 0, 0, -1e9, 0)
    for run in sorted(runs, key=lambda run: run.box.middle):
        box = run.box
        if box.middle - tallest.middle > 0.45 * min(max(tallest.height, box.height), 1.5 * box.height):
            groups.append([])
            tallest = box
        elif box.height > 1.2 * tallest.height:
            tallest = box
        groups[-1].append(run)
    return [Line(sorted(group, key=lambda run: run.box.left)) for group in groups]


def _separator(before: Span, word: Span) -> str | None:
    """What goes between a cell and the next word, or None if that word starts another cell."""
    gap = (word.left - before.right) / max(before.height, word.height, 1)
    if before.text in _CURRENCIES and is_figure(word.text):
        return ""
    if (
        word.text in ("%", ")", ")%", "%)")
        and gap < 2
        and is_figure(before.text)
        and not is_year(before.text)
    ):
        return ""
    if word.text in _CURRENCIES and gap > 0.3:
        return None
    if is_superscript(before, word):
        return "^" if not before.text.endswith("(") and word.text.lstrip("-−+")[:1].isdigit() else " "
    # The spaces of a justified line are wide too.
    if gap > (2 * _CELL_GAP if before.text[-1:].isalpha() and word.text[:1].islower() else _CELL_GAP):
        return None
    if gap > 0.07 and _WHOLE_NUMBER.fullmatch(before.text) and is_figure(word.text):
        return None  # In a crowded table, only a space stands between two figures.
    return (
        " "
        if gap > 0.07 or (before.text[-1:].isalpha() and not word.text.islower() and word.text[0].isalnum())
        else ""
    )
