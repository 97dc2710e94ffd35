"""Adds pages to an outline, carrying a table's column headings and unit over to its continuation."""

from collections import Counter
from collections.abc import Hashable, Sequence

from headway.reading.blocks import LONGEST_HEADING, Outline, tidy
from headway.reading.formats.html_tables import told_apart
from headway.reading.formats.pdf.hyphens import Hyphens
from headway.reading.formats.pdf.lines import LEADER, UNIT, is_figure, is_year
from headway.reading.formats.pdf.page import BOLD_LEVEL, Element, PageTable, Text

_SHORT_TEXT = 200  # characters between two tables, beyond which the second does not continue the first
_FEWEST_RUNNING_PAGES = 4  # A line at the top of this many pages is not the title of a table.
_SHORT_CAPTION = 40  # A longer one introduces a table of its own.


class PageWriter:
    def __init__(self, outline: Outline, hyphens: Hyphens) -> None:
        self._outline = outline
        self._hyphens = hyphens
        self._running: Counter[str] = Counter()
        self._headings: dict[int, tuple[str, int]] = {}  # by rank: its text and page
        self._series: list[Hashable] = []  # of the open subheadings, from the outermost
        self._header: list[str] = []
        self._caption: list[str] = []
        self._since_table = 0  # characters

    def write(self, number: int, elements: Sequence[Element], label: str = "") -> None:
        self._outline.page(number)
        self._outline.label(label)
        for element, following in zip(elements, [*elements[1:], None], strict=False):
            if isinstance(element, PageTable):
                self._table(element, number)
            elif not self._is_repeated(element):
                text = _cleaned(self._hyphens.restored(number, element.text))
                self._since_table += len(text)
                if element.series:
                    self._subheading(element.series, text)
                elif element.level and (element.is_ranked or self._is_heading(text, following)):
                    self._heading(element.level, text, number, element.is_ranked)
                elif element.keeps_lines:
                    self._outline.lines(text)
                else:
                    self._outline.paragraph(text)
                if (
                    isinstance(following, Text)
                    and following.is_figure != element.is_figure
                    and not element.level
                ):
                    self._outline.page(number)  # A figure and the prose around it share no passage.

    def _is_heading(self, text: str, following: Element | None) -> bool:
        """The library also takes units, footers and the first lines of paragraphs for headings."""
        if following is None:
            return not text[-1:].isdigit()
        goes_on = text.endswith(("-", ",")) or (isinstance(following, Text) and following.text[:1].islower())
        return not (goes_on and len(text.split()) > 5) and not UNIT.fullmatch(text)

    def _heading(self, level: int, text: str, page: int, is_ranked: bool) -> None:
        # The library's ranks are unreliable from page to page, so an old heading is not the parent of a new
        # one, unless their numbers say so, as in 3 and 3.1.
        stale = [
            rank
            for rank, (above, at) in self._headings.items()
            if not is_ranked
            and page - at > 1
            and not text.startswith(f"{above.partition(' ')[0].rstrip('.')}.")
        ]
        self._headings = {rank: held for rank, held in self._headings.items() if rank not in stale}
        self._headings[level] = text, page
        if len(text) <= LONGEST_HEADING:
            self._series = []
        self._outline.heading(level, text, closes=stale)

    def _subheading(self, series: Hashable, text: str) -> None:
        """It follows the open subheading of its series. If there is none, it goes under all that are open."""
        depth = self._series.index(series) if series in self._series else len(self._series)
        self._series[depth:] = [series]
        self._outline.heading_of_any_length(BOLD_LEVEL + 1 + depth, text)

    def _is_repeated(self, element: Text) -> bool:
        """Whether this is a page number, or a running header or footer that was given before."""
        if not element.is_running:
            return False
        is_new = element.text not in self._running and not element.text.isdigit()
        self._running[element.text] += 1
        return not is_new

    def _table(self, table: PageTable, page: int) -> None:
        header, *rows = (
            [tidy(_cleaned(cell)) for cell in row] for row in [table.grid.header, *table.grid.rows]
        )
        width = max(map(len, [header, *rows]))
        rows = [row + [""] * (width - len(row)) for row in rows]
        caption = [
            _cleaned(self._hyphens.restored(page, text))
            for text in [*table.caption, table.grid.note]
            if text and (self._running[text] < _FEWEST_RUNNING_PAGES or UNIT.search(text))
        ]
        if len(rows) > 1 and UNIT.fullmatch(rows[0][0]) and not any(rows[0][1:]):
            caption.append(rows.pop(0)[0])
        follows = self._since_table < _SHORT_TEXT and len(self._header) == width
        has_figures = any(is_figure(cell) and not is_year(cell) for cell in rows[0][1:])
        if not any(header):
            if follows and (has_figures or not caption):
                header = self._header
            elif len(rows) > 1 and not has_figures:
                header = rows.pop(0)
        if follows and header == self._header and len(" ".join(caption)) < _SHORT_CAPTION:
            caption = list(dict.fromkeys([*self._caption, *caption]))
        else:
            if self._since_table < _SHORT_TEXT and not UNIT.search(" ".join([*caption, *header])):
                caption += UNIT.findall(" ".join([*self._caption, *self._header[:1]]))[-1:]
            self._header, self._caption = header, caption
        self._since_table = 0
        self._outline.table(told_apart(header + [""] * (width - len(header))), rows, lead_in=caption)


def _cleaned(text: str) -> str:
    # A font may map its hyphen to the soft hyphen. A PDF holds only what is drawn, so that one is visible.
    return LEADER.sub(" ", text).replace("\xad", "-")
