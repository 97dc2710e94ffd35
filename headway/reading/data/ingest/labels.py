"""Repeats a label that a sheet gives only in the first row of its group."""

from itertools import pairwise

from headway.reading.data.ingest.cells import form_of, is_year
from headway.reading.table import Row


def group_columns(rows: list[Row]) -> list[int]:
    """The columns at the table's edge whose labels are given once, from the outermost inwards."""
    columns = list(zip(*rows, strict=True))
    order = list(range(len(columns)))
    # A column of remarks on the right has blanks too, so that edge counts only if figures come first.
    if columns and not _has_labels(columns[0]) and all(columns[0]):
        order.reverse()
    found = []
    for outer, inner in pairwise(order):
        if not (_is_given_once(columns[outer], strictly=order[0] > 0) and _has_labels(columns[inner])):
            break
        found.append(outer)
    return found


def _has_labels(column: tuple[str, ...]) -> bool:
    cells = [cell for cell in column[:100] if cell]
    return 2 * sum(form_of(cell).kind in ("text", "date") or is_year(cell) for cell in cells) > len(cells)


def _is_given_once(column: tuple[str, ...], *, strictly: bool) -> bool:
    given = [cell for cell in column if cell]
    if not column[0] or 4 * len(given) > 3 * len(column) or any(a and a == b for a, b in pairwise(column)):
        return False
    if all(column[:-1]) and form_of(column[0]).kind == "number":  # only a total lacks its number
        return False
    return not strictly or (
        len(set(given)) == len(given) > 1 and not any(a and b for a, b in pairwise(column))
    )


def filled_down(rows: list[Row], columns: list[int]) -> list[Row]:
    """The rows with each blank in those columns taken from above. A row with no label at all stays so."""
    step = 1 if columns[0] == 0 else -1
    labels = [*columns, columns[-1] + step]
    filled: list[Row] = []
    above = rows[0]
    for row in map(list, rows):
        given = next((place for place, x in enumerate(labels) if row[x]), None)
        if given is not None:
            for x in labels[:given]:
                row[x] = above[x]
            above = row
        filled.append(row)
    return filled
