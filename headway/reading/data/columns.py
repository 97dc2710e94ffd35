"""Describes a table's columns to the model: their types, and the caveats of computing with them."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import shorten

from headway.caveats import CaveatKind
from headway.reading.data.identifiers import quoted_if_needed, unique
from headway.reading.data.ingest.cells import number_in
from headway.reading.data.ingest.profile import Part, TableProfile, profile_rows
from headway.reading.data.ingest.type_inference import ColumnType
from headway.reading.table import Row, Table
from headway.text.numbers import SCALE_ABBREVIATIONS

SUFFIXES: dict[Part, str] = {"data": "", "totals": "_totals", "all": "_all"}  # of a table's name in SQL
ROWS_SHOWN = 4
LONGEST_LIST = 700  # characters; a query's notes give the caveats of its columns in full


def profile_of(table: Table) -> TableProfile:
    """The table's stored profile if it has one, and otherwise a profile of its rows."""
    return (
        TableProfile.loads(table.profile)
        if table.profile
        else profile_rows(table.columns, lambda: table.rows)
    )


def describe(table: Table) -> str:
    """One line: the number of rows, each column that is not text with its type, and every caveat."""
    profile = profile_of(table)
    typed = []
    pairs = zip(map(quoted_if_needed, unique(table.columns)), map(_summary, profile.types), strict=True)
    for summary, run in groupby(pairs, key=lambda pair: pair[1]):
        names = [name for name, _ in run]
        if summary and len(names) > 3:
            typed.append(f"{names[0]} through {names[-1]} {summary}")
        elif summary:
            typed += [f"{name} {summary}" for name in names]
    count = _counted(profile.row_count, "row")
    listed = shorten(", ".join(typed), LONGEST_LIST, placeholder=" …")
    return "; ".join(filter(None, [count, listed, *(note for _, note in row_notes(table, profile))]))


def _summary(column: ColumnType) -> str:
    if column.kind == "text" and not column.mixes_units:
        return ""
    notes = caveats(column)
    return f"{_type_name(column)} ({'; '.join(notes)})" if notes else _type_name(column)


def _type_name(column: ColumnType) -> str:
    if column.time_of_day:
        return "seconds since midnight"
    if column.kind == "duration":
        return "seconds" if column.timed else "seconds (minutes if h:mm)"
    if column.kind == "code":
        return "DECIMAL, but text to =" if column.decimals else "digits"
    unit = "".join(column.units)
    if unit.isalpha() and len(unit) > 3:  # a word need not be a unit, as in "2007 Worlds"
        return f'{column.sql} from the number before "{unit}"'
    return f"{column.sql} in {unit}" if unit else column.sql


def caveats(column: ColumnType) -> list[str]:
    """What someone who computes with a typed column should know."""
    examples, unit = ", ".join(map(_shown, column.examples)), "".join(column.units)
    if column.mixes_units:
        return [
            f"numbers with different units, currencies or suffixes, not comparable as they stand: {examples}"
        ]
    notes = []
    if column.scaled:
        notes.append("k, M and B are read as thousand, million and billion")
    if unit in SCALE_ABBREVIATIONS:
        notes.append(f'"{unit}" is kept as the unit, not multiplied out')
    if column.unitless:
        notes.append(f'{_counted(column.unitless, "cell")} without "{unit}" counted as if with it')
    if column.doubt and column.kind == "date":
        notes.append(f"ambiguous: {column.doubt} may be day or month first")
    elif number := number_in(column.doubt, column.mark):
        grouped = column.mark not in column.doubt
        notes.append(f"{column.doubt} is read as {number.value:f}" if grouped else _point(column))
    if column.zoned:
        notes.append("in UTC")
    if column.misfits:
        notes.append(f"no value in {_counted(column.misfits, 'cell')}: {examples}")
    return notes


def _point(column: ColumnType) -> str:
    return f"the point in {column.doubt} is read as decimal, not thousands"


def row_notes(
    table: Table, profile: TableProfile, part: Part = "data", *, counts: bool = True
) -> Iterator[tuple[CaveatKind, str]]:
    """Which rows a query of this part leaves out or takes in, and how to choose otherwise.

    `counts` says whether the query may count rows, which is all that a row without figures can change.
    """
    name, totals = table.name, _counted(profile.total_count, "total row")
    if part == "totals":
        return
    if part == "all" and profile.total_count:
        rows = _rows_shown(profile.totals, profile.total_count)
        yield "assumed", f"SQL on {name}_all includes {totals}, computed from the other rows: {rows}"
    elif profile.total_count:
        rows = _rows_shown(profile.totals, profile.total_count)
        yield (
            "left_out",
            f"SQL on {name} skips {totals} of the source (query {name}_totals for totals): {rows}",
        )
        if profile.doubtful:
            which = "" if profile.doubtful == profile.totals else f" ({_rows_shown(profile.doubtful)})"
            yield (
                "assumed",
                f"only the figures suggest this{which}, so query {name}_all if the label shows ordinary data",
            )
    if profile.suspects:
        rows = _rows_shown(profile.suspects, len(profile.suspect_ids))
        ids = ", ".join(map(str, profile.suspect_ids[:ROWS_SHOWN]))
        place = f" (rowid {ids})" if part == "data" else ""
        yield "assumed", f"SQL includes rows that may be totals, so filter out any that is: {rows}{place}"
    if profile.repeated:
        row = _row_shown(profile.repeated)
        yield "assumed", f"the rows add up to {row} more than once, so sum only one breakdown of it"
    if profile.headings and counts:
        rows = _rows_shown(profile.headings, profile.heading_count)
        yield "assumed", f"count(*) includes rows with no figures, which may be headings: {rows}"


def _rows_shown(rows: list[Row], count: int = 0) -> str:
    more = max(count, len(rows)) - ROWS_SHOWN
    return ", ".join(map(_row_shown, rows[:ROWS_SHOWN])) + f" and {more:,} more" * (more > 0)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _row_shown(row: list[str]) -> str:
    return _shown(" | ".join(dict.fromkeys(filter(None, row))), 60)


def _shown(cell: str, length: int = 24) -> str:
    cell = " ".join(cell.split())
    return f'"{cell}"' if len(cell) <= length else f'"{cell[:length]}…"'
