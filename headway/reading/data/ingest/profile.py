"""Profiles a table in one pass over its rows: finds the types of its columns, and its total rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from headway.reading.data.ingest.cells import FormCounts
from headway.reading.data.ingest.totals import Row, batches, may_be_total, sums_among
from headway.reading.data.ingest.type_inference import ColumnType, types_of

TOTALS_KEPT = 10
SUSPECTS_KEPT = 3
MAX_ADDED_UP = 20_000  # rows; in a longer table, only a last row is worth a second pass


@dataclass(frozen=True)
class TableProfile:
    """It is stored as JSON with a large table, so the names of its fields must stay the same."""

    types: list[ColumnType]
    row_count: int  # without the totals
    total_count: int
    totals: list[Row]  # the first few
    summed: list[int] = field(default_factory=list)  # the numbers of the rows found to be sums of others
    suspects: list[Row] = field(
        default_factory=list
    )  # the first few that may be totals, but are kept as data
    stamp: str = ""  # identifies the version of the file, and of the code that profiled it
    direct: bool = False  # whether DuckDB's CSV reader finds the same rows in the file
    left_out: list[Row] = field(default_factory=list)  # the rows that DuckDB's reader must skip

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


def profile_rows(columns: Sequence[str], rows: Callable[[], Iterable[Row]]) -> TableProfile:
    """`rows` gives all the rows each time. It is called a second time only to check a suspected total."""
    form_counts = [FormCounts() for _ in columns]
    row_count = total_count = 0
    kept: list[Row] = []
    last: Row = []
    suspects: dict[int, Row] = {}
    for data, totals, indexes in batches(columns, rows()):
        if row_count < MAX_ADDED_UP or len(suspects) < SUSPECTS_KEPT:
            suspects |= {row_count + index: data[index] for index in indexes}
        for counts, cells in zip(form_counts, zip(*data, strict=True), strict=False):
            counts.add(cells)
        row_count, total_count = row_count + len(data), total_count + len(totals)
        kept = (kept + totals)[:TOTALS_KEPT]
        last = data[-1] if data else last
    types = types_of(form_counts)
    checked = dict(suspects) if row_count <= MAX_ADDED_UP else {}
    if last and (
        row_count - 1 in suspects
        or (not total_count and may_be_total(last) and _looks_like_total(last, types))
    ):
        checked[row_count - 1] = last
    data_rows = (row for batch in batches(columns, rows()) for row in batch.data) if checked else ()
    summed = sums_among(data_rows, checked, types)
    kept = (kept + [checked[number] for number in summed])[:TOTALS_KEPT]
    left = [suspects[number] for number in sorted(suspects.keys() - summed)[:SUSPECTS_KEPT]]
    return TableProfile(types, row_count - len(summed), total_count + len(summed), kept, summed, left)


def _looks_like_total(row: Row, types: Sequence[ColumnType]) -> bool:
    """Whether the row has a label, or the only empty cell of some column."""
    return any(
        (column.kind == "text" or cell in column.examples) if cell else column.blanks == 1
        for cell, column in zip(row, types, strict=True)
    )


def selected_batches(
    columns: Sequence[str], rows: Iterable[Row], profile: TableProfile, *, totals: bool
) -> Iterator[list[Row]]:
    """The data rows of a profiled table, or its total rows, in batches."""
    if totals and profile.total_count == len(profile.totals):
        yield profile.totals
        return
    summed, start = set(profile.summed), 0
    for batch in batches(columns, rows):
        wanted = [row for number, row in enumerate(batch.data, start) if (number in summed) == totals]
        yield batch.totals + wanted if totals else wanted
        start += len(batch.data)
