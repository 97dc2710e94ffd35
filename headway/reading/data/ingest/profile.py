"""Profiles a table: finds the types of its columns, and its total rows."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, islice
from typing import Any, Literal

from headway.reading.data.ingest.cells import FormCounts
from headway.reading.data.ingest.figures import Columns, Line, Run
from headway.reading.data.ingest.rows import is_words
from headway.reading.data.ingest.sums import Found, looks_of
from headway.reading.data.ingest.totals import repeated_total, totals_among, totals_in_stream
from headway.reading.data.ingest.type_inference import ColumnType, types_of
from headway.reading.table import Row

BATCH_CELLS = 50_000
ROWS_KEPT = 10  # of each kind of row that a profile quotes
HEAD_ROWS = 1_000  # a longer table is read again for its totals only if there is a sign of one
TAIL_ROWS = 100
MAX_HELD = 100_000  # the rows of a longer table are not held in memory to be added up

Rows = Callable[[], Iterable[Row]]  # gives all the rows each time
Part = Literal["data", "totals", "all"]


@dataclass(frozen=True)
class TableProfile:
    """It is stored as JSON with a large table, so the names of its fields must stay the same."""

    types: list[ColumnType]
    row_count: int  # without the totals
    total_count: int = 0
    totals: list[Row] = field(default_factory=list)  # the first few
    summed: list[int] = field(default_factory=list)  # the numbers of all the total rows
    suspects: list[Row] = field(default_factory=list)  # the first few that may be totals but are kept as data
    stamp: str = ""  # identifies the version of the file, and of the code that profiled it
    direct: bool = False  # whether DuckDB's CSV reader finds the same rows in the file
    left_out: list[Row] = field(default_factory=list)  # the rows that DuckDB's reader must skip
    suspect_ids: list[int] = field(default_factory=list)  # the rowid of every suspect
    doubtful: list[Row] = field(default_factory=list)  # the first few totals that may be data
    repeated: Row = field(default_factory=list)  # a total that the data adds up to more than once
    headings: list[Row] = field(default_factory=list)  # the first few rows that seem to head a group
    heading_count: int = 0
    streamed: bool = True  # the rows of its file can be read one by one, without working out a layout again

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


def _batches(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[list[Row]]:
    """The rows, a few thousand at a time. Repeats of the header are dropped."""
    rows, header = iter(rows), list(columns)
    while batch := list(islice(rows, max(BATCH_CELLS // len(header), 10))):
        yield [row for row in batch if row != header] if len(header) > 1 and header in batch else batch


def profile_rows(columns: Sequence[str], rows: Rows) -> TableProfile:
    forms = [FormCounts() for _ in columns]
    count = 0
    head: list[Row] = []
    last: list[Row] = []
    for batch in _batches(columns, rows()):
        for counts, cells in zip(forms, zip(*batch, strict=True), strict=False):
            counts.add(cells)
        count += len(batch)
        head += batch[: HEAD_ROWS - len(head)]
        last = (last + batch[-TAIL_ROWS:])[-TAIL_ROWS:]
    profile = TableProfile(types_of(forms), count)
    figures = Columns(profile.types, head)
    if not figures.figures:
        return profile

    def again() -> Iterable[Row]:
        return head if count == len(head) else chain.from_iterable(_batches(columns, rows()))

    lines = list(figures.lines(head))
    found = totals_among(lines, figures.steps)
    if count > len(head):
        if not _may_have_totals(found, lines, list(figures.lines(last))):
            return profile
        if count > MAX_HELD:
            found, lines = totals_in_stream(figures.lines(again()), figures.steps, count), []
        else:
            lines = list(figures.lines(again()))
            found = totals_among(lines, figures.steps)
    return _with_totals(profile, forms, found, lines, figures, again())


def _may_have_totals(found: list[Found], head: list[Line], tail: list[Line]) -> bool:
    """Whether a long table has totals in its head, or a row at either end that does not look like data."""
    if any(each.certainty != "possible" for each in found):
        return True
    for line, *beside in (head[:TAIL_ROWS], tail[::-1]):
        run = Run(len(line.figures), beside)
        sizes = (sum(abs(other.figures[place] or 0) for other in beside) for place in range(len(run.sums)))
        is_large = any(0 < size <= abs(figure or 0) for figure, size in zip(line.figures, sizes, strict=True))
        if is_large or looks_of(line, run) == "unlabelled":
            return True
    return False


def _with_totals(
    profile: TableProfile,
    forms: list[FormCounts],
    found: list[Found],
    lines: list[Line],
    figures: Columns,
    rows: Iterable[Row],
) -> TableProfile:
    certainties = {each.line.number: each.certainty for each in found}
    repeated = repeated_total(found, lines, figures.steps)
    headings = _headings(lines)
    wanted = {*certainties, *headings}
    cells = {n: row for n, row in enumerate(islice(rows, max(wanted, default=-1) + 1)) if n in wanted}
    headings = [number for number in headings if is_words(cells[number])]
    summed = [number for number, certainty in certainties.items() if certainty != "possible"]
    suspects = [number for number, certainty in certainties.items() if certainty == "possible"]
    doubtful = [number for number, certainty in certainties.items() if certainty == "likely"]
    # A total's label in a column of years, say, is not a cell that lacks a value.
    for counts, column in zip(forms, zip(*(cells[number] for number in summed), strict=True), strict=False):
        counts.remove(column)
    return replace(
        profile,
        types=types_of(forms),
        row_count=profile.row_count - len(summed),
        total_count=len(summed),
        totals=[cells[number] for number in summed[:ROWS_KEPT]],
        summed=summed,
        suspects=[cells[number] for number in suspects[:ROWS_KEPT]],
        suspect_ids=[number - bisect_left(summed, number) for number in suspects],
        doubtful=[cells[number] for number in doubtful[:ROWS_KEPT]],
        repeated=cells[repeated.number] if repeated else [],
        headings=[cells[number] for number in headings[:ROWS_KEPT]],
        heading_count=len(headings),
    )


def _headings(lines: list[Line]) -> list[int]:
    """The rows without figures, if the table starts with one. Otherwise they are records with blanks."""
    if not lines or lines[0].has_figures or not lines[-1].has_figures:
        return []
    bare = [line.number for line in lines if not line.has_figures]
    return bare if len(bare) + len(lines[0].figures) > 2 and 2 * len(bare) <= len(lines) else []


def selected_batches(
    columns: Sequence[str], rows: Iterable[Row], profile: TableProfile, part: Part
) -> Iterator[list[Row]]:
    """The rows of a profiled table that belong to `part`, in batches."""
    if part == "totals" and profile.total_count == len(profile.totals):
        yield profile.totals
        return
    summed, start = set(profile.summed), 0
    for batch in _batches(columns, rows):
        numbered = enumerate(batch, start)
        yield [row for number, row in numbered if part == "all" or (number in summed) == (part == "totals")]
        start += len(batch)
