"""One pass over all the rows of a table: the types of its columns, and its total rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from headway.reading.data.kinds import ColumnType, types_of
from headway.reading.data.tally import Tally
from headway.reading.data.totals import Row, batches, ends_in_sum, may_be_total

TOTALS_KEPT = 10


@dataclass(frozen=True)
class Survey:
    types: list[ColumnType]
    row_count: int  # without the totals
    total_count: int
    totals: list[Row]  # the first few
    stamp: str = ""  # of the file as it was surveyed
    direct: bool = False  # DuckDB's own reader finds the same rows in the file,
    left_out: list[Row] = field(default_factory=list)  # once it is told to pass over these

    def dumps(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def loads(cls, text: str) -> "Survey":
        fields = json.loads(text)
        types: list[dict[str, Any]] = [
            {key: tuple(value) if isinstance(value, list) else value for key, value in column.items()}
            for column in fields.pop("types")
        ]
        return cls([ColumnType(**column) for column in types], **fields)


def survey_of(columns: Sequence[str], rows: Callable[[], Iterable[Row]]) -> Survey:
    """`rows` starts from the top each time; it is called again only to check a suspected total."""
    tallies = [Tally() for _ in columns]
    row_count = total_count = 0
    kept: list[Row] = []
    last: Row = []
    for data, totals in batches(columns, rows()):
        for tally, cells in zip(tallies, zip(*data, strict=True), strict=False):
            tally.add(cells)
        row_count, total_count = row_count + len(data), total_count + len(totals)
        kept = (kept + totals)[:TOTALS_KEPT]
        last = data[-1] if data else last
    survey = Survey(types_of(tallies), row_count, total_count, kept)
    if total_count or not last or not may_be_total(last) or not _stands_out(last, survey.types):
        return survey
    if not ends_in_sum((row for data, _ in batches(columns, rows()) for row in data), survey.types):
        return survey
    return replace(survey, row_count=row_count - 1, total_count=1, totals=[last])


def _stands_out(row: Row, types: Sequence[ColumnType]) -> bool:
    """It has a label, or a gap in a column that has no other."""
    return any(
        (column.kind == "text" or cell in column.examples) if cell else column.blanks == 1
        for cell, column in zip(row, types, strict=True)
    )


def parts(
    columns: Sequence[str], rows: Iterable[Row], survey: Survey, *, totals: bool
) -> Iterator[list[Row]]:
    """The data rows of a surveyed table, or its total rows, in batches."""
    if totals and survey.total_count == len(survey.totals):
        yield survey.totals
        return
    wanted = survey.row_count
    for data, total_rows in batches(columns, rows):
        yield total_rows if totals else data[:wanted]
        wanted = max(wanted - len(data), 0)
