import json
from dataclasses import asdict

import openpyxl
import pytest

from headway.reading import Document
from headway.reading.data import files
from headway.reading.data.columns import describe, profile_of
from headway.reading.data.files import FIRST_ROWS, tables_in_file
from headway.reading.data.sql import QueryError, query
from headway.reading.table import Table

HEADER = "shop,day,amount\n"
BODY = "Café,01/02/2024,1\n" * 5_500 + "Bar,13/02/2024,1.5\n" * 500
SUMS = "SELECT count(*), sum(amount), min(day), min(shop), max(shop) FROM t"
RIGHT = [["6000", "6250", "2024-02-01", "Bar", "Café"]]


@pytest.fixture(autouse=True)
def small_files_count_as_large(monkeypatch):
    monkeypatch.setattr(files, "WHOLE_BYTES", 10_000)


def stored(tmp_path, text, encoding="utf-8", name="sales.csv"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    [table] = tables_in_file(tmp_path / name)
    return table


def rows(sql, table):
    return query(sql, {"t": table}.get).rows


@pytest.mark.parametrize(
    ("text", "encoding", "direct"),
    [
        (HEADER + BODY, "utf-8", True),
        ((HEADER + BODY).replace("\n", "\r\n"), "utf-8-sig", True),
        (("sep=,\nReport\n\n" + HEADER + BODY).replace(",", ";").replace(".", ","), "utf-8", True),
        (HEADER + BODY + "Total,,6250\n,,\nSource: the till\n", "utf-8", True),
        (HEADER + BODY + ",,6250\n", "utf-8", True),
        (HEADER + BODY.replace("1\nBar", "1\n" + HEADER + "Bar"), "utf-8", False),
        (HEADER + BODY, "utf-16", False),
    ],
    ids=["clean", "windows", "german", "total", "unlabelled total", "second header", "utf-16"],
)
def test_a_large_file_stays_on_disk_and_is_typed_and_summed_over_all_rows(text, encoding, direct, tmp_path):
    table = stored(tmp_path, text, encoding)
    assert len(table.rows) == FIRST_ROWS
    assert describe(table).startswith("6,000 rows; day DATE, amount DECIMAL")
    assert rows(SUMS, table) == RIGHT
    assert profile_of(table).direct == direct


def test_a_large_file_can_be_read_whole():
    [(table, _)] = files.whole_tables((HEADER + BODY).encode(), ".csv")
    assert (len(table.rows), table.path) == (6_000, "")


def test_rows_of_a_large_file_are_numbered_in_order(tmp_path):
    table = stored(tmp_path, HEADER + BODY)
    assert rows("SELECT min(rowid) FROM t WHERE shop = 'Bar'", table) == [["5500"]]


def test_a_stored_table_is_described_without_its_file(tmp_path):
    table = stored(tmp_path, HEADER + BODY)
    (tmp_path / "sales.csv").unlink()
    restored = Table(**json.loads(json.dumps(asdict(table))))
    assert describe(restored) == "6,000 rows; day DATE, amount DECIMAL"
    with pytest.raises(QueryError, match=r"sales\.csv cannot be opened"):
        rows(SUMS, restored)


def test_a_file_that_has_changed_is_typed_again(tmp_path):
    table = stored(tmp_path, HEADER + BODY)
    stored(tmp_path, HEADER + BODY + "Bar,13/02/2024,0.125\n")
    assert rows("SELECT sum(amount) FROM t", table) == [["6250.125"]]


def test_a_file_name_is_not_taken_for_a_pattern(tmp_path):
    stored(tmp_path, HEADER + BODY.replace(",1\n", ",2\n"), name="it's 1.csv")
    assert rows(SUMS, stored(tmp_path, HEADER + BODY, name="it's [1].csv")) == RIGHT


def test_a_large_workbook_is_summed_over_all_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in [["n", "amount"], *([n, 0.1] for n in range(1_000))]:
        book.active.append(row)
    book.save(tmp_path / "sales.xlsx")
    [table] = tables_in_file(tmp_path / "sales.xlsx")
    assert (len(table.rows), rows("SELECT sum(amount) FROM t", table)) == (FIRST_ROWS, [["100"]])


def test_a_profile_stored_in_the_first_format_is_made_again(tmp_path):
    path = tmp_path / "budget.csv"
    path.write_text("item,amount\n" + "roads,3兆\n" * 2_000, encoding="utf-8")
    [table] = tables_in_file(path)
    stored = Document("", "", [table]).to_json()
    profile = json.loads(stored["blocks"][0].pop("profile"))
    profile["types"][1] = {"kind": "text"}
    profile["stamp"] = f"{path.stat().st_size}:{path.stat().st_mtime_ns}"
    stored["blocks"][0]["survey"] = json.dumps(profile)

    [old] = Document.from_json(stored).blocks
    assert profile_of(old).types[1].kind == "text"
    assert rows("SELECT sum(amount) FROM t", old) == [[str(6 * 10**15)]]
