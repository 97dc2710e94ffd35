"""A sheet as each format's reader gives it, and the grid of text that is made from it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import NamedTuple

from headway.reading.data.ingest.cells import form_of, is_year
from headway.reading.data.ingest.rows import count
from headway.reading.table import Row
from headway.reading.unreadable import Unreadable

MAX_CELLS = 30_000_000
MAX_UNWRITTEN = 3_000_000  # cells that a sheet only implies, by gaps or by repeating a row
MAX_ROWS = 1_048_576  # a spreadsheet's own limits
MAX_COLUMNS = 16_384
DAMAGED = (
    "It is damaged, locked with a password or not an XLSX, XLS or ODS workbook. Save it again as XLSX or CSV."
)


class Area(NamedTuple):
    """A rectangle of cells. It counts from 0, and ends before `bottom` and `right`."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass
class Sheet:
    name: str
    rows: list[Row] = field(default_factory=list)  # they may differ in length
    hidden: bool = False  # the cells of a hidden sheet are not read
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merges: list[Area] = field(default_factory=list)
    _size: int = 0
    _written: int = 0

    def put(self, y: int, cells: dict[int, str], repeats: int = 1) -> None:
        """Adds a row below all others, from the text in each of its columns."""
        if not cells:
            return
        width = max(cells) + 1
        self._size += width * repeats
        self._written += len(set(cells.values()))
        check_size(self.name, self._size)
        if repeats > 1:
            check_density(self.name, self._size, self._written)
        if y + repeats > MAX_ROWS or width > MAX_COLUMNS:
            raise Unreadable(
                f"Sheet {self.name} has more rows or columns than a spreadsheet can. Save it as CSV."
            )
        row = [""] * width
        for x, cell in cells.items():
            row[x] = cell
        self.rows += [[]] * (y - len(self.rows)) + [row.copy() for _ in range(repeats)]


class Grid(NamedTuple):
    rows: list[Row]
    row_numbers: Sequence[int]  # the index in the sheet of each row of the grid
    column_numbers: Sequence[int]


def check_size(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise Unreadable(f"Sheet {name} spans over {MAX_CELLS:,} cells. Save it as CSV.")


def check_density(name: str, cells: int, written: int) -> None:
    """Refuses a sheet whose grid would take far more memory than its content."""
    if cells > MAX_UNWRITTEN + 20 * written:
        raise Unreadable(f"Sheet {name} spreads a little content over {cells:,} cells. Save it as CSV.")


def column_name(index: int) -> str:
    """The letters of a column: A for 0, and AA for 26."""
    return (column_name(index // 26 - 1) if index > 25 else "") + chr(65 + index % 26)


def _closed_up(used: set[int]) -> list[int]:
    """The indexes in order, with only the first two of each gap between them."""
    return sorted({index + step for index in used for step in range(3)})[:-2]


def grid_of(sheet: Sheet) -> Grid:
    """The sheet's cells in rows of equal length, with wide gaps closed up and merged labels repeated."""
    filled = {y for y, row in enumerate(sheet.rows) if any(row)}
    used = {x for y in filled for x, cell in enumerate(sheet.rows[y]) if cell}
    ys, xs = _closed_up(filled), _closed_up(used)
    covered: Counter[int] = Counter()
    spanned = 0
    for area in sheet.merges:
        height = len(range(len(ys))[_within(ys, area.top, area.bottom)])
        columns = xs[_within(xs, area.left + 1, area.right)]
        check_size(sheet.name, spanned := spanned + (height + 1) * (len(columns) + 1))
        covered.update(dict.fromkeys(columns, height))
    # An empty column that only widens the cells to its left does not separate tables.
    xs = [x for x in xs if x in used or 2 * covered[x] <= len(filled)]
    check_size(sheet.name, len(ys) * len(xs))
    check_density(sheet.name, len(ys) * len(xs), sum(count(sheet.rows[y]) for y in filled))
    rows = [_picked(sheet.rows[y], xs) for y in ys]
    grid = Grid(rows, ys, xs)
    _repeat_merged_labels(grid, sheet.merges, filled, used)
    return grid


def _picked(row: Row, indexes: list[int]) -> Row:
    if len(row) == len(indexes) == indexes[-1] + 1:
        return row
    return [row[x] if x < len(row) else "" for x in indexes]


def _within(numbers: Sequence[int], start: int, end: int) -> slice:
    return slice(bisect_left(numbers, start), bisect_left(numbers, end))


def _repeat_merged_labels(grid: Grid, merges: list[Area], filled: set[int], used: set[int]) -> None:
    """Repeats a merged label in every cell that it spans. A merged amount is kept once."""
    rows, ys, xs = grid

    @cache
    def has_years(*, y: int | None = None, x: int = 0) -> bool:
        """Whether every number in the row, or else in the column, is a year."""
        cells = [row[x] for row in rows] if y is None else rows[y]
        return all(is_year(cell) for cell in cells if form_of(cell).kind == "number")

    for area in merges:
        if area.top not in filled or area.left not in used:
            continue
        down = range(len(ys))[_within(ys, area.top, area.bottom)]
        across = range(len(xs))[_within(xs, area.left, area.right)]
        if not (down and across and (text := rows[down[0]][across[0]])):
            continue
        if form_of(text).kind == "number":
            is_id = across[0] == 0 and any(form_of(cell).kind == "number" for cell in rows[down[0]][1:])
            is_key = len(down) > 1 and (is_id or has_years(x=across[0]))
            if not is_key and not (len(down) == 1 and has_years(y=down[0])):
                continue
        for y, x in product(down, across):
            if ys[y] in filled and xs[x] in used:
                rows[y][x] = text
