"""Rows that sum up or repeat the others, and so would be counted twice."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice

from headway.reading.data.cells import form_of, number_in
from headway.reading.data.kinds import ColumnType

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
_VAGUE_LABEL = rf"(?:{_WORD}|sum|all|overall|world|career|計|전체)\b"


def batches(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[tuple[list[Row], list[Row]]]:
    """A few thousand rows at a time, as (data, totals). Repeats of the header are in neither."""
    rows, header = iter(rows), list(columns)
    above: Row | None = None
    while batch := list(islice(rows, max(BATCH_CELLS // len(header), 10))):
        if len(header) > 1 and header in batch:
            batch = [row for row in batch if row != header]
        text = "\0".join(map("\0".join, batch)).lower()
        if not any(word in text for word in _SPACED + _UNSPACED):
            above = batch[-1] if batch else above
            yield batch, []
            continue
        data: list[Row] = []
        totals: list[Row] = []
        for row in batch:
            if _is_total(row, above):
                totals.append(row)
            else:
                data.append(above := row)
        yield data, totals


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
    """A sum is not less than its last term, as the firm Total is less than the one ranked above it."""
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
    """Whether a last row has no label, or one such as "All regions", so that only its figures can tell."""
    words = _words(row)
    labelled = any(re.match(_VAGUE_LABEL, cell.lower()) for cell in row)
    return len(words) <= 1 if labelled else not words and "" in row


def ends_in_sum(rows: Iterable[Row], types: Sequence[ColumnType]) -> bool:
    """Whether in most numeric columns the last row is the sum of two or more rows above it."""
    marks = {index: column.mark for index, column in enumerate(types) if column.kind == "number"}
    sums = dict.fromkeys(marks, Decimal(0))
    terms = dict.fromkeys(marks, 0)
    last: dict[int, Decimal] = {}
    for row in rows:
        last = {i: number.value for i, mark in marks.items() if (number := number_in(row[i], mark))}
        for index, value in last.items():
            sums[index] += value
            terms[index] += bool(value)
    agree = [i for i, value in last.items() if terms[i] > 2 and abs(sums[i] - 2 * value) <= abs(value) / 1000]
    return bool(agree) and 2 * len(agree) >= len(last)
