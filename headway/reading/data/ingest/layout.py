"""Finds the table among the rows of a file: its title lines, its header, its data and its footnotes."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from statistics import median_high

from headway.reading.data.identifiers import unique
from headway.reading.data.ingest.cells import form_of, is_value
from headway.reading.data.ingest.totals import Row
from headway.reading.unreadable import Unreadable

MAX_COLUMNS = 2_000
MAX_NOTE_ROWS = 30  # the most rows that are taken for a preamble or for footnotes
HeaderTest = Callable[[Row], bool]
_LABELLED = (
    r"(?i)[#* ]*(?:(?:sources?|notes?|quelle|источник|出典|資料|资料来源|来源|注|출처) ?\d? ?[:：]"
    r"|(?:exported|generated)(?::| (?:on|by|at|from) | \d))|©"
)
_MARKED = r"[*†]|# "


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    positions: list[int]  # of the columns in a row of the file; empty columns are left out
    start: int  # the index of the first row of data
    preamble: list[str]


def layout_of(head: list[Row], is_header: HeaderTest | None = None) -> Layout | None:
    """Work out the layout from the first rows of a file. None if they are all empty.

    A caller that knows the names of the columns can give `is_header`, which overrides the guess.
    """
    filled = [index for index, row in enumerate(head[:1000]) if any(row)]
    if not filled:
        return None
    width = median_high(_count(head[index]) for index in filled)
    top = next((i for i in filled[:MAX_NOTE_ROWS] if not _is_preamble(head, i, width)), filled[0])
    if known := [i for i in filled[:MAX_NOTE_ROWS] if is_header and is_header(head[i])]:
        top = top if top in known else known[0]
        if top + 1 in known and _count(head[top]) == 1:  # a title such as "Goals" above the header "goal"
            top += 1
        header, start = head[top], top + 1
    else:
        header, start = _header(head, top, [head[index] for index in filled if index > top][:MAX_NOTE_ROWS])
    size = len(head[top]) if header else max(map(len, head))
    header = _padded(header, size)
    used = {i for row in head[start:] for i, cell in enumerate(row) if cell}
    positions = [i for i in range(size) if header[i] or i in used]
    if len(positions) > MAX_COLUMNS:
        raise Unreadable(f"It has {len(positions):,} columns; the limit is {MAX_COLUMNS:,}.")
    columns = unique(" ".join(header[i].split()) for i in positions)
    return Layout(columns, positions, start, [line_of(row) for row in head[:top] if any(row)])


def line_of(row: Row) -> str:
    return " ".join(dict.fromkeys(filter(None, row)))


def _count(row: Row) -> int:
    return len(row) - row.count("")


def _padded(row: Row, width: int) -> Row:
    return row + [""] * (width - len(row))


def _is_words(row: Row) -> bool:
    return any(row) and not any(is_value(cell) and not _is_year(cell) for cell in row)


def _is_year(cell: str) -> bool:
    return re.fullmatch(r"(?:1[89]|20)\d\d", cell) is not None


def _is_preamble(head: list[Row], index: int, width: int) -> bool:
    row, rest = head[index], head[index + 1 : index + MAX_NOTE_ROWS]
    first = next(filter(None, row))
    following = next(filter(any, rest), None)
    if following is None:
        return False
    if re.match(r"#\s*\w.*[:=]|# \w+ ", first) and (_count(row) < width or width == 1):
        return True
    alone = len(set(filter(None, row))) == 1  # a title merged across the table fills every cell
    gap = next((i for i, other in enumerate(rest) if not any(other)), None)
    if gap is not None and (after := next(filter(any, rest[gap:]), None)) and _is_words(after):
        block = max(len(set(filter(None, other))) for other in [row, *rest[:gap]])
        # In a file of one column, a title has more words than the header below it.
        is_title = alone and gap == 0 and len(first.split()) > len(line_of(after).split())
        if is_title or block < min(_count(after), max(width, 2)):
            return True
    if alone:
        lacks_corner = not row[0] and _count(following) == 2 and not _is_words(following)
        return max(_count(following), width) > 1 and not lacks_corner and not _heads_list(row, rest)
    if first.endswith(":") and _count(row) == 2:
        return True
    above_header = _count(row) < _count(following) and _is_words(following)
    return (above_header or 2 * _count(row) <= width) and not _is_words(row)


def _heads_list(row: Row, rest: list[Row]) -> bool:
    """Whether a single cell is the header of a list with a few remarks beside it, rather than a title."""
    first, *others = rest
    if not row[0] or _count(row) > 1 or len(row[0].split()) > 2 or len(row) < len(first):
        return False
    remarks = [any(other[1:]) for other in others if any(other)]
    return 0 < _count(first) <= 3 and 2 * sum(remarks) <= len(remarks)


def _header(head: list[Row], top: int, below: list[Row]) -> tuple[Row, int]:
    """The names of the columns, none if the first row is data, and the index of the row after them."""
    names, start = head[top], top + 1
    if not below:
        return names, start
    types = _column_types(below, len(names))
    if _is_data(names, types):
        return [], top
    second = _padded(below[0], len(names))
    if len(below) > 1 and head[start] is below[0]:
        types = _column_types(below[1:], len(names))
        if _is_units(second, types):
            units = [unit.strip("()[]") if form_of(unit).kind == "text" else "" for unit in second]
            return [f"{n} ({u})" if u else n for n, u in zip(names, units, strict=False)], start + 1
        if _is_grouping(names, second, below[1:]):
            return _joined(names, second), start + 1
    return names, start


def _column_types(rows: list[Row], width: int) -> list[str]:
    """The commonest type of cell in each column."""
    types = []
    for index in range(width):
        found = Counter(form_of(row[index]).kind for row in rows if index < len(row))
        del found["blank"]
        types.append(str(max(found, key=lambda kind: found[kind], default="blank")))
    return types


def _cells_in_typed_columns(row: Row, types: list[str]) -> list[tuple[str, str]]:
    return [(cell, kind) for cell, kind in zip(row, types, strict=False) if kind not in ("text", "blank")]


def _is_data(row: Row, types: list[str]) -> bool:
    pairs = [(cell, kind) for cell, kind in _cells_in_typed_columns(row, types) if cell]
    if not pairs or any(form_of(cell).kind != kind for cell, kind in pairs):
        return False
    cells = [cell for cell, _ in pairs]
    counts_up = len(cells) > 2 and cells in ([str(n + i) for i in range(len(cells))] for n in (0, 1))
    return not counts_up and not all(map(_is_year, cells))


def _is_units(row: Row, types: list[str]) -> bool:
    units = [cell for cell, kind in zip(row, types, strict=False) if kind == "number" and cell]
    short_words = all(len(unit) <= 12 and not is_value(unit) for unit in units)
    return bool(units) and short_words and len(units) == _count(row) and len(types) > 1


def _is_grouping(upper: Row, lower: Row, data: list[Row]) -> bool:
    """Whether `upper` names groups of columns, with gaps or repeats, and `lower` the columns themselves."""
    types = _column_types(data, len(upper))
    # A column of occasional remarks has no heading either, but is no part of a group.
    spans = [
        i
        for i in range(1, len(upper))
        if lower[i] and upper[i] in ("", upper[i - 1])
        if types[i] not in ("text", "blank") or 2 * sum(any(row[i : i + 1]) for row in data) > len(data)
    ]
    names = [cell for cell, _ in _cells_in_typed_columns(lower, types) if cell]
    if not names:
        inner = any(any(upper[i:]) for i in spans)
        return inner and all(lower) and 2 * len(set(filter(None, upper))) <= len(lower) and _is_words(lower)
    years = len(names) > 1 and all(map(_is_year, names)) and any(_is_year(lower[i]) for i in spans)
    return years or (bool(spans) and all(form_of(name).kind == "text" for name in names))


def _joined(upper: Row, lower: Row) -> Row:
    names, group = [], ""
    for above, name in zip(upper, lower, strict=False):
        group = above or (group if name else "")
        names.append(line_of([group, name]))
    return names


def body(records: Iterable[Row], layout: Layout, footer: list[Row]) -> Iterator[Row]:
    """The rows of data, each as wide as the header. After the last one, `footer` holds the footnotes."""
    width, size = len(layout.columns), layout.positions[-1] + 1
    pick = itemgetter(*layout.positions, 0)
    rows = _without_footer(islice(records, layout.start, None), width, footer)
    for number, row in enumerate(rows, layout.start + 1):
        if len(row) != width or size != width:
            cells = list(pick(_padded(row, size))[:-1])
            if _count(cells) != _count(row):
                raise Unreadable(
                    f"Row {number:,} has a cell under no heading: {' | '.join(row)[:100]}. "
                    "Name every column, and put quotes around cells that contain the separator.",
                )
            row = cells
        if any(row):
            yield row


def _without_footer(records: Iterator[Row], width: int, footer: list[Row]) -> Iterator[Row]:
    tail = deque(islice(records, MAX_NOTE_ROWS))
    for row in records:
        tail.append(row)
        yield tail.popleft()
    rows = list(tail)
    end = _footnotes_start(rows) if width > 1 else len(rows)
    footer[:] = filter(any, rows[end:])
    yield from rows[:end]


def _footnotes_start(rows: list[Row]) -> int:
    """The index among a table's last rows at which its footnotes begin. An unclear line counts as a row."""
    start = end = len(rows)
    while start > 1 and _is_lone_text(rows[start - 1]):
        start -= 1
    # In a list of names or questions, a row whose other cells are still blank is normal.
    has_figures = start < end and all(any(map(is_value, row)) for row in rows[:start] if any(row))
    for index in reversed(range(start, end)):
        if not (text := next(filter(None, rows[index]), "")):
            continue
        labelled = re.match(_LABELLED, text) or (has_figures and re.match(_MARKED, text))
        is_remark = has_figures and (":" in text or len(text.split()) > 3)
        if text.endswith(("?", "？")) or not (labelled or is_remark):
            break
        if labelled or not any(rows[index - 1]):
            end = index
    return end


def _is_lone_text(row: Row) -> bool:
    cells = set(filter(None, row))
    return len(cells) <= 1 and not any(map(is_value, cells))
