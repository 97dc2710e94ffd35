"""The record of a table that was read from a page or file. Every cell is text, as in the source."""

from dataclasses import dataclass, field

from headway.caveats import Caveat

Row = list[str]


@dataclass(frozen=True)
class Table:
    name: str  # a lower-case SQL identifier, the same whenever the same table is read
    columns: list[str]  # unique and never empty
    rows: list[list[str]]  # for a table that stays in its file, only the first rows
    row_count: int
    title: str = ""  # of the page or file
    url: str = ""
    section: str = ""  # the headings above it, and its caption
    page: int | None = None
    path: str = ""  # the data file from which SQL reads all rows; "" if `rows` holds them all
    sheet: str = ""
    profile: str = ""  # if `path` is set, the profile of the whole file as JSON, saved to avoid a second scan
    part: int = 0  # its place among the tables of its sheet, from 0
    caveats: list[Caveat] = field(default_factory=list)  # what reading it assumed; they apply to any query
