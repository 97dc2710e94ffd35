"""Turns the pages that are set in two columns into headings, paragraphs and tables, in reading order."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from liteparse.types import ParsedPage, TextItem

from headway.reading.blocks import pieces
from headway.reading.formats.pdf.bold_paragraphs import Style, style_of_line
from headway.reading.formats.pdf.column_headings import heading_level
from headway.reading.formats.pdf.column_paragraphs import CAPTION, Paragraph, paragraphs_of
from headway.reading.formats.pdf.column_tables import tables_in
from headway.reading.formats.pdf.columns import Column, Region, columns_by_page, regions
from headway.reading.formats.pdf.figure_tables import Grid
from headway.reading.formats.pdf.fonts import PageFonts
from headway.reading.formats.pdf.lines import Line, Run, lines_of
from headway.reading.formats.pdf.page import Element, PageTable, Text, run_of

_EDGE = 0.13  # the share of a page's height in which a running header or footer stands
_FEWEST_RUNNING_PAGES = 3
_FEWEST_PROSE_LINES = 3
_LONGEST_CAPTION = 200  # How much of a caption a table's rows get. All of it is in the text.
_PAGE_NUMBER = re.compile(r"^\d{1,4}(?: |$)| \d{1,4}$")
_HYPHEN_AT_FIGURE = re.compile(r"(?<=\d)-\n|(?<=\w)-\n(?=\d)")  # as in "15-minute", which no line break made
_WORD = re.compile(r"[^\W\d_]{2}")


class ColumnPages:
    """Those of some pages that are set in two columns. They are compared to find what is usual in them."""

    def __init__(self, pages: Sequence[ParsedPage]) -> None:
        self._columns = columns_by_page(pages)
        own = [page for page in pages if page.page_num in self._columns]
        heights: Counter[float] = Counter()
        for item in (item for page in own for item in page.text_items):
            heights[round(item.height, 1)] += len(item.text)
        self._body = max(heights, key=heights.__getitem__, default=0)
        self._runs = {
            page.page_num: [_on_its_line(item, self._body) for item in page.text_items if item.text.strip()]
            for page in own
        }
        self._edges = {page.page_num: _edge_lines(self._runs[page.page_num], page.height) for page in own}
        self._repeats = Counter(_unnumbered(line) for lines in self._edges.values() for line in lines)

    def __contains__(self, number: int) -> bool:
        return number in self._columns

    def elements(self, page: ParsedPage, fonts: PageFonts) -> list[Element]:
        runs = self._runs[page.page_num]
        running = [
            line
            for line in self._edges[page.page_num]
            if self._repeats[text := _unnumbered(line)] >= _FEWEST_RUNNING_PAGES or not text
        ]
        apart = {run for line in running for run in line.runs}
        upright = [run for run in runs if not run.is_sideways and run not in apart]
        reader = _PageReader(page, runs, fonts, self._body)
        elements = [
            each for region in regions(upright, self._columns[page.page_num]) for each in reader.read(region)
        ]
        elements += _as_lines([run.box.text for run in reader.sideways])
        _give_captions(elements)
        return [*elements, *(Text(text, is_running=True) for text in map(_unnumbered, running) if text)]


def _on_its_line(item: TextItem, body: float) -> Run:
    """A run with the height of its words. A mathematical sign has a box that reaches into the next line."""
    run = run_of(item)
    worded = sorted((word for word in item.words if _WORD.search(word.text)), key=lambda word: word.height)
    if item.rotation or (not worded and item.height < 1.3 * body):
        return run
    top, height = (worded[len(worded) // 2].y, worded[len(worded) // 2].height) if worded else (item.y, body)
    words = [
        replace(word, top=top, height=height) if word.height > 1.3 * height else word for word in run.words
    ]
    return Run(replace(run.box, top=top, height=height), words, item)


def _edge_lines(runs: list[Run], height: float) -> list[Line]:
    """The first and last lines, as far as they are near the page's edge and a gap sets them apart."""
    lines = lines_of(run for run in runs if not run.is_sideways)
    found = []
    for own in (lines[:3], lines[:-4:-1]):
        for count, (line, inner) in enumerate(pairwise(own), 1):
            is_apart = abs(line.box.middle - inner.box.middle) > 1.5 * line.box.height
            if is_apart and not _EDGE < line.box.middle / height < 1 - _EDGE:
                found += own[:count]
    return list(dict.fromkeys(found))


def _unnumbered(line: Line) -> str:
    return _PAGE_NUMBER.sub("", line.text, count=1)


def _give_captions(elements: list[Element]) -> None:
    """Give each table the caption that is next to it, and mark where a figure with its caption begins."""
    for at, caption in enumerate(elements):
        if isinstance(caption, Text) and CAPTION.match(caption.text) and not caption.keeps_lines:
            above = list(takewhile(_is_free, reversed(elements[:at])))
            figure = above or list(takewhile(_is_free, elements[at + 1 :]))
            caption.is_figure = True
            for part in figure:
                if isinstance(part, Text):
                    part.is_figure = True
                else:
                    part.caption = [next(pieces(caption.text, _LONGEST_CAPTION))]


def _is_free(element: Element) -> bool:
    """Whether this may be a part of a figure, and has no caption yet."""
    return element.keeps_lines and not element.is_figure if isinstance(element, Text) else not element.caption


class _PageReader:
    def __init__(self, page: ParsedPage, runs: list[Run], fonts: PageFonts, body: float) -> None:
        self.page, self.fonts = page, fonts
        self.body = body  # the height of most text
        self.sideways = [run for run in runs if run.is_sideways]  # until a figure takes them
        heights = (run.box.height for run in runs if not run.is_sideways and len(run.box.text) > 3)
        self.tallest = max(heights, default=0)

    def read(self, region: Region) -> Iterator[Element]:
        lines = [line for line in lines_of(region.runs) if line.text]  # A row of dots has none.
        styles = {line: style_of_line(line, self.fonts) for line in lines}
        paragraphs = paragraphs_of(lines, region.column, styles)
        texts: list[Text | None] = []
        for at, paragraph in reversed(list(enumerate(paragraphs))):
            text = self._text(paragraph, styles[paragraph.lines[0]], region, texts)
            is_label = text and not (text.level or text.is_aside or paragraph.is_prose or paragraph.has_ended)
            is_among_cells = any(other.has_cells for other in paragraphs[max(at - 1, 0) : at + 2])
            texts.insert(0, None if is_label and is_among_cells else text)
        for is_loose, group in groupby(zip(paragraphs, texts, strict=True), key=lambda pair: pair[1] is None):
            if is_loose:
                loose = [line for paragraph, _ in group for line in paragraph.lines]
                yield from self._loose(loose, region.column)
            else:
                yield from (text for _, text in group if text)

    def _text(
        self, paragraph: Paragraph, style: Style | None, region: Region, below: list[Text | None]
    ) -> Text | None:
        """None for loose lines, such as the rows of a table, code, or the labels of a chart."""
        printed = [line.text for line in paragraph.lines]
        text = Text(
            _HYPHEN_AT_FIGURE.sub("-", "\n".join(printed)).replace("\n", " "),
            lines=printed,
            size=round(paragraph.height),
        )
        size = paragraph.height / self.body
        if CAPTION.match(text.text) and not paragraph.has_cells:
            return replace(text, is_aside=True)
        level = heading_level(paragraph, style, size, heads_text=not below or bool(below[0]))
        if self.page.page_num == 1 and region.is_wide:  # Here the names of authors look like headings.
            is_title = paragraph.height > max(0.95 * self.tallest, 1.15 * self.body)
            heads_prose = below and below[0] and len(below[0].lines) > _FEWEST_PROSE_LINES
            level = 1 if is_title else level if heads_prose else 0
        if level:
            return replace(text, level=level, style=style, is_ranked=True)
        is_body = 0.93 < size < 1.12
        if paragraph.is_prose or (is_body and paragraph.is_at_margin and not paragraph.has_cells):
            text.style = style if paragraph.is_prose else None
            text.is_aside = region.is_wide and paragraph.is_prose
            text.starts_flush, text.ends_full = paragraph.starts_flush, paragraph.ends_full
            return text
        return None

    def _loose(self, lines: list[Line], column: Column) -> Iterator[Element]:
        top, bottom = lines[0].box.top - 3 * self.body, lines[-1].box.top + 3 * self.body
        beside = [
            run
            for run in self.sideways
            if top < run.box.middle < bottom
            and column.left - self.body < run.box.centre < column.right + self.body
        ]
        self.sideways = [run for run in self.sideways if run not in beside]
        grids = tables_in(lines, self.page)
        owners: dict[Run, Grid] = {run: grid for grid in grids for line in grid.lines for run in line.runs}
        rest: list[str] = []
        written: set[int] = set()
        for line in lines:
            if free := [run for run in line.runs if run not in owners]:
                rest.append(Line(free).text)
            for grid in (owners[run] for run in line.runs if run in owners):
                if id(grid) not in written:
                    written.add(id(grid))
                    yield from _as_lines(rest)
                    yield PageTable(grid, [])
                    rest = []
        yield from _as_lines([*rest, *(run.box.text for run in beside)])


def _as_lines(lines: list[str]) -> Iterator[Text]:
    if lines:
        yield Text("\n".join(lines), keeps_lines=True, lines=lines, is_aside=True)
