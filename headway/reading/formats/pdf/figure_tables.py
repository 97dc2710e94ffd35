"""Keeps lines of figures as the rows of a table, under the column headings that stand above them.

LiteParse often joins the rows or the columns of a table that has no rules, such as a financial statement, or
leaves its headings and totals outside it. The plain lines are right, so such a table is made from them.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from headway.reading.formats.pdf.column_names import column_names
from headway.reading.formats.pdf.lines import Line, Span, is_figure, is_year

_MOST_LABEL_LINES = 4  # between two rows of figures
_MOST_HEADING_LINES = 9
_WIDEST_GAP = 4  # between two lines of a table, in line heights


@dataclass
class Grid:
    """A table on one page."""

    header: list[str]  # empty if the page shows none
    rows: list[list[str]]
    lines: Sequence[Line]  # the lines that it was read from
    note: str = ""  # a heading that stands over all the columns


def figure_tables(lines: Sequence[Line]) -> Iterator[Grid]:
    taken = start = 0  # The lines before `taken` belong to an earlier table.
    while start < len(lines):
        if not _is_row(lines[start]):
            start += 1
            continue
        end = _end_of_rows(lines, start)
        columns = _columns([line for line in lines[start:end] if _is_row(line)])
        top, first = _heading_lines(lines, taken, start, columns)
        rows = _rows(lines[first:end], columns)
        header, note = column_names(lines[top:first], columns)
        if columns and (sum(map(_is_row, lines[start:end])) > 1 or (header and all(header[1:]))):
            if not any(row[0] for row in rows) and not any(header[:1]):
                header, rows = header[1:], [row[1:] for row in rows]
            if len(rows[0]) > 1 and not _is_axis(rows):
                yield Grid(header, rows, lines[top:end], note)
                taken = end
        start = end


def _is_row(line: Line) -> bool:
    """Whether a line has figures that are set apart from its first cell, and are not just years."""
    cells = line.cells
    figures = [cell for cell in cells[1:] if is_figure(cell.text) and not is_year(cell.text)]
    if not figures or (not is_figure(cells[-1].text) and 3 * len(figures) < len(cells) - 1):
        return False
    # The spaces of a justified line can be as wide as a narrow gap between cells.
    return any(b.left - a.right > 1.2 * b.height for a, b in pairwise(cells))


def _is_axis(rows: list[list[str]]) -> bool:
    """Whether the labels fall in equal steps, as the marks on a chart's axis do."""
    labels = [row[0] for row in rows if row[0]]
    marks = [
        int(re.sub(r"\D", "", label) or 0) for label in labels if is_figure(label) and not is_year(label)
    ]
    steps = {above - below for above, below in pairwise(marks)}
    return len(marks) == len(labels) > 3 and len(steps) == 1 and min(steps) > 1


def _are_close(above: Line, below: Line) -> bool:
    return 0 < below.box.middle - above.box.middle < _WIDEST_GAP * max(above.box.height, below.box.height)


def _end_of_rows(lines: Sequence[Line], start: int) -> int:
    """Where the rows end: at a line of prose, at other column headings, or at a wide gap."""
    end = start + 1
    figures = [cell for cell in lines[start].cells[1:] if is_figure(cell.text)]
    has_words = len(lines[start].cells) - len(figures) > 2
    for index in range(end, len(lines)):
        line = lines[index]
        if index - end > _MOST_LABEL_LINES or not _are_close(lines[index - 1], line):
            break
        on_columns = [cell for cell in line.cells if any(cell.overlap(other) > 0 for other in figures)]
        values = [cell for cell in on_columns if is_figure(cell.text) and not is_year(cell.text)]
        is_word_row = has_words and index == end and len(line.cells) == len(lines[start].cells)
        if _is_row(line) or is_word_row or (values and line.cells[0].left > lines[start].cells[0].right):
            figures = [*figures[-40:], *(cell for cell in line.cells[1:] if is_figure(cell.text))]
            end = index + 1
        elif on_columns or line.cells[0].left > min(cell.left for cell in figures):
            # A row of words, or a long label, is part of the table only if its rows go on at once.
            has_label = line.cells[0].left < lines[end - 1].cells[0].right
            goes_on = index + 1 < len(lines) and _is_row(lines[index + 1])
            is_heading = any(is_year(cell.text) for cell in on_columns) or index > end
            if not (has_label and goes_on) or (is_heading and len(line.cells) > 1):
                break
    return end


def _columns(rows: Sequence[Line]) -> list[Span]:
    """The extent of each column after the labels: the cells that stand under one another."""
    cells = [(cell, number) for number, row in enumerate(rows) for cell in row.cells[1:]]
    figures = [pair for pair in cells if is_figure(pair[0].text)]
    groups = overlapping(figures)
    words = [
        (cell, number)
        for cell, number in cells
        if not is_figure(cell.text) and all(cell.overlap(column) <= 0 for column, _ in groups)
    ]
    labels = [row.cells[0] for row in rows if not is_figure(row.cells[0].text)]
    columns: list[tuple[Span, set[int]]] = []
    for column, filled in sorted([*groups, *overlapping(words)], key=lambda group: group[0].left):
        if not columns and sum(label.overlap(column) > 0 for label in labels) > len(filled):
            continue  # These cells are the ends of labels.
        if columns and filled.isdisjoint(columns[-1][1]) and columns[-1][0].overlap(column) > -column.height:
            last, above = columns.pop()  # Dashes are often centred where figures are aligned.
            column, filled = last.joined(column), filled | above
        columns.append((column, filled))
    return [column for column, _ in columns]


def overlapping(cells: list[tuple[Span, int]]) -> list[tuple[Span, set[int]]]:
    """The extent of each group of cells that stand under one another, with the numbers of their lines."""
    groups: list[tuple[Span, set[int]]] = []
    for cell, number in sorted(cells, key=lambda pair: pair[0].left):
        if groups and groups[-1][0].overlap(cell) > 0:
            column, filled = groups.pop()
            groups.append((column.joined(Span("", cell.left, cell.right, 0, 0), ""), filled | {number}))
        else:
            groups.append((cell, {number}))
    return groups


def _heading_lines(lines: Sequence[Line], limit: int, start: int, columns: list[Span]) -> tuple[int, int]:
    """The range of the lines of column headings. Lines of labels may stand between them and the figures."""
    if not columns:
        return start, start
    edge = min(cell.left for cell in lines[start].cells[:1])
    labels_end = edge + 0.6 * (columns[0].left - edge) if edge < columns[0].left - 1 else 0

    def is_heading(line: Line) -> bool:
        over = [cell for cell in line.cells if cell.right > columns[0].left - cell.height]
        inside = line.cells[-1].left < columns[-1].right + 4 * line.box.height
        return bool(over) and inside and (over[0].left > labels_end or len(over) > 1)

    def is_label(line: Line) -> bool:
        return len(line.cells) == 1 and line.cells[0].right < columns[0].left

    first = start
    while first > max(limit, start - _MOST_LABEL_LINES) and _are_close(lines[first - 1], lines[first]):
        if not is_label(lines[first - 1]):
            break
        first -= 1
    top = first
    for index in range(first - 1, max(limit, first - _MOST_HEADING_LINES) - 1, -1):
        line = lines[index]
        gap = lines[index + 1].box.middle - line.box.middle
        if not _are_close(line, lines[index + 1]) or (top < first and gap > 2.6 * line.box.height):
            break
        if is_heading(line):
            top = index
        elif not is_label(line) or gap > line.box.height:  # Half a line up, a label is the stub's heading.
            break
    return (top, first) if top < first else (start, start)


def _rows(lines: Sequence[Line], columns: list[Span]) -> list[list[str]]:
    rows: list[list[str]] = []
    indents = []
    for above, line in zip([None, *lines], lines, strict=False):
        row = [""] * (len(columns) + 1)
        for cell in line.cells:
            index = _column_of(cell, columns, is_first=cell is line.cells[0])
            row[index] = f"{row[index]} {cell.text}".lstrip()
        if above and _continues(rows[-1], row, above, line, columns):
            row = [f"{before} {after}".strip() for before, after in zip(rows.pop(), row, strict=True)]
        else:
            indents.append(line.cells[0].left)
        rows.append(row)
    return _with_distinct_labels(rows, indents)


def _column_of(cell: Span, columns: list[Span], *, is_first: bool) -> int:
    """The index of a cell in its row, where 0 is the label."""
    if not columns or cell.right < columns[0].left - 2 * cell.height:
        return 0
    if is_first and cell.left < columns[0].left - cell.height:
        return 0
    return 1 + max(range(len(columns)), key=lambda index: cell.overlap(columns[index]))


def _continues(before: list[str], row: list[str], above: Line, line: Line, columns: list[Span]) -> bool:
    """Whether two lines are one row, whose label is too long for a line."""
    if (any(before[1:]) and any(row[1:])) or before[0].endswith(":"):
        return False
    if line.box.middle - above.box.middle < 0.8 * line.box.height or not row[0] or row[0][0].islower():
        return True
    room = columns[0].left - above.box.right if columns else 0
    return not any(before[1:]) and room < 0.25 * (above.box.right - above.box.left)


def _with_distinct_labels(rows: list[list[str]], indents: list[float]) -> list[list[str]]:
    """Put its subheading before a label that several rows have, such as "Basic" or "Products"."""
    counts = Counter(row[0] for row in rows)
    subheading, margin, has_indented = "", 0.0, False
    for row, indent in zip(rows, indents, strict=True):
        has_indented = has_indented or indent > margin + 2
        if not any(row[1:]):
            subheading, margin, has_indented = row[0].rstrip(":"), indent, False
        elif indent < margin + (2 if has_indented else -2):
            subheading = ""
        elif subheading and row[0] and counts[row[0]] > 1:
            row[0] = f"{subheading}: {row[0]}"
    return rows
