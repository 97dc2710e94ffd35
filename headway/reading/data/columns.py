"""What the model is told about a table's columns, and the caveats that come with them."""

from itertools import groupby
from textwrap import shorten

from headway.reading.data.cells import number_in
from headway.reading.data.kinds import ColumnType
from headway.reading.data.names import spelled, unique
from headway.reading.data.survey import Survey, survey_of
from headway.reading.table import Table

TOTALS_SUFFIX = "_totals"
LONGEST_LIST = 700  # a query's own notes repeat the caveats of the columns that it uses


def surveyed(table: Table) -> Survey:
    return Survey.loads(table.survey) if table.survey else survey_of(table.columns, lambda: table.rows)


def describe(table: Table) -> str:
    """One line: the number of rows, each column that is not text with its type, and every caveat."""
    survey = surveyed(table)
    typed = []
    pairs = zip(map(spelled, unique(table.columns)), map(_summary, survey.types), strict=True)
    for summary, run in groupby(pairs, key=lambda pair: pair[1]):
        names = [name for name, _ in run]
        if summary and len(names) > 3:
            typed.append(f"{names[0]} through {names[-1]} {summary}")
        elif summary:
            typed += [f"{name} {summary}" for name in names]
    count = f"{survey.row_count:,} row{'s' * (survey.row_count != 1)}"
    listed = shorten(", ".join(typed), LONGEST_LIST, placeholder=" …")
    return "; ".join(filter(None, [count, listed, totals_note(table, survey)]))


def _summary(column: ColumnType) -> str:
    if column.kind == "text":
        return ""
    said = caveats(column)
    return f"{_type_name(column)} ({'; '.join(said)})" if said else _type_name(column)


def _type_name(column: ColumnType) -> str:
    if column.kind == "duration":
        return "seconds" if column.timed else "seconds (minutes if h:mm)"
    if column.kind == "code":
        return "digits"
    return " in ".join([column.sql, *filter(None, column.units)])


def caveats(column: ColumnType) -> list[str]:
    """What someone who computes with a typed column should know."""
    said = []
    if column.doubt and column.kind == "date":
        said.append(f"ambiguous: {column.doubt} may be day or month first")
    elif number := number_in(column.doubt, "."):
        said.append(f"{column.doubt} is read as {number.value:f}" if "," in column.doubt else _point(column))
    if column.zoned:
        said.append("in UTC")
    if column.misfits:
        examples = ", ".join(map(_shown, column.examples))
        said.append(f"no value in {column.misfits:,} cell{'s' * (column.misfits > 1)}: {examples}")
    return said


def _point(column: ColumnType) -> str:
    return f"the point in {column.doubt} is read as decimal, not thousands"


def totals_note(table: Table, survey: Survey) -> str:
    if not survey.total_count:
        return ""
    example = _shown(" | ".join(dict.fromkeys(filter(None, survey.totals[0]))), 60)
    rows = f"{survey.total_count:,} total row{'s' * (survey.total_count > 1)}"
    return f"{rows} set apart in {table.name}{TOTALS_SUFFIX}: {example}"


def _shown(cell: str, length: int = 24) -> str:
    cell = " ".join(cell.split())
    return f'"{cell}"' if len(cell) <= length else f'"{cell[:length]}…"'
