"""Finds the tables among the loose lines of a page in two columns, where charts and diagrams are too."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from liteparse.types import ParsedPage

from headway.reading.formats.pdf.figure_tables import Grid, overlapping
from headway.reading.formats.pdf.fonts import is_bold
from headway.reading.formats.pdf.lines import Line, Span, is_figure
from headway.reading.formats.pdf.page import tables_among

_FEWEST_LINES = 4
_FEWEST_MARKS = 4  # on an axis


def tables_in(lines: list[Line], page: ParsedPage) -> list[Grid]:
    if grid := _table_of_words(lines):
        return [grid]
    grids = (grid for grid in tables_among(lines, page) if len(grid.rows) > 1)
    return [_with_bold_header(grid) for grid in grids if not (_is_chart(grid) or _has_rows_for_header(grid))]


def _table_of_words(lines: list[Line]) -> Grid | None:
    """The lines as one table, if their cells hold words and stand in columns. A cell may wrap."""
    cells = [(cell, number) for number, line in enumerate(lines) for cell in line.cells]
    are_words = sum(is_figure(cell.text) for cell, _ in cells) < 0.4 * len(cells)
    if len(lines) < _FEWEST_LINES or len(cells) < 1.6 * len(lines) or not are_words:
        return None
    columns = [column for column, _ in overlapping(cells)]
    under = [[cell for cell, _ in cells if column.overlap(cell) > 0] for column in columns]
    if len(columns) < max(len(line.cells) for line in lines) or not all(map(_are_aligned, under)):
        return None
    steps = [below.box.middle - above.box.middle for above, below in pairwise(lines)]
    has_gaps = sum(step > 1.25 * min(steps) for step in steps) > 1
    rows: list[list[str]] = []
    for step, line in zip([0, *steps], lines, strict=True):
        row = [" ".join(cell.text for cell in line.cells if column.overlap(cell) > 0) for column in columns]
        starts_row = step > 1.25 * min(steps) if has_gaps else bool(row[0] and rows and rows[-1][0])
        if rows and not starts_row:
            row = [f"{before} {after}".strip() for before, after in zip(rows.pop(), row, strict=True)]
        rows.append(row)
    return Grid(rows[0], rows[1:], lines) if len(rows) > 2 and _filled(rows) > 0.8 else None


def _are_aligned(cells: list[Span]) -> bool:
    """Whether most cells share their left edge, their centre or their right edge."""
    for places in zip(*((cell.left, cell.centre, cell.right) for cell in cells), strict=True):
        middle = sorted(places)[len(places) // 2]
        if sum(abs(place - middle) < 2 for place in places) >= max(3, 0.7 * len(places)):
            return True
    return False


def _filled(rows: list[list[str]]) -> float:
    return sum(bool(cell) for row in rows for cell in row) / sum(map(len, rows))


def _is_chart(grid: Grid) -> bool:
    """The marks on a chart's axes line up as cells do, but go in equal steps and leave much of it empty."""
    has_axis = _has_equal_steps([row[0] for row in grid.rows]) or _has_equal_steps(grid.rows[-1])
    are_axes = all(len(set(filter(None, row))) == 1 for row in grid.rows)  # of charts side by side
    return are_axes or _filled(grid.rows) < (0.7 if has_axis else 0.45)


def _has_rows_for_header(grid: Grid) -> bool:
    """Rows whose values are no plain figures, such as "18 days", are taken for headings. Lines are better."""
    above = takewhile(lambda line: line.cells[0].text not in grid.rows[0][0], grid.lines)
    margin = min(line.box.left for line in grid.lines)
    return sum(len(line.cells) > 1 and line.box.left < margin + 2 * line.box.height for line in above) > 2


def _has_equal_steps(cells: Sequence[str]) -> bool:
    marks = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10][:_FEWEST_MARKS]
    steps = {b - a for a, b in pairwise(marks)}
    return len(marks) == _FEWEST_MARKS and len(steps) == 1 and steps != {0}


def _with_bold_header(grid: Grid) -> Grid:
    """A first row that alone is bold names the columns, even if its cells are figures."""
    body = grid.lines[-len(grid.rows) :]
    bold = [all(is_bold(run.font) for run in line.runs) for line in body]
    is_first_row = " ".join(filter(None, grid.rows[0])) == body[0].text
    if len(grid.rows) < 3 or not (is_first_row and bold[0]) or any(bold[1:]):
        return grid
    over = list(dict.fromkeys(filter(None, grid.header[1:])))
    if len(over) > 1:
        return grid
    names = [" ".join([*over, name]) for name in grid.rows[0][1:]]
    return Grid(
        [" ".join([*grid.header[:1], grid.rows[0][0]]).strip(), *names], grid.rows[1:], grid.lines, grid.note
    )
