"""Makes the tables of one sheet or CSV file, each with its notes and a caveat for each assumption."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from headway.caveats import Caveat, CaveatKind
from headway.reading.data.ingest.cells import is_value
from headway.reading.data.ingest.labels import filled_down, group_columns
from headway.reading.data.ingest.layout import Layout, body, layout_of
from headway.reading.data.ingest.regions import Region, regions
from headway.reading.data.ingest.rows import count, is_lone_text, line_of
from headway.reading.data.ingest.workbooks.cell_text import RAISED, without_marks
from headway.reading.data.ingest.workbooks.sheet import Grid, Sheet, column_name, grid_of
from headway.reading.table import Row, Table

_MOST_LISTED = 5


class SheetTable(NamedTuple):
    """A table that has no name or address yet. Its caveats do not name the file either."""

    table: Table  # it has no columns if there is only prose
    notes: list[str]  # the lines above and below it that are not its rows


def tables_in_records(records: list[Row]) -> list[SheetTable]:
    return _tables(
        Grid(records, range(len(records)), range(max(map(len, records), default=0))), Sheet(""), {}
    )


def tables_in_sheet(sheet: Sheet) -> list[SheetTable]:
    marks = remove_marks(sheet)
    return _tables(grid_of(sheet), sheet, marks)


def remove_marks(sheet: Sheet) -> dict[tuple[int, int], list[str]]:
    """Takes the raised footnote marks off the sheet's cells, and returns them by row and column."""
    marks = {}
    for y, row in enumerate(sheet.rows):
        for x, cell in enumerate(row) if RAISED in "".join(row) else ():
            if RAISED in cell:
                row[x], marks[y, x] = without_marks(cell)
    return marks


def caveat(kind: CaveatKind, text: str) -> Caveat:
    return Caveat(kind=kind, source="", text=text)


def layout_caveats(layout: Layout) -> list[Caveat]:
    found = []
    if not layout.has_header:
        found.append("the first row is read as data, since it does not look like a header.")
    if layout.doubt:
        found.append(f'the row "{layout.doubt[:80]}" is read as part of the header, since it has no figures.')
    if layout.descriptions:
        rows = _listed(f'"{line[:60]}"' for line in layout.preamble[-layout.descriptions :])
        found.append(f"rows under the header are read as notes on its columns, not as data: {rows}.")
    return [caveat("assumed", text) for text in found]


def _tables(grid: Grid, sheet: Sheet, marks: dict[tuple[int, int], list[str]]) -> list[SheetTable]:
    parts = regions(grid.rows)
    found: list[SheetTable] = []
    notes: list[str] = []
    largest = max(parts, key=lambda region: sum(map(count, region.rows)))
    for region in parts:
        filled = [row for row in region.rows if any(row)]
        if len(filled) < 3 and all(count(row) < 2 for row in filled) and region is not largest:
            (found[-1].notes if found else notes).extend(map(line_of, filled))  # text that stands by itself
        elif _is_prose(filled):
            found.append(SheetTable(Table("", [], [], 0, sheet=sheet.name), [*notes, *map(line_of, filled)]))
            notes = []
        elif layout := layout_of(region.rows):
            table, own = _table(region, layout, grid, sheet, len(found))
            found.append(SheetTable(table, [*notes, *own, *_marked_cells(region, grid, marks)]))
            notes = []
    return found


def _is_prose(rows: list[Row]) -> bool:
    """Whether the rows are paragraphs laid out in several columns, as on a sheet of explanations."""
    lone = [row for row in rows if is_lone_text(row)]
    if 5 * len(lone) < 4 * len(rows) or not rows or rows[0] not in lone[:1]:
        return False
    starts = {row.index(line_of(row)) for row in lone}
    return len(starts) > 1 and sum(len(line_of(row)) for row in lone) > 40 * len(lone)


def _table(region: Region, layout: Layout, grid: Grid, sheet: Sheet, part: int) -> SheetTable:
    footer: list[Row] = []
    rows = list(body(region.rows, layout, footer, region.top))
    caveats = layout_caveats(layout) + _hidden_cells(region, layout, grid, sheet)
    if grouped := group_columns(rows):
        rows = filled_down(rows, grouped)
        names = _listed(f'"{layout.columns[x]}"' for x in grouped)
        caveats.append(caveat("assumed", f"a blank in the column {names} is read as the label above it."))
    if region.in_doubt:
        start = f'it starts with "{" | ".join(layout.columns)[:80]}" after an empty row or column'
        caveats.append(
            caveat("assumed", f"{start}, and is read as a new table. It may be part of the one before.")
        )
    table = Table("", layout.columns, rows, len(rows), sheet=sheet.name, part=part, caveats=caveats)
    return SheetTable(table, [*layout.preamble, *map(line_of, footer)])


def _hidden_cells(region: Region, layout: Layout, grid: Grid, sheet: Sheet) -> list[Caveat]:
    numbered = (
        list(zip(grid.row_numbers[region.top :], region.rows, strict=False)) if sheet.hidden_rows else []
    )
    rows = [
        f'row {y + 1} ("{line_of(row)[:60]}")' for y, row in numbered if y in sheet.hidden_rows and any(row)
    ]
    columns = [
        f'column {column_name(x)} ("{name}")'
        for name, place in zip(layout.columns, layout.positions, strict=True)
        if sheet.hidden_columns and (x := grid.column_numbers[region.left + place]) in sheet.hidden_columns
    ]
    return [
        caveat("hidden", f"the table includes {noun} that the workbook hides: {_listed(items)}.")
        for noun, items in (("rows", rows), ("columns", columns))
        if items
    ]


def _marked_cells(region: Region, grid: Grid, marks: dict[tuple[int, int], list[str]]) -> list[str]:
    """For each footnote mark in the region, a note that says which cells have it."""
    cells = defaultdict(list)
    for (y, x), own in marks.items():
        y, x = (
            bisect_left(grid.row_numbers, y) - region.top,
            bisect_left(grid.column_numbers, x) - region.left,
        )
        if 0 <= y < len(region.rows) and 0 <= x < len(row := region.rows[y]):
            for mark in own:
                cells[mark].append(line_of([row[0], row[x]]) if is_value(row[x]) else row[x])
    return [f"Footnote [{mark}] is on: {'; '.join(dict.fromkeys(each))}" for mark, each in cells.items()]


def _listed(items: Iterable[str]) -> str:
    items = list(items)
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more
