"""Reads a table's header, which may take several rows, and the rows under it that describe its columns."""

from collections import Counter
from itertools import pairwise, takewhile
from typing import NamedTuple

from headway.reading.data.ingest.cells import form_of, is_value, is_year
from headway.reading.data.ingest.rows import column_kinds, count, in_typed_columns, is_words, line_of, padded
from headway.reading.table import Row

MAX_DEPTH = 8
_SAMPLE_ROWS = 30


class Header(NamedTuple):
    names: Row  # none if the first row is data
    end: int  # the index of the row after it
    in_doubt: bool = False  # its second row may be data


def header_of(head: list[Row], top: int) -> Header:
    names, start, in_doubt = head[top], top + 1, False
    filled = [row for row in head[start : start + 1000] if any(row)][: _SAMPLE_ROWS + MAX_DEPTH]
    if not filled:
        return Header(names, start)
    if _is_data(names, _kinds(filled, len(names))):
        return Header([], top)
    for depth, row in enumerate(filled[: min(MAX_DEPTH, len(filled)) - 1], 1):
        lower, data = padded(row, len(names)), filled[depth:]
        kinds = _kinds(data, len(lower))
        if head[start] is not row:
            break
        is_last = _count_words(data[0], kinds) < 2
        if is_last and _is_units(lower, kinds):
            names = _joined(
                padded(names, len(lower)), [_unit(cell) for cell in lower], list(map(_unit, head[start - 1]))
            )
        elif _is_grouping(padded(names, len(lower)), lower, data, kinds) or _continues(
            head[start - 1], lower, kinds
        ):
            names = _joined(padded(names, len(lower)), lower, head[start - 1])
        elif depth == 1 and _has_only_words_over_figures(lower, data, kinds):
            names, in_doubt = _joined(padded(names, len(lower)), lower, head[start - 1]), True
        else:
            break
        start += 1
    return Header(_told_apart(names), start, in_doubt)


def _kinds(rows: list[Row], width: int) -> list[str]:
    """The kinds of the columns, from below any further rows of the header."""
    first = next((i for i, row in enumerate(rows[:MAX_DEPTH]) if not is_words(row)), 0)
    return column_kinds(rows[first:], width)


def _is_data(row: Row, kinds: list[str]) -> bool:
    pairs = [pair for pair in in_typed_columns(row, kinds) if form_of(pair[0]).kind != "blank"]
    if not pairs or any(form_of(cell).kind != kind for cell, kind in pairs):
        return False
    cells = [cell for cell, _ in pairs]
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    steps = {after - before for before, after in pairwise(numbers)}
    # Months, ages and the like count up from 0 or 1, or in even steps beside an empty corner.
    counts_up = len(numbers) == len(cells) > 2 and (
        (steps == {1} and numbers[0] < 2) or (len(steps - {0}) == len(steps) == 1 and not row[0])
    )
    return not counts_up and not all(map(is_year, cells))


def _count_words(row: Row, kinds: list[str]) -> int:
    return sum(form_of(cell).kind == "text" for cell, _ in in_typed_columns(row, kinds))


def _is_units(row: Row, kinds: list[str]) -> bool:
    units = [cell for cell, kind in zip(row, kinds, strict=False) if kind == "number" and cell]
    short_words = all(len(unit) <= 12 and not is_value(unit) for unit in units)
    return bool(units) and short_words and len(units) == count(row) and len(kinds) > 1


def _unit(cell: str) -> str:
    return f"({cell.strip('()[]')})" if form_of(cell).kind == "text" else ""


def _is_grouping(upper: Row, lower: Row, data: list[Row], kinds: list[str]) -> bool:
    """Whether `upper` names groups of columns, with gaps or repeats, and `lower` the columns themselves."""
    # A column of occasional remarks has no heading either, but is no part of a group.
    spans = [
        i
        for i in range(1, len(upper))
        if lower[i] and upper[i] in ("", upper[i - 1])
        if kinds[i] not in ("text", "blank") or 2 * sum(any(row[i : i + 1]) for row in data) > len(data)
    ]
    names = in_typed_columns(lower, kinds)
    if not names:
        inner = any(any(upper[i:]) for i in spans)
        return inner and all(lower) and 2 * len(set(filter(None, upper))) <= len(lower) and is_words(lower)
    # Periods may head columns of numbers: 2023, or Jan 2024.
    periods = [
        cell for cell, kind in names if is_year(cell) or (kind, form_of(cell).kind) == ("number", "date")
    ]
    words = [cell for cell, _ in names if form_of(cell).kind == "text"]
    if periods and not (len(periods) > 1 and any(lower[i] in periods for i in spans)):
        return False
    return bool(spans) and len(periods) + len(words) == len(names)


def _continues(above: Row, row: Row, kinds: list[str]) -> bool:
    """Whether the row has words over figures, and no label of its own as a row of data would."""
    words = _count_words(row, kinds)
    labels = zip(row, padded(above, len(row)), kinds, strict=False)
    own_labels = any(cell and cell != over for cell, over, kind in labels if kind == "text")
    is_merged = any(cell and cell == over for cell, over in zip(row, above, strict=False))
    has_corner = any(over for over, kind in zip(above, kinds, strict=False) if kind == "text")
    is_last = not has_corner and "text" in kinds and words > 1  # only the last row names the labels
    return words > 0 and is_words(row) and ((not own_labels and (is_merged or not row[0])) or is_last)


def _has_only_words_over_figures(row: Row, data: list[Row], kinds: list[str]) -> bool:
    """Whether the row is full, and has a different word over each column that has no other words."""
    words = [cell for cell, _ in in_typed_columns(row, kinds)]
    below = (cell for other in data for cell, _ in in_typed_columns(other, kinds))
    if (
        not (words and all(row) and is_words(row))
        or len(set(words)) < len(words)
        or any(map(str.isdigit, "".join(words)))
    ):
        return False
    return all(form_of(cell).kind == "text" for cell in words) and all(
        form_of(cell).kind != "text" for cell in below
    )


def _joined(upper: Row, lower: Row, above: Row) -> Row:
    """The names of both rows together. A group's name also covers the blanks to its right."""
    names, group = [], ""
    for name, own, over in zip(upper, lower, padded(above, len(upper)), strict=False):
        group = name or group
        names.append(line_of([group, own]) if own and own != over else name)
    return names


def _told_apart(names: Row) -> Row:
    """In "2023, Note, Source, 2024, Note, Source", only the name before each block says what it is about."""
    uses = Counter(filter(None, names))
    if sum(times > 1 for times in uses.values()) < 2 or uses[names[0]] > 1:
        return names
    told, block = [], ""
    for name in names:
        block = name if uses[name] == 1 else block
        pairs = zip(name.split(), block.split(), strict=False)
        shared = list(takewhile(lambda pair: pair[0] == pair[1], pairs))
        told.append(f"{name} (after {' '.join(block.split()[len(shared) :])})" if uses[name] > 1 else name)
    return told if len(set(filter(None, told))) == count(names) else names


def described_rows(rows: list[Row]) -> int:
    """How many rows at the top of a series by date describe its columns, with their unit or source, say."""
    width = max(map(len, rows), default=0)
    for key in {0, width - 1} if width > 1 else ():
        cells = [padded(row, width)[key] for row in rows]
        first = next((i for i, cell in enumerate(cells) if is_value(cell)), 0)
        dated = [cell for cell in cells[first:] if form_of(cell).kind == "date" or is_year(cell)]
        if not first or len(dated) < 2 or 5 * len(dated) < 4 * count(cells[first:]):
            continue
        kinds = column_kinds(rows[first:], width)
        kinds[key] = "text"
        # A first row with figures may be an opening balance or a total. One with words in their place is not.
        worded = [
            i
            for i, row in enumerate(rows[:first])
            if (pairs := in_typed_columns(row, kinds))
            and all(form_of(cell).kind == "text" for cell, _ in pairs)
        ]
        if worded:
            return first if len(worded) > 1 else worded[0] + 1
    return 0
