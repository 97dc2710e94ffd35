"""Small tests on the rows of a sheet, which its layout is worked out from."""

from collections import Counter
from collections.abc import Sequence

from headway.reading.data.ingest.cells import form_of, is_value, is_year
from headway.reading.table import Row


def line_of(row: Row) -> str:
    return " ".join(dict.fromkeys(filter(None, row)))


def count(row: Row) -> int:
    return len(row) - row.count("")


def padded(row: Row, width: int) -> Row:
    return row + [""] * (width - len(row))


def is_words(row: Row) -> bool:
    """Whether the row could be a header: it has no figures or dates, other than years."""
    return any(row) and not any(is_value(cell) and not is_year(cell) for cell in row)


def is_lone_text(row: Row) -> bool:
    """Whether the row is empty or has one text or year, which a merge may repeat."""
    cells = set(filter(None, row))
    return not cells or (len(cells) == 1 and is_words(row))


def column_kinds(rows: Sequence[Row], width: int) -> list[str]:
    """The commonest kind of cell in each column."""
    kinds = []
    for index in range(width):
        found = Counter(form_of(row[index]).kind for row in rows if index < len(row))
        del found["blank"]
        kinds.append(str(max(found, key=lambda kind: (found[kind], kind != "text"), default="blank")))
    return kinds


def in_typed_columns(row: Row, kinds: Sequence[str]) -> list[tuple[str, str]]:
    """The row's filled cells in the columns of numbers, dates or durations, each with its column's kind."""
    pairs = zip(row, kinds, strict=False)
    return [(cell, kind) for cell, kind in pairs if cell and kind not in ("text", "blank")]
