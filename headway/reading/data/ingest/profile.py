"""One pass over all the rows of a table: the types of its columns, and its total rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from headway.reading.data.ingest.form_counts import Tally
from headway.reading.data.ingest.totals import Row, batches, may_be_total, sums_among
from headway.reading.data.ingest.type_inference import ColumnType, types_of

TOTALS_KEPT = 10
SUSPECTS_KEPT = 3
MOST_ADDED_UP = 20_000  # rows; in a longer table, only a last row is worth a second pass


@dataclass(frozen=True)
class TableProfile:
    types: list[ColumnType]
    row_count: int  # without the totals
    total_count: int
    totals: list[Row]  # the first few
    summed: list[int] = field(default_factory=list)  # which data rows their figures showed to be totals
    suspects: list[Row] = field(default_factory=list)  # the first few that may be totals, but stay
    stamp: str = ""  # of the file as it was surveyed
    direct: bool = False  # DuckDB's own reader finds the same rows in the file,
    left_out: list[Row] = field(default_factory=list)  # once it is told to pass over these

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> "TableProfile":
        fields = json.loads(text)
        types: list[dict[str, Any]] = [
            {key: tuple(value) if isinstance(value, list) else value for key, value in column.items()}
            for column in fields.pop("types")
        ]
        return cls([ColumnType(**column) for column in types], **fields)


def survey_of(columns: Sequence[str], rows: Callable[[], Iterable[Row]]) -> TableProfile:
    """`rows` starts from the top each time; it is called again only to check a suspected total."""
    tallies = [Tally() for _ in columns]
    row_count = total_count = 0
    kept: list[Row] = []
    last: Row = []
    suspects: dict[int, Row] = {}
    for data, totals, indexes in batches(columns, rows()):
        if row_count < MOST_ADDED_UP or len(suspects) < SUSPECTS_KEPT:
            suspects |= {row_count + index: data[index] for index in indexes}
        for tally, cells in zip(tallies, zip(*data, strict=True), strict=False):
            tally.add(cells)
        row_count, total_count = row_count + len(data), total_count + len(totals)
        kept = (kept + totals)[:TOTALS_KEPT]
        last = data[-1] if data else last
    types = types_of(tallies)
    checked = dict(suspects) if row_count <= MOST_ADDED_UP else {}
    if last and (
        row_count - 1 in suspects or (not total_count and may_be_total(last) and _stands_out(last, types))
    ):
        checked[row_count - 1] = last
    data_rows = (row for batch in batches(columns, rows()) for row in batch.data) if checked else ()
    summed = sums_among(data_rows, checked, types)
    kept = (kept + [checked[number] for number in summed])[:TOTALS_KEPT]
    left = [suspects[number] for number in sorted(suspects.keys() - summed)[:SUSPECTS_KEPT]]
    return TableProfile(types, row_count - len(summed), total_count + len(summed), kept, summed, left)


def _stands_out(row: Row, types: Sequence[ColumnType]) -> bool:
    """It has a label, or a gap in a column that has no other."""
    return any(
        (column.kind == "text" or cell in column.examples) if cell else column.blanks == 1
        for cell, column in zip(row, types, strict=True)
    )


def parts(
    columns: Sequence[str], rows: Iterable[Row], survey: TableProfile, *, totals: bool
) -> Iterator[list[Row]]:
    """The data rows of a surveyed table, or its total rows, in batches."""
    if totals and survey.total_count == len(survey.totals):
        yield survey.totals
        return
    summed, start = set(survey.summed), 0
    for batch in batches(columns, rows):
        wanted = [row for number, row in enumerate(batch.data, start) if (number in summed) == totals]
        yield batch.totals + wanted if totals else wanted
        start += len(batch.data)
