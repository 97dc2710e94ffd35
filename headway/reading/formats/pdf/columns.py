"""Finds the pages that are set in two columns, and divides each into regions, in reading order.

LiteParse's blocks are unreliable on such a page, above all beside a chart, so only its words are used there.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, pairwise
from statistics import quantiles

from liteparse.types import ParsedPage, TextItem

from headway.reading.formats.pdf.lines import Line, Run, Span, lines_of

_FEWEST_LINES = 8  # of prose in each column, for a page to show its columns by itself
_FEWEST_FITTING = 3  # lines that fill a column of another page
_MOST = 0.7  # the share of its lines of prose that such a page has in the columns
_NARROWEST, _WIDEST = 0.3, 0.48  # a column's share of the page's width
_NEAR_PAGES = 3
_MOST_INNER_ROWS = 5  # between two rows that cross the gutter, for all to be one table
_NEXT_ROW = 1.9  # of the text's height. Rows that are further apart belong to two things.


@dataclass(frozen=True)
class Column:
    left: float
    right: float

    def is_filled_by(self, span: Span) -> bool:
        """Whether text reaches from margin to margin, but for an indent or a ragged edge."""
        slack = 0.12 * (self.right - self.left)
        return -3 < span.left - self.left < slack and -3 < self.right - span.right < slack


Columns = tuple[Column, Column]


@dataclass(frozen=True)
class Region:
    """A part of one column, or a band across both."""

    column: Column
    runs: list[Run]
    is_wide: bool = False


def columns_by_page(pages: Sequence[ParsedPage]) -> dict[int, Columns]:
    """A page with little prose gets the columns of the nearest page whose columns its lines fill."""
    shown = {page.page_num: columns for page in pages if (columns := _columns(page))}
    found = dict(shown)
    for page in pages if shown else ():
        if page.page_num not in shown:
            spans = [Span("", item.x, item.x + item.width, item.y, item.height) for item in _prose(page)]
            near = [number for number in shown if abs(number - page.page_num) <= _NEAR_PAGES]
            for number in sorted(near, key=lambda number: abs(number - page.page_num)):
                filled = sum(column.is_filled_by(span) for span in spans for column in shown[number])
                if filled >= max(_FEWEST_FITTING, len(spans) / 2):
                    found[page.page_num] = shown[number]
                    break
    return found


def _prose(page: ParsedPage) -> list[TextItem]:
    return [item for item in page.text_items if item.width > _NARROWEST * page.width and len(item.text) > 20]


def _columns(page: ParsedPage) -> Columns | None:
    prose = {id(item): item for item in _prose(page) if item.width < _WIDEST * page.width}
    sides = [
        [item for item in prose.values() if (item.x + item.width / 2 > page.width / 2) == is_right]
        for is_right in (False, True)
    ]
    if min(map(len, sides)) < _FEWEST_LINES or len(prose) < _MOST * len(_prose(page)):
        return None
    left, right = (
        Column(
            quantiles((item.x for item in side), n=10, method="inclusive")[0],
            quantiles((item.x + item.width for item in side), n=5, method="inclusive")[-1],
        )
        for side in sides
    )
    left, right = _with_markers(left, page, 0), _with_markers(right, page, left.right + 4)
    is_even = 0.85 < (left.right - left.left) / (right.right - right.left) < 1.18
    # Without a paragraph, the two columns are those of a table.
    has_paragraph = any(
        block.kind == "paragraph"
        and sum(id(page.text_items[at]) in prose for at in block.text_item_indices) > 2
        for block in page.blocks or ()
    )
    return (left, right) if is_even and has_paragraph and left.right + 4 < right.left else None


def _with_markers(column: Column, page: ParsedPage, limit: float) -> Column:
    """The column with the markers of a list, which may hang to the left of all its prose."""
    starts = Counter(round(item.x) for item in page.text_items if max(limit, column.left - 30) < item.x)
    margin = min((x for x, count in starts.items() if count >= _FEWEST_LINES / 2), default=column.left)
    return Column(margin, column.right) if margin < column.left - 2 else column


def regions(runs: Sequence[Run], columns: Columns) -> Iterator[Region]:
    """From the top down: each band across the page, and between those the left column and then the right."""
    left, right = columns
    middle = (left.right + right.left) / 2
    rows = lines_of(runs)
    overfull = _overfull(rows, columns)
    rows = [_parted(row, columns) if row in overfull else row for row in rows]
    for is_wide, band in groupby(zip(rows, _wide_rows(rows, columns), strict=True), key=lambda pair: pair[1]):
        own = [run for row, _ in band for run in row.runs]
        if is_wide:
            yield Region(Column(left.left, right.right), own, is_wide=True)
        else:
            yield Region(left, [run for run in own if run.box.centre < middle])
            yield Region(right, [run for run in own if run.box.centre >= middle])


def _overfull(rows: list[Line], columns: Columns) -> set[Line]:
    """The rows that cross the gutter in the midst of the columns' prose, as a line that is too long does."""
    prose = [row.box.middle for row in rows if _has_prose(row, columns)]
    found = set()
    for row in rows:
        if any(_crosses(span, columns) for span in _stretches(row)):
            steps = [(middle - row.box.middle) / max(row.box.height, 1) for middle in prose]
            sides = {step > 0 for step in steps if 0.3 < abs(step) < 1.5}
            if len(sides) + any(abs(run.box.left - columns[1].left) < 1 for run in row.runs) > 1:
                found.add(row)
    return found


def _parted(row: Line, columns: Columns) -> Line:
    """The row with nothing in the gutter. A word belongs to the column in which it starts."""
    left, right = columns
    runs = []
    for run in row.runs:
        for is_left, group in groupby(run.words, key=lambda word: word.left < right.left - 1):
            words = list(group)
            box = reduce(Span.joined, words) if len(words) < len(run.words) else run.box
            if is_left:
                box = replace(box, left=min(box.left, left.right), right=min(box.right, left.right))
            runs.append(Run(box, words, run.item))
    return Line(runs)


def _has_prose(row: Line, columns: Columns) -> bool:
    return any(column.is_filled_by(span) for span in _stretches(row) for column in columns)


def _wide_rows(rows: list[Line], columns: Columns) -> list[bool]:
    """The rows that cross the gutter, and the rest of their table or caption."""
    stretches = [_stretches(row) for row in rows]
    wide = [any(_crosses(span, columns) for span in own) for own in stretches]
    is_prose = [_has_prose(row, columns) for row in rows]
    crossing = list(wide)
    for at, (above, row) in enumerate(pairwise(rows), 1):
        is_next = row.box.middle - above.box.middle < 1.3 * above.box.height
        if crossing[at - 1] and is_next and len(stretches[at - 1]) == len(stretches[at]) == 1:
            wide[at] = True
    for is_taken, group in groupby(range(len(rows)), key=lambda at: wide[at] or is_prose[at]):
        places = list(group)
        if is_taken or not any(wide[at] for at in (places[0] - 1, places[-1] + 1) if 0 <= at < len(rows)):
            continue
        for cluster in _clusters(rows, places):
            first, last = cluster[0], cluster[-1]
            crossed_ends = sum(
                0 <= other < len(rows) and crossing[other] and _are_near(rows[at], rows[other])
                for at, other in ((first, first - 1), (last, last + 1))
            )
            level = sum(_is_level(rows[at], columns) for at in cluster)
            is_table = level >= max(1 if crossed_ends else 3, 0.6 * len(cluster))
            if is_table or (crossed_ends == 2 and len(cluster) <= _MOST_INNER_ROWS):
                wide[first : last + 1] = [True] * len(cluster)
    return wide


def _stretches(row: Line) -> list[Span]:
    """A row's text, divided where the gap is wider than a space can be."""
    spans: list[Span] = []
    for box in (run.box for run in row.runs):
        if spans and box.left - spans[-1].right < 0.7 * min(box.height, spans[-1].height):
            spans[-1] = spans[-1].joined(box)
        else:
            spans.append(box)
    return spans


def _crosses(span: Span, columns: Columns) -> bool:
    """A line that is too long for the left column may end in the gutter, and does not cross it."""
    left, right = columns
    is_over = span.left < (left.right + right.left) / 2 < span.right
    return is_over and (span.right > right.left or span.left > (left.left + left.right) / 2)


def _are_near(one: Line, other: Line) -> bool:
    return abs(one.box.middle - other.box.middle) < _NEXT_ROW * max(one.box.height, other.box.height)


def _clusters(rows: list[Line], places: list[int]) -> list[list[int]]:
    clusters = [places[:1]]
    for above, at in pairwise(places):
        if _are_near(rows[above], rows[at]):
            clusters[-1].append(at)
        else:
            clusters.append([at])
    return clusters


def _is_level(row: Line, columns: Columns) -> bool:
    """Whether a row goes on at the other side of the gutter, on the same line and in the same size."""
    return any(
        a.box.centre < columns[1].left < b.box.centre
        and abs(a.box.middle - b.box.middle) < 1
        and abs(a.box.height - b.box.height) < 1
        for a, b in pairwise(row.runs)
    )
