"""Finds the table among the rows of a file: its title lines, its header, its data and its footnotes."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from statistics import median_high

from headway.reading.data.identifiers import unique
from headway.reading.data.ingest.cells import is_value
from headway.reading.data.ingest.header import described_rows, header_of
from headway.reading.data.ingest.rows import count, is_words, line_of, padded
from headway.reading.table import Row
from headway.reading.unreadable import Unreadable

MAX_COLUMNS = 2_000
MAX_NOTE_ROWS = 30  # the most rows that are taken for a preamble
MAX_FOOTER_ROWS = 100
HeaderTest = Callable[[Row], bool]
_LABELLED = (
    r"(?i)[#* ]*(?:(?:sources?|notes?|quelle|источник|出典|資料|资料来源|来源|注|출처) ?\d? ?[:：]"
    r"|(?:exported|generated)(?::| (?:on|by|at|from) | \d))|©"
)
_MARKED = r"[*†‡]|# |(?:\(\w{1,2}\)|\[\w{1,2}\]|\d{1,2}[)/]|[¹²³⁴-⁹]) ?\S+ "


@dataclass(frozen=True)
class Layout:
    columns: list[str]
    positions: list[int]  # of the columns in a row of the file; empty columns are left out
    start: int  # the index of the first row of data
    preamble: list[str]
    has_header: bool = True
    descriptions: int = 0  # the last lines of the preamble, which stand between the header and the data
    doubt: str = ""  # a second row of the header that may be data


def layout_of(head: list[Row], is_header: HeaderTest | None = None) -> Layout | None:
    """Work out the layout from the first rows of a file. None if they are all empty.

    A caller that knows the names of the columns can give `is_header`, which overrides the guess.
    """
    filled = [index for index, row in enumerate(head[:1000]) if any(row)]
    if not filled:
        return None
    width = median_high(count(head[index]) for index in filled)
    top = next((i for i in filled[:MAX_NOTE_ROWS] if not _is_preamble(head, i, width)), filled[0])
    descriptions: list[str] = []
    doubt = ""
    if known := [i for i in filled[:MAX_NOTE_ROWS] if is_header and is_header(head[i])]:
        top = top if top in known else known[0]
        if top + 1 in known and count(head[top]) == 1:  # a title such as "Goals" above the header "goal"
            top += 1
        header, start = head[top], top + 1
    else:
        header, start, in_doubt = header_of(head, top)
        doubt = " | ".join(head[top + 1]) if in_doubt else ""
        described = described_rows(head[start : start + 2 * MAX_NOTE_ROWS])
        descriptions = [" | ".join(filter(None, row)) for row in head[start : start + described] if any(row)]
        start += described
    size = len(header) or max(map(len, head))
    header = padded(header, size)
    used = {i for row in head[start:] for i, cell in enumerate(row) if cell}
    positions = [i for i in range(size) if header[i] or i in used]
    if len(positions) > MAX_COLUMNS:
        raise Unreadable(f"It has {len(positions):,} columns; the limit is {MAX_COLUMNS:,}.")
    columns = unique(" ".join(header[i].split()) for i in positions)
    preamble = [line_of(row) for row in head[:top] if any(row)] + descriptions
    return Layout(columns, positions, start, preamble, any(header), len(descriptions), doubt)


def _is_preamble(head: list[Row], index: int, width: int) -> bool:
    row, rest = head[index], head[index + 1 : index + MAX_NOTE_ROWS]
    first = next(filter(None, row))
    following = next(filter(any, rest), None)
    if following is None:
        return False
    if re.match(r"#\s*\w.*[:=]|# \w+ ", first) and (count(row) < width or width == 1):
        return True
    alone = len(set(filter(None, row))) == 1  # a title merged across the table fills every cell
    gap = next((i for i, other in enumerate(rest) if not any(other)), None)
    if gap is not None and (after := next(filter(any, rest[gap:]), None)) and is_words(after):
        block = max(len(set(filter(None, other))) for other in [row, *rest[:gap]])
        # In a file of one column, a title has more words than the header below it.
        is_title = alone and gap == 0 and len(first.split()) > len(line_of(after).split())
        if is_title or block < min(count(after), max(width, 2)):
            return True
    if alone:
        lacks_corner = (
            not row[0] and count(following) == 2 and (not is_words(following) or described_rows(rest) > 1)
        )
        return max(count(following), width) > 1 and not lacks_corner and not _heads_list(row, rest)
    if first.endswith(":") and count(row) == 2:
        return True
    above_header = count(row) < count(following) and is_words(following)
    return (above_header or 2 * count(row) <= width) and not is_words(row)


def _heads_list(row: Row, rest: list[Row]) -> bool:
    """Whether a single cell is the header of a list with a few remarks beside it, rather than a title."""
    first, *others = rest
    if not row[0] or count(row) > 1 or len(row[0].split()) > 2 or len(row) < len(first):
        return False
    remarks = [any(other[1:]) for other in others if any(other)]
    return 0 < count(first) <= 3 and 2 * sum(remarks) <= len(remarks)


def body(records: Iterable[Row], layout: Layout, footer: list[Row], offset: int = 0) -> Iterator[Row]:
    """The rows of data, each as wide as the header. After the last one, `footer` holds the footnotes.

    `offset` is the number of rows that the file has above `records`.
    """
    width, size = len(layout.columns), layout.positions[-1] + 1
    pick = itemgetter(*layout.positions, 0)
    rows = _without_footer(islice(records, layout.start, None), width, footer)
    for number, row in enumerate(rows, offset + layout.start + 1):
        if len(row) != width or size != width:
            cells = list(pick(padded(row, size))[:-1])
            if count(cells) != count(row):
                raise Unreadable(
                    f"Row {number:,} has a cell under no heading: {' | '.join(row)[:100]}. "
                    "Name every column, and put quotes around cells that contain the separator.",
                )
            row = cells
        if any(row):
            yield row


def _without_footer(records: Iterator[Row], width: int, footer: list[Row]) -> Iterator[Row]:
    tail = deque(islice(records, MAX_FOOTER_ROWS))
    for row in records:
        tail.append(row)
        yield tail.popleft()
    rows = list(tail)
    end = _footnotes_start(rows) if width > 1 else len(rows)
    footer[:] = filter(any, rows[end:])
    yield from rows[:end]


def is_footnote(row: Row) -> bool:
    text = line_of(row)
    return bool(re.match(_LABELLED, text) or re.match(_MARKED, text))


def _footnotes_start(rows: list[Row]) -> int:
    """The index among a table's last rows at which its footnotes begin. An unclear line counts as a row."""
    start = len(rows)
    while start > 1 and _may_be_note(rows[start - 1]):
        start -= 1
    # In a list of names or questions, a row whose other cells are still blank is normal.
    records = [row for row in rows[:start] if len(set(row) - {""}) > 1]
    has_figures = start < len(rows) and 5 * sum(any(map(is_value, row)) for row in records) > 4 * len(records)
    for index in range(start, len(rows)):
        text, later = line_of(rows[index]), [line_of(row) for row in rows[index:] if any(row)]
        if not text or any(line.endswith(("?", "？")) for line in later):
            continue
        if has_figures:
            after_gap = not any(rows[index - 1])
            if is_footnote(rows[index]) or (after_gap and all(map(_is_remark, later))):
                return index
        elif all(re.match(_LABELLED, line) for line in later):
            return index
    return len(rows)


def _may_be_note(row: Row) -> bool:
    """Whether the row has one cell at most, or a mark or label and its text."""
    cells = list(dict.fromkeys(filter(None, row)))
    if len(cells) == 2:
        return not is_value(cells[1]) and (cells[0].endswith(":") or (len(cells[0]) < 4 and is_footnote(row)))
    return len(cells) < 2


def _is_remark(text: str) -> bool:
    return ":" in text or len(text.split()) > 3 or is_footnote([text])
