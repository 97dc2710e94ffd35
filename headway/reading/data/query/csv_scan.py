"""Reads a large CSV file with DuckDB's reader, which is many times faster than Python's but stricter."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from headway.reading.data.identifiers import quoted, string
from headway.reading.data.ingest.delimited import Delimited
from headway.reading.data.ingest.layout import Layout
from headway.reading.data.ingest.profile import TableProfile
from headway.reading.data.query.connection import connection
from headway.reading.encoding import UTF8
from headway.reading.table import Row


def scan_sql(path: Path, source: Delimited, layout: Layout, profile: TableProfile) -> str:
    """A SELECT for the rows of data, as text."""
    size = layout.positions[-1] + 1
    fields = ", ".join(f"c{index}: 'VARCHAR'" for index in range(size))
    cells = [f"trim(replace(nfc_normalize(coalesce(c{i}, '')), chr(160), ' '))" for i in layout.positions]
    names = ", ".join(f"{cell} AS {quoted(name)}" for cell, name in zip(cells, layout.columns, strict=True))
    literal_path = "".join(f"[{char}]" if char in "*?[" else char for char in str(path))
    conditions = ["true"]
    for row in profile.left_out:
        # Each column in a condition has to be read, and the first two nearly always tell a row apart.
        same = " AND ".join(f"{cell} = {string(text)}" for cell, text in zip(cells[:2], row, strict=False))
        conditions.append(f"NOT ({same})")
    return (
        f"SELECT {names} FROM read_csv({string(literal_path)}, columns = {{{fields}}}, auto_detect = false,"
        f" header = false, skip = {layout.start}, sep = {string(source.separator)}, quote = '\"',"
        " escape = '\"', null_padding = true, strict_mode = false, hive_partitioning = false)"
        f" WHERE {' AND '.join(conditions)}"
    )


def try_direct_read(
    path: Path, source: Delimited, layout: Layout, profile: TableProfile, first: list[Row], footer: list[Row]
) -> TableProfile:
    """The profile, marked `direct` if DuckDB finds the same number of rows, and the same `first` rows."""
    import duckdb

    if source.encoding != UTF8:
        return profile
    left_out = profile.totals + footer
    first = [row for row in first if row not in left_out]
    # Rows of bare separators are only looked for if need be, as that slows every query.
    for rows in (left_out, [*left_out, ["", ""]]):
        direct = replace(profile, direct=True, left_out=rows)
        sql = scan_sql(path, source, layout, direct)
        with connection([path]) as database, suppress(duckdb.Error):
            if list(map(list, database.execute(f"{sql} LIMIT {len(first)}").fetchall())) != first:
                continue
            if database.execute(f"SELECT count(*) FROM ({sql})").fetchall() == [(profile.row_count,)]:
                return direct
    return profile
