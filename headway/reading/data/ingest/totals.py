"""Finds total rows and repeated headers, which a query must not count as data."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from headway.reading.data.ingest.cells import form_of, number_in
from headway.reading.data.ingest.type_inference import ColumnType, value_in

Row = list[str]

BATCH_CELLS = 50_000
_SPACED = ["total", "totaal", "gesamt", "summe", "suma", "razem", "toplam", "итог", "всего"]
_UNSPACED = ["合計", "合计", "総計", "总计", "總計", "小計", "小计", "합계", "총계", "소계", "รวม"]
_WORD = (
    r"(?:(?:grand|sub|sous)[- ]?)?total(?:s|e|es|t)?|totaal|(?:ins)?gesamt(?:summe|ergebnis)?"
    rf"|(?:zwischen)?summe|suma|razem|toplam|(?:общий )?итого?|всего|{'|'.join(_UNSPACED)}"
)
# "Total", "Totals (12 nations)", "North total"; but not "Total Recall".
_LABEL = rf"(?:\w.{{0,40}} )?(?:{_WORD}) ?(?:[:：*]|\(.*\)|\[.*\])?"
_LOOSE_LABEL = rf"(?:{_WORD})\b.*|.*\b(?:{_WORD})\W*"  # "Total Bowling", but also "Total Recall"
_VAGUE_LABEL = rf"(?:{_WORD}|sum|all|overall|world|career|計|전체)\b"


class Batch(NamedTuple):
    data: list[Row]
    totals: list[Row]
    suspects: list[int]  # indexes in `data` of the rows that are totals only if their figures add up


def batches(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[Batch]:
    """Splits the rows into data and totals, a few thousand at a time. Repeats of the header are dropped."""
    rows, header = iter(rows), list(columns)
    above: Row | None = None
    while batch := list(islice(rows, max(BATCH_CELLS // len(header), 10))):
        if len(header) > 1 and header in batch:
            batch = [row for row in batch if row != header]
        text = "\0".join(map("\0".join, batch)).lower()
        if not any(word in text for word in _SPACED + _UNSPACED):
            above = batch[-1] if batch else above
            yield Batch(batch, [], [])
            continue
        data: list[Row] = []
        totals: list[Row] = []
        for row in batch:
            if _is_total(row, above):
                totals.append(row)
            else:
                data.append(above := row)
        yield Batch(data, totals, [index for index, row in enumerate(data) if _is_suspect(row)])


def _is_suspect(row: Row) -> bool:
    labelled = any(len(cell) < 80 and re.fullmatch(_LOOSE_LABEL, cell.lower()) for cell in row)
    return labelled and any(form_of(cell).kind == "number" for cell in row)


def _is_total(row: Row, above: Row | None) -> bool:
    labels = {cell for cell in row if len(cell) < 80 and re.fullmatch(_LABEL, cell.lower())}
    if not labels:
        return False
    if above and form_of(above[0]).kind in ("number", "date") and row[0] in labels:
        return True
    words = _words(row) - labels
    # One other word may name the group that is summed up; more make it a record about something called Total.
    if len(words) > 1 or not any(form_of(cell).kind in ("number", "duration") for cell in row):
        return False
    if above is None:
        return not words and re.fullmatch(_WORD, labels.pop().lower()) is not None
    return words <= _words(above) and not _is_smaller(row, above)


def _words(row: Row) -> set[str]:
    return {cell for cell in row if form_of(cell).kind == "text" and not re.search("[0-9]", cell)}


def _is_smaller(row: Row, above: Row) -> bool:
    """Whether the row ranks below the one above, as a firm named Total would and a sum would not."""
    pairs = [
        (mine.value, other.value)
        for cell, cell_above in zip(row, above, strict=True)
        if (mine := number_in(cell, ".")) and (other := number_in(cell_above, "."))
    ]
    if len(pairs) > 1 and pairs[0][0] == pairs[0][1] + 1:  # it has the next rank
        return True
    smaller = bool(pairs) and all(0 <= mine < other for mine, other in pairs)
    return smaller and len(_words(row)) == len(_words(above)) and row.count("") == above.count("")


def may_be_total(row: Row) -> bool:
    """Whether a last row may be a total because it has no label, or one such as "All regions"."""
    words = _words(row)
    labelled = any(re.match(_VAGUE_LABEL, cell.lower()) for cell in row)
    return len(words) <= 1 if labelled else not words and "" in row


class _Sum:
    def __init__(self) -> None:
        self._columns: dict[int, tuple[Decimal, int]] = {}  # the sum, and how many terms are not zero

    def add(self, figures: dict[int, Decimal]) -> None:
        for index, value in figures.items():
            total, terms = self._columns.get(index, (Decimal(0), 0))
            self._columns[index] = total + value, terms + bool(value)

    def equals(self, figures: dict[int, Decimal]) -> bool:
        """Whether the sums match in half of the columns, or in three. Averages and years do not add up."""
        agree = 0
        for index, value in figures.items():
            total, terms = self._columns.get(index, (Decimal(0), 0))
            agree += terms > 1 and abs(total - value) <= abs(value) / 1000
        return agree > 2 or 2 * agree >= len(figures) > 0


def sums_among(rows: Iterable[Row], suspects: Container[int], types: Sequence[ColumnType]) -> list[int]:
    """The suspects that are sums: of the rows since the last one, of all above, or (if first) all below."""
    numeric = {index: column for index, column in enumerate(types) if column.kind == "number"}
    found, first = [], {}
    group, whole = _Sum(), _Sum()
    for number, row in enumerate(rows):
        figures = {
            i: value for i, column in numeric.items() if (value := value_in(row[i], column)) is not None
        }
        if number not in suspects:
            group.add(figures)
            whole.add(figures)
            continue
        if group.equals(figures) or whole.equals(figures):
            found.append(number)
        elif number == 0:
            first = figures
        group = _Sum()
    return [0, *found] if whole.equals(first) else found
