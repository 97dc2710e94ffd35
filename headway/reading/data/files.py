"""Reads CSV and TSV files and workbooks as tables."""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from headway.caveats import Caveat
from headway.evidence import Passage
from headway.reading.blocks import pieces
from headway.reading.data.identifiers import identifier, unique
from headway.reading.data.ingest.delimited import Delimited, delimited
from headway.reading.data.ingest.labels import group_columns
from headway.reading.data.ingest.layout import HeaderTest, Layout, body, layout_of
from headway.reading.data.ingest.profile import TableProfile, profile_rows
from headway.reading.data.ingest.regions import regions, watched_for_headers
from headway.reading.data.ingest.rows import line_of
from headway.reading.data.ingest.sheet_tables import (
    SheetTable,
    caveat,
    layout_caveats,
    remove_marks,
    tables_in_records,
    tables_in_sheet,
)
from headway.reading.data.ingest.workbooks.opening import is_workbook, sheets
from headway.reading.data.ingest.workbooks.sheet import grid_of
from headway.reading.data.query.csv_scan import scan_sql, try_direct_read
from headway.reading.document import Document
from headway.reading.file_listing import stamp_of
from headway.reading.isolation import CPU_SECONDS, isolated, report_progress
from headway.reading.table import Row, Table
from headway.reading.unreadable import Unreadable

MAX_BYTES = 2_000_000_000
WHOLE_BYTES = 500_000  # the rows of a larger file stay on disk
REPORT_BYTES = 20_000_000  # a larger CSV file is always read as one plain table
FIRST_ROWS = 200  # the rows of a large file that are held in memory
HEAD_ROWS = 5_000  # the rows from which the layout of a large file is worked out
LONGEST_CAPTION = 500
SECONDS_PER_MB = 10  # of CPU time, for a workbook
_PROFILE_VERSION = 3  # raise it when cells are read differently, so that stored profiles are made again
Opener = Callable[[], BinaryIO]
Keep = Callable[[Table], Table]  # cuts a table down to what is held in memory


def read_file(path: Path) -> Document:
    """The file's tables, then any notes that are too long for a caption. A large table stays in its file."""
    path = path.resolve()
    with _errors_naming(path.name):
        size = path.stat().st_size
        if size > MAX_BYTES:
            raise Unreadable(f"It has {size / 1e9:.1f} GB; the limit is 2 GB. Split it.")
        if size <= WHOLE_BYTES:
            return _whole_document(path.read_bytes(), path.suffix, path.name, path.as_uri())
        return _large_document(path, _stamp(path))


def read_bytes(data: bytes, suffix: str, *, title: str, url: str) -> Document:
    with _errors_naming(title):
        return _whole_document(data, suffix, title, url)


def _whole_document(data: bytes, suffix: str, title: str, url: str) -> Document:
    open_bytes = partial(io.BytesIO, data)
    return _document(*_contained(open_bytes, suffix, title, len(data)), title, url)


def tables_in_file(path: Path) -> list[Table]:
    return read_file(path).tables


def tables_in_bytes(data: bytes, suffix: str, *, title: str, url: str) -> list[Table]:
    return read_bytes(data, suffix, title=title, url=url).tables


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
    """Each visible sheet as one plain table with no name, and the lines above and below it."""
    open_bytes = partial(io.BytesIO, data)
    grids = []
    if is_workbook(open_bytes, suffix):
        for sheet in sheets(open_bytes):
            remove_marks(sheet)
            grids.append((sheet.name, grid_of(sheet).rows))
    else:
        grids.append(("", list(delimited(open_bytes).records())))
    for name, records in grids:
        if layout := layout_of(records, is_header):
            footer: list[Row] = []
            rows = list(body(records, layout, footer))
            yield Table("", layout.columns, rows, len(rows), sheet=name), _notes(layout, footer)


def _notes(layout: Layout, footer: list[Row]) -> list[str]:
    return [*layout.preamble, *map(line_of, footer)]


def _contained(
    open_bytes: Opener, suffix: str, title: str, size: int, keep: Keep | None = None
) -> tuple[list[SheetTable], list[str]]:
    """As `_read`, but a workbook is read in a child process, since a damaged one can crash its library."""
    read = partial(_read, open_bytes, suffix, keep)
    if not is_workbook(open_bytes, suffix):
        return read()
    seconds = CPU_SECONDS + size / 1e6 * SECONDS_PER_MB
    report_progress(seconds)  # for when this is such a process already
    return isolated(read, title, seconds)


def _read(
    open_bytes: Opener, suffix: str, keep: Keep | None = None, only: str = ""
) -> tuple[list[SheetTable], list[str]]:
    """The tables, each as `keep` returns it, and the names of the hidden sheets."""
    keep = keep or (lambda table: table)
    if not is_workbook(open_bytes, suffix):
        found = tables_in_records(list(delimited(open_bytes).records()))
        return [SheetTable(keep(table), notes) for table, notes in found], []
    found, hidden = [], []
    for sheet in sheets(open_bytes, only):
        hidden += [sheet.name] * sheet.hidden
        found += [SheetTable(keep(table), notes) for table, notes in tables_in_sheet(sheet)]
    return found, hidden


def _document(found: list[SheetTable], hidden: list[str], title: str, url: str) -> Document:
    if not found:
        raise Unreadable("Its sheets are empty or hidden." if hidden else "It is empty.", kind="empty")
    stem, several = PurePosixPath(title).stem, len({table.sheet for table, _ in found}) > 1
    names = unique(identifier(f"{stem} {table.sheet}" if several else stem) for table, _ in found)
    tables, passages = [], []
    for (table, notes), name in zip(found, names, strict=True):
        caption = " · ".join(filter(None, [table.sheet, *notes]))
        if len(caption) > LONGEST_CAPTION or not table.columns:
            caption = caption[:LONGEST_CAPTION] + "…"
            section = f"Notes on table {name}" if table.columns else table.sheet
            passages += [Passage(text, title, url, section=section) for text in pieces("\n".join(notes))]
        if not table.columns:
            continue
        caveats = [
            Caveat(kind=each["kind"], source=url, text=f"In table {name} of {title}, {each['text']}")
            for each in table.caveats
        ]
        tables.append(replace(table, name=name, title=title, url=url, section=caption, caveats=caveats))
    left_out = [
        Caveat(kind="hidden", source=url, text=f'The hidden sheet "{sheet}" of {title} was left out.')
        for sheet in hidden
    ]
    return Document(title, url, [*tables, *passages], left_out + [c for t in tables for c in t.caveats])


def _stamp(path: Path) -> str:
    return f"{_PROFILE_VERSION}:{stamp_of(path.stat())}"


def _opener(path: Path) -> Opener:
    return partial(_opened, path)  # unlike a lambda, it can be sent to a child process


def _opened(path: Path) -> BinaryIO:
    return path.open("rb")


@lru_cache(maxsize=32)
def _large_document(path: Path, stamp: str) -> Document:
    if not is_workbook(_opener(path), path.suffix) and (plain := _streamed(path, stamp)):
        return _document([plain], [], path.name, path.as_uri())
    found = _contained(
        _opener(path), path.suffix, path.name, path.stat().st_size, partial(_shortened, path, stamp)
    )
    return _document(*found, path.name, path.as_uri())


def _shortened(path: Path, stamp: str, table: Table) -> Table:
    if not table.columns:
        return table
    profile = replace(profile_rows(table.columns, lambda: table.rows), stamp=stamp, streamed=False)
    return replace(table, rows=table.rows[:FIRST_ROWS], path=str(path), profile=profile.dumps())


def _head(path: Path) -> tuple[Delimited, list[Row], Layout | None]:
    source = delimited(_opener(path))
    head = list(islice(source.records(), HEAD_ROWS))
    return source, head, layout_of(head)


def _streamed(path: Path, stamp: str) -> SheetTable | None:
    """A CSV file as one plain table. None if it has a more complex layout, and is small enough to hold."""
    source, head, layout = _head(path)
    if layout is None:
        raise Unreadable("It is empty.", kind="empty")
    can_hold = path.stat().st_size <= REPORT_BYTES
    footer: list[Row] = []
    headers: list[Row] = []

    def rows() -> Iterator[Row]:
        return body(watched_for_headers(source.records(), head, layout, headers), layout, footer)

    try:
        first = list(islice(rows(), FIRST_ROWS))
        is_report = len(regions(head)) > 1 or bool(group_columns(first))
        if is_report and can_hold:
            return None
        profile = replace(profile_rows(layout.columns, rows), stamp=stamp)
    except Unreadable:
        if headers and can_hold:  # a later table may be wider than the first
            return None
        raise
    if headers and can_hold:
        return None
    caveats = layout_caveats(layout)
    if headers or is_report:
        text = (
            "all rows are read as they stand, though the file seems to hold several tables or to give a "
            f"label only once for each group. Split it into files of under {REPORT_BYTES // 10**6} MB."
        )
        caveats.append(caveat("assumed", text))
    profile = try_direct_read(path, source, layout, profile, first, [[*row, ""][:2] for row in footer])
    count = profile.row_count + profile.total_count
    table = Table("", layout.columns, first, count, path=str(path), profile=profile.dumps(), caveats=caveats)
    return SheetTable(table, _notes(layout, footer))


def refreshed(table: Table) -> Table:
    """The table, read again if its file has changed or its stored profile is of another version."""
    path = Path(table.path)
    if not table.path or (
        table.profile and path.is_file() and TableProfile.loads(table.profile).stamp == _stamp(path)
    ):
        return table
    for fresh in tables_in_file(path):
        if (fresh.sheet, fresh.part) == (table.sheet, table.part):
            return replace(fresh, name=table.name)
    raise Unreadable(f"{table.title} no longer has the table {table.name}.")


def all_rows(table: Table) -> Iterable[Row]:
    if not table.path or len(table.rows) == table.row_count:
        return table.rows
    path = Path(table.path)
    if not TableProfile.loads(table.profile).streamed:
        found, _ = _read(_opener(path), path.suffix, only=table.sheet)
        return found[table.part].table.rows
    source, _, layout = _head(path)
    return body(source.records(), layout, []) if layout else []


def direct_sql(path: Path, profile: TableProfile) -> str:
    """A SELECT by which DuckDB reads a table straight from its file."""
    source, _, layout = _head(path)
    if layout is None:
        raise Unreadable(f"{path.name} has been emptied.", "empty")
    return scan_sql(path, source, layout, profile)
