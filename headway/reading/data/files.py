"""Reads CSV, TSV and XLSX files as tables."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from headway.reading.data.identifiers import identifier, unique
from headway.reading.data.ingest.delimited import Delimited, delimited
from headway.reading.data.ingest.layout import HeaderTest, Layout, body, layout_of, line_of
from headway.reading.data.ingest.profile import TableProfile, profile_rows
from headway.reading.data.ingest.totals import Row
from headway.reading.data.ingest.workbook import sheets
from headway.reading.data.query.csv_scan import scan_sql, try_direct_read
from headway.reading.file_listing import stamp_of
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable

MAX_BYTES = 2_000_000_000
WHOLE_BYTES = 500_000  # the rows of a larger file stay on disk
FIRST_ROWS = 200  # the rows of such a file that are held in memory
HEAD_ROWS = 5_000  # the rows from which the layout of a large file is worked out
_PROFILE_VERSION = 2  # raise it when cells are read differently, so that stored profiles are made again
Opener = Callable[[], BinaryIO]


def tables_in_file(path: Path) -> list[Table]:
    """A table for each sheet that is not empty. A large one stays in its file."""
    path = path.resolve()
    with _errors_naming(path.name):
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise Unreadable(f"It has {size / 1e9:.1f} GB; the limit is 2 GB. Split it.")
        if size <= WHOLE_BYTES:
            return _named(_captioned(path.read_bytes(), path.suffix), path.name, path.as_uri())
        return list(_large_tables(path, _stamp(path)))


def tables_in_bytes(data: bytes, suffix: str, *, title: str, url: str) -> list[Table]:
    with _errors_naming(title):
        return _named(_captioned(data, suffix), title, url)


@contextmanager
def _errors_naming(title: str) -> Iterator[None]:
    """Puts the file's name into the message of any error in reading it."""
    try:
        yield
    except Unreadable as error:
        raise Unreadable(f"{title} cannot be read. {error}", error.kind) from error
    except OSError as error:
        raise Unreadable(f"{title} cannot be opened: {error.strerror}.") from error


def whole_tables(
    data: bytes, suffix: str, is_header: HeaderTest | None = None
) -> Iterator[tuple[Table, list[str]]]:
    """Each sheet's table, as yet unnamed, with the lines above and below it that are not its rows."""
    for sheet, records in _sheets(partial(io.BytesIO, data), suffix):
        if layout := layout_of(records, is_header):
            footer: list[Row] = []
            rows = list(body(records, layout, footer))
            yield Table("", layout.columns, rows, len(rows), sheet=sheet), _notes(layout, footer)


def _captioned(data: bytes, suffix: str) -> list[Table]:
    return [replace(table, section=_caption(notes)) for table, notes in whole_tables(data, suffix)]


def _is_workbook(open_bytes: Opener, suffix: str) -> bool:
    with open_bytes() as file:
        return suffix.lower().lstrip(".") in ("xlsx", "xlsm") or file.read(4) == b"PK\x03\x04"


def _sheets(open_bytes: Opener, suffix: str) -> Iterable[tuple[str, list[Row]]]:
    if _is_workbook(open_bytes, suffix):
        return sheets(open_bytes)
    return [("", list(delimited(open_bytes).records()))]


def _notes(layout: Layout, footer: list[Row]) -> list[str]:
    return [*layout.preamble, *map(line_of, footer)]


def _caption(notes: list[str]) -> str:
    return " · ".join(notes)[:500]


def _named(tables: list[Table], title: str, url: str) -> list[Table]:
    if not tables:
        raise Unreadable("It is empty.", kind="empty")
    stem = PurePosixPath(title).stem
    names = unique(identifier(f"{stem} {table.sheet}" if len(tables) > 1 else stem) for table in tables)
    return [
        replace(
            table,
            name=name,
            title=title,
            url=url,
            section=" · ".join(filter(None, [table.sheet, table.section])),
        )
        for table, name in zip(tables, names, strict=True)
    ]


def _stamp(path: Path) -> str:
    return f"{_PROFILE_VERSION}:{stamp_of(path.stat())}"


def _opener(path: Path) -> Opener:
    return lambda: path.open("rb")


@lru_cache(maxsize=32)
def _large_tables(path: Path, stamp: str) -> list[Table]:
    tables = []
    if _is_workbook(_opener(path), path.suffix):
        for sheet, records in sheets(_opener(path)):
            if layout := layout_of(records):
                tables.append(replace(_large_table(path, stamp, layout, records), sheet=sheet))
    else:
        source, layout = _head(path)
        if layout:
            tables.append(_large_table(path, stamp, layout, source))
    return _named(tables, path.name, path.as_uri())


def _head(path: Path) -> tuple[Delimited, Layout | None]:
    source = delimited(_opener(path))
    return source, layout_of(list(islice(source.records(), HEAD_ROWS)))


def _large_table(path: Path, stamp: str, layout: Layout, source: Delimited | list[Row]) -> Table:
    footer: list[Row] = []

    def rows() -> Iterator[Row]:
        return body(source if isinstance(source, list) else source.records(), layout, footer)

    first = list(islice(rows(), FIRST_ROWS))
    profile = replace(profile_rows(layout.columns, rows), stamp=stamp)
    if isinstance(source, Delimited):
        notes = [[*row, ""][:2] for row in footer]
        profile = try_direct_read(path, source, layout, profile, first, notes)
    count = profile.row_count + profile.total_count
    section = _caption(_notes(layout, footer))
    return Table("", layout.columns, first, count, section=section, path=str(path), profile=profile.dumps())


def refreshed(table: Table) -> Table:
    """The table, read again if its file has changed or its stored profile is of another version."""
    path = Path(table.path)
    if not table.path or (
        table.profile and path.is_file() and TableProfile.loads(table.profile).stamp == _stamp(path)
    ):
        return table
    for fresh in tables_in_file(path):
        if fresh.sheet == table.sheet:
            return replace(fresh, name=table.name)
    raise Unreadable(f"{table.title} no longer has a sheet {table.sheet}.")


def all_rows(table: Table) -> Iterable[Row]:
    if not table.path:
        return table.rows
    path = Path(table.path)
    if table.sheet:
        [(_, grid)] = sheets(_opener(path), only=table.sheet)
        records: Iterable[Row] = grid
        layout = layout_of(grid)
    else:
        source, layout = _head(path)
        records = source.records()
    return body(records, layout, []) if layout else []


def direct_sql(path: Path, profile: TableProfile) -> str:
    """A SELECT by which DuckDB reads a table straight from its file."""
    source, layout = _head(path)
    if layout is None:
        raise Unreadable(f"{path.name} has been emptied.", "empty")
    return scan_sql(path, source, layout, profile)
