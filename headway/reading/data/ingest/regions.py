"""Splits a sheet into its tables, where empty rows or columns stand between them.

One table may have stray empty rows and columns too, so a split also needs a sign that a new table starts.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, groupby, islice, pairwise, zip_longest
from typing import Literal, NamedTuple

from headway.reading.data.ingest.cells import form_of, is_value, is_year
from headway.reading.data.ingest.header import described_rows
from headway.reading.data.ingest.layout import Layout, is_footnote, layout_of
from headway.reading.data.ingest.rows import (
    column_kinds,
    count,
    in_typed_columns,
    is_lone_text,
    is_words,
    line_of,
)
from headway.reading.table import Row

_SAMPLE_ROWS = 30
Verdict = Literal["yes", "perhaps", ""]


class Region(NamedTuple):
    rows: list[Row]
    top: int = 0  # the index in the sheet of its first row
    left: int = 0
    in_doubt: bool = False  # it may be a part of the region before it


def regions(rows: list[Row]) -> list[Region]:
    return [
        piece
        for strip in _side_by_side(Region(rows))
        for part in _stacked(strip)
        for piece in ([part] if len(part.rows) == len(strip.rows) else _side_by_side(part))
    ]


def watched_for_headers(
    records: Iterator[Row], head: list[Row], layout: Layout, found: list[Row]
) -> Iterator[Row]:
    """Passes on the records of a long file, and adds to `found` each row that may head another table."""
    yield from islice(records, layout.start)
    kinds = column_kinds(head[layout.start : layout.start + _SAMPLE_ROWS], layout.positions[-1] + 1)
    after_gap = False
    for row in records:
        if not any(row):
            after_gap = True
        elif after_gap and not is_lone_text(row):
            after_gap = False
            if is_words(row) and _are_names([cell for cell, _ in in_typed_columns(row, kinds)]):
                found.append(row)
        yield row


def _side_by_side(region: Region) -> list[Region]:
    used = sorted({x for row in region.rows for x, cell in enumerate(row) if cell})
    starts = [x for before, x in pairwise(used) if x > before + 1]
    parts, left, in_doubt = [], 0, region.in_doubt
    for start, end in pairwise([*starts, used[-1] + 1] if used else []):
        first, second = ([row[a:b] for row in region.rows] for a, b in ((left, start), (start, end)))
        if verdict := _are_apart(first, second):
            parts.append(Region(first, region.top, region.left + left, in_doubt))
            left, in_doubt = start, verdict == "perhaps"
    if not parts:
        return [region]
    return [*parts, Region([row[left:] for row in region.rows], region.top, region.left + left, in_doubt)]


def _are_apart(left: list[Row], right: list[Row]) -> Verdict:
    if not any(any(one) and any(other) for one, other in zip(left, right, strict=True)):
        return "yes"
    first, second = _Side.of(left), _Side.of(right)
    if first is None or second is None:
        return ""
    if second.end > first.end + 1 or (first.has_labels and second.has_labels and first.end != second.end):
        return "yes"
    if first.header == second.header and first.has_labels:
        return "yes"
    return "perhaps" if first.is_list and second.is_list else ""


class _Side(NamedTuple):
    """What the columns on one side of a gap have in common with a whole table."""

    header: Row
    end: int  # the index of its last row
    has_labels: bool  # some column of names, dates or years is filled in all its rows
    is_list: bool  # its first column labels each row differently, and the others hold figures

    @classmethod
    def of(cls, rows: list[Row]) -> "_Side | None":
        full = [y for y, row in enumerate(rows) if len(set(row) - {""}) > 1]
        if len(full) < 2 or not is_words(rows[full[0]]):
            return None
        data = [rows[y] for y in full[1:]]
        is_solid = 5 * len(full) >= 3 * (full[-1] - full[0] + 1)
        columns = [column for column in zip_longest(*data[:_SAMPLE_ROWS], fillvalue="") if any(column)]
        labels = [
            all(form_of(cell).kind in ("text", "date") or is_year(cell) for cell in column)
            for column in columns
        ]
        is_list = labels[0] and not any(labels[1:]) and len(set(columns[0])) == len(columns[0])
        return cls(
            list(filter(None, rows[full[0]])), full[-1], is_solid and any(labels), is_solid and is_list
        )


def _stacked(region: Region) -> Iterator[Region]:
    rows, top, in_doubt = region.rows, 0, region.in_doubt
    breaks = _breaks(rows)
    after_breaks = Counter(tuple(rows[end]) for _, end in breaks)
    for (start, end), (following, _) in pairwise([*breaks, (len(rows), 0)]):
        below = rows[end + 1 : min(max(following, end + 2), end + _SAMPLE_ROWS)]
        if not is_words(rows[end]) and not _has_dates_as_names(rows[end], below):
            continue
        if not any(map(any, below)):  # a gap may also follow the header
            below = [row for row in rows[end + 1 : end + _SAMPLE_ROWS] if any(row)][:2]
        above = rows[top : min(start, top + 2 * _SAMPLE_ROWS)]
        repeats = after_breaks[tuple(rows[end])]
        if verdict := _starts_table(above, rows[start:end], rows[end], below, repeats):
            cut = start + _cut(rows[start:end])
            yield Region(rows[top:cut], region.top + top, region.left, in_doubt)
            top, in_doubt = cut, verdict == "perhaps"
    yield Region(rows[top:], region.top + top, region.left, in_doubt)


def _breaks(rows: list[Row]) -> list[tuple[int, int]]:
    """The start and end of each run of empty rows, titles and notes that has fuller rows on both sides."""
    found: list[tuple[int, int]] = []
    start = 0
    for is_break, run in groupby(rows, is_lone_text):
        end = start + len(list(run))
        if is_break and end < len(rows) and (found or not all(map(is_lone_text, rows[:start]))):
            found.append((start, end))
        start = end
    if len(found) > 3 and 3 * len(found) > len(rows):  # every other line is empty, which then means nothing
        return [(start, end) for start, end in found if end > start + 1]
    return found


def _has_dates_as_names(row: Row, below: list[Row]) -> bool:
    pairs = [
        (form_of(cell).kind, kind) for cell, kind in in_typed_columns(row, column_kinds(below, len(row)))
    ]
    return set(pairs) == {("date", "number")}


def _starts_table(above: list[Row], gap: list[Row], header: Row, below: list[Row], repeats: int) -> Verdict:
    """Whether a row of words after a gap is the header of a new table, rather than a row of the one above."""
    layout = layout_of(above)
    data = [row for row in above[layout.start :] if count(row) > 1] if layout else []
    if layout is None or not data or not below:
        return ""
    titles = {line_of(row) for row in gap if any(row)} - set(layout.preamble)
    if header in above[: layout.start]:
        # A header that comes again and again under no new title is that of a printed page.
        return "yes" if titles else "perhaps" if repeats == 1 and not all(map(any, gap)) else ""
    has_figures = any(all(map(is_value, column)) for column in zip(*data, strict=False))
    is_details = len(layout.columns) < count(header) and not (has_figures and len(data) > 1)
    if is_details or all(map(any, gap)) or _repeats_a_cell(header, data + list(dropwhile(is_words, below))):
        return ""
    if described_rows([*data, header, *below]) > len(data) + 1:
        return ""
    width = max(map(len, [header, *data]))
    old, new = column_kinds(data, width), column_kinds(below, width)
    names = [cell for cell, _ in in_typed_columns(header, old) or in_typed_columns(header, new)]
    is_set_off = bool(titles) or len(gap) > 1
    if _are_names(names):
        return "yes" if is_set_off or len(names) > 1 or old != new else "perhaps"
    if any(cell and x not in layout.positions for x, cell in enumerate(header)):
        return "yes"
    # Between tables of words alone, only the gap and the number of columns can tell.
    is_narrower = len(below) > 1 and max(map(count, [header, *below])) < min(map(count, data))
    return "perhaps" if set(old) <= {"text", "blank"} and (len(gap) > 1 or is_narrower) else ""


def _repeats_a_cell(row: Row, others: list[Row]) -> bool:
    """Whether one of the row's words is also in that column of other rows, as "pending" may be."""
    columns = zip(row, zip_longest(*(other for other in others if other != row)), strict=False)
    return any(
        cell in column and len(set(column)) > 1 and form_of(cell).kind == "text" for cell, column in columns
    )


def _are_names(cells: list[str]) -> bool:
    """Whether cells over figures are words, dates, or years in even steps."""
    years = [int(cell[:4]) for cell in cells if is_year(cell)]
    if any(form_of(cell).kind in ("text", "date") for cell in cells):
        return True
    steps = {abs(after - before) for before, after in pairwise(years)}
    return len(steps) == 1 and 0 < min(steps) <= 10


def _cut(gap: list[Row]) -> int:
    """Where in a gap the notes of one table end, and the titles of the next begin."""
    after_empty = [y for y in range(1, len(gap)) if any(gap[y]) and not any(gap[y - 1])]
    if after_empty:
        return next((y for y in after_empty if not is_footnote(gap[y])), len(gap))
    return 0 if all(map(any, gap)) else len(gap)
