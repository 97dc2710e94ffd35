"""A table as it stands in its source: every cell is text."""

from dataclasses import dataclass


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
    path: str = ""  # the data file from which SQL reads all rows; "" where `rows` is whole
    sheet: str = ""
    survey: str = ""  # with `path`: what a pass over the whole file found, as JSON, so that it is made once
