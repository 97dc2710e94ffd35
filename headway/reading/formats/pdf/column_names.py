"""Names each column of figures after all the headings that stand over it."""

from collections.abc import Sequence

from headway.reading.formats.pdf.lines import Line, Span


def column_names(lines: Sequence[Line], columns: list[Span]) -> tuple[list[str], str]:
    """The names of the label column and of the others, and any heading that belongs to the whole table."""
    if not lines:
        return [], ""
    names = [""] * len(columns)
    extents = list(columns)  # Each grows to take in the headings that are the column's own.
    below = list(columns)  # each column's own heading on the line below
    groups: list[range] = []
    stub: list[str] = []
    notes: list[str] = []
    for line in reversed(lines):
        cells = list(line.cells)
        while cells and _is_stub(cells, columns):
            stub.insert(0, cells.pop(0).text)
        groups = groups or _groups(names)
        covered = _covered(cells, extents, below, groups, is_lowest=not any(names))
        if len(cells) == 1 and any(names) and _is_about_all(cells[0], covered[0], names):
            notes.insert(0, cells[0].text)
            continue
        for cell, indexes in reversed(list(zip(cells, covered, strict=True))):
            for index in indexes:
                names[index] = f"{cell.text} {names[index]}".rstrip()
            if len(indexes) == 1:
                extents[indexes[0]] = extents[indexes[0]].joined(cell)
                below[indexes[0]] = cell
    return [" ".join(stub), *names], " ".join(notes)


def _is_stub(cells: list[Span], columns: list[Span]) -> bool:
    """Whether a line's first cell stands over the labels."""
    pitch = columns[1].right - columns[0].right if len(columns) > 1 else 8 * cells[0].height
    if cells[0].right > columns[0].left:
        return len(cells) > len(columns) and cells[1].centre < columns[0].right
    return len(cells) > len(columns) or cells[0].centre < columns[0].right - pitch


def _is_about_all(cell: Span, covered: list[int], names: list[str]) -> bool:
    """Whether a heading that is alone on its line is a period or a unit for all the columns."""
    if cell.text.startswith("(") and cell.text.endswith(")"):
        return True
    return len(names) > 1 and (len(covered) == len(names) or len(cell.text.split()) > 2)


def _groups(names: list[str]) -> list[range]:
    """The columns of each repetition in names such as 2023, 2022, 2023, 2022."""
    repeated = [index for index, name in enumerate(names) if name and names.count(name) > 1]
    starts = [index for index in repeated if names[index] == names[repeated[0]]]
    ends = [max(index for index in repeated if index < end) + 1 for end in [*starts, len(names)][1:]]
    return list(map(range, starts, ends))


def _covered(
    cells: list[Span], columns: list[Span], below: list[Span], groups: list[range], *, is_lowest: bool
) -> list[list[int]]:
    """The columns under each heading of a line. A heading that is alone over a group covers all of it."""
    if len(cells) == len(columns):
        return [[index] for index in range(len(columns))]
    under = [_under(cell, columns, below) for cell in cells]
    if is_lowest:  # Here a heading is shared only with a column that has none of its own.
        nearest = [
            max(found, key=lambda at: cell.overlap(columns[at]))
            for cell, found in zip(cells, under, strict=True)
        ]
        under = [
            [at for at in found if at == own or at not in nearest]
            for own, found in zip(nearest, under, strict=True)
        ]
    for group in groups:
        own = [number for number, found in enumerate(under) if set(found) & set(group)]
        if len(own) == 1 and sum(cell.text == cells[own[0]].text for cell in cells) == 1:
            under[own[0]] = sorted({*under[own[0]], *group})
    return under


def _under(cell: Span, columns: list[Span], below: list[Span]) -> list[int]:
    """The columns that a heading touches or, if it is centred between two, those two."""
    touched = [index for index, column in enumerate(columns) if cell.overlap(column) > 0]
    nearest = max(range(len(columns)), key=lambda index: cell.overlap(columns[index]))
    if len(touched) > 1:
        return touched
    column = columns[nearest]
    offsets = [cell.left - column.left, cell.right - column.right]
    offsets += [cell.centre - column.centre, cell.centre - below[nearest].centre]
    if min(map(abs, offsets)) < 0.5 * cell.height:
        return [nearest]
    other = nearest + (1 if cell.centre > column.centre else -1)
    return sorted([nearest, other]) if 0 <= other < len(columns) else [nearest]
