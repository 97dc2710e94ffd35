import csv
import io
import zipfile
from datetime import date, datetime, time, timedelta

import duckdb
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.reading.data.files import MAX_BYTES, tables_in_bytes, tables_in_file
from headway.reading.data.identifiers import RESERVED, identifier
from headway.reading.data.sql import query
from headway.reading.unreadable import Unreadable

COLUMNS = ["city", "zip", "amount"]
ROWS = [["Zürich", "08001", "12.5"], ["Oslo", "00150", "7"], ["Lima", "15001", "30"]]
CLEAN = "city,zip,amount\nZürich,08001,12.5\nOslo,00150,7\nLima,15001,30\n"
HEADER, BODY = CLEAN.split("\n", 1)


def read(content, suffix=".csv"):
    data = content.encode() if isinstance(content, str) else content
    [table] = tables_in_bytes(data, suffix, title=f"sales{suffix}", url="https://example.org/sales")
    return table


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Sales report\n\n" + CLEAN,
    "title with a comma": "Sales, 2024\n\n" + CLEAN.replace(",", ";"),
    "title directly above": "Sales report\n" + CLEAN,
    "padded title": "Sales report,,\n,,\n" + CLEAN,
    "comments": "# Exported: today\n# Source: the shop, Oslo\n" + CLEAN,
    "details": "Account,Main\nPeriod,2024\n\n" + CLEAN,
    "a detail directly above": "Exported,2024-01-31\n" + CLEAN,
    "empty rows": CLEAN.replace("\nOslo", "\n\n,,\nOslo") + ",,\n\n",
    "empty columns": "".join(f",{line.replace(',', ',,')},\n" for line in CLEAN.splitlines()),
    "footer": CLEAN + "\nFigures are before tax and duties\nSource: the shop,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "space after a closing quote": CLEAN.replace("12.5", '"12.5" '),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_file_as_people_save_it_gives_the_same_table(variant):
    table = read(VARIANTS[variant])
    assert (table.columns, table.rows, table.row_count) == (COLUMNS, ROWS, 3)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["Bane 👩‍🔧 ✅", "Acme"]),
        ("utf-8", ["羔芳劲缚", "Acme"]),
        ("cp1252", ["Société Générale", "Nestlé", "Müller GmbH"]),
        ("cp1251", ["Газпром", "Сбербанк России", "Яндекс"]),
        ("cp932", ["トヨタ自動車", "ソニーグループ", "任天堂"]),
        ("cp949", ["삼성전자", "현대자동차", "네이버"]),
        ("gbk", ["中国石油天然气集团", "中国工商银行", "华为技术有限公司"]),
    ],
)
def test_names_survive_the_encodings_that_spreadsheets_save(encoding, names):
    text = "company,rank\n" + "".join(f"{name},{rank}\n" for rank, name in enumerate(names, 1))
    assert [row[0] for row in read(text.encode(encoding)).rows] == names


def test_titles_and_footnotes_are_kept_beside_the_table():
    assert read(f"In thousands\n\n{CLEAN}Source: the shop\n").section == "In thousands · Source: the shop"


def test_rows_that_are_short_of_cells_are_filled_and_never_taken_for_footnotes():
    table = read("company,country,note\nAcme,France\nBolt\nThe Big Four Word Company\n")
    assert table.rows == [["Acme", "France", ""], ["Bolt", "", ""], ["The Big Four Word Company", "", ""]]


@pytest.mark.parametrize(
    "cells", [["Apple, Inc.", "Tesla, Inc.", "IBM"], ["Paris, France", "Rome, Italy"], ["1,5", "2,25"]]
)
def test_commas_in_a_file_of_one_column_are_punctuation(cells):
    table = read("\n".join(["item", *cells]))
    assert (table.columns, table.rows) == (["item"], [[cell] for cell in cells])


@pytest.mark.parametrize("top", ["goal\n\n", "My research list\n\ngoal\n", "# From: me\ngoal\n"])
def test_a_single_column_loses_no_row_to_its_header(top):
    table = read(top + "Who founded Acme?\n\nWhere is Bolt?\n")
    assert (table.columns, table.row_count) == (["goal"], 2)


@pytest.mark.parametrize("above", ["Acme,urgent\n", "Acme,10\nBolt,20\n", "Acme,urgent\n\n"])
@pytest.mark.parametrize("name", ["Source of the Nile?", "Source Interlink", "Note Inc", "#1 Cochran"])
def test_a_row_that_starts_like_a_footnote_stays_and_so_do_those_after_it(above, name):
    table = read(f"company,notes\n{above}{name},\nThe Big Four Word Company,\n")
    assert table.rows[-2:] == [[name, ""], ["The Big Four Word Company", ""]]


@pytest.mark.parametrize(
    "text",
    [
        "name,city,,\nAnn,Rome,x,y\nBen,Oslo,,\n",
        "name,city,,\nAnn,Rome,x,y\nBen,Oslo,p,q\n",
        "name,,city,\nAnn,x,Rome,y\nBen,,Oslo,\n",
        "name,born,died,\nAnn,1950,2000,check\nBen,1951,2001,ask\n",
        "name,age,\nAnn,about 30,check\nBen,31,\n",
        "name,\nAnn,check\nBen,\n",
    ],
)
def test_an_unheaded_column_of_notes_costs_no_row(text):
    table = read(text)
    assert (table.columns[0], [row[0] for row in table.rows]) == ("name", ["Ann", "Ben"])


def test_decimal_commas_do_not_pass_for_separators():
    assert read("a;b\n1,5;2,5\n3,5;4,5\n").rows == [["1,5", "2,5"], ["3,5", "4,5"]]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Oslo,7\nLima,30\n", ["column_1", "column_2"]),
        ("city,2023,2024\nOslo,7,8\nLima,30,31\n", ["city", "2023", "2024"]),
        (",amount\nOslo,7\nLima,30\n", ["column_1", "amount"]),
        ("city,n,N\nOslo,7,8\nLima,30,31\n", ["city", "n", "N_2"]),
        ("city,mass\n,kg\nOslo,7\nLima,30\n", ["city", "mass (kg)"]),
        ("Place,Sales,\ncity,net,gross\nOslo,7,8\nLima,30,31\n", ["Place city", "Sales net", "Sales gross"]),
        (",Sales,\ncity,net,gross\nOslo,7,8\nLima,30,31\n", ["city", "net", "gross"]),
    ],
)
def test_the_header_is_told_from_the_data(text, columns):
    table = read(text)
    assert (table.columns, [row[0] for row in table.rows]) == (columns, ["Oslo", "Lima"])


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        (CLEAN + "Rome,00100,1,234\n", ".csv", "Row 5 has a cell under no heading"),
        (CLEAN.replace("Oslo", '"Oslo'), ".csv", "quotation mark"),
        (" \n\n", ".csv", "empty"),
        (b"", ".csv", "empty"),
        (bytes(range(256)) * 20, ".csv", "not text"),
        (b"x" * 2_000_000, ".csv", "line of over"),
        (b"\xd0\xcf\x11\xe0 locked", ".xlsx", "password"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_cannot_be_read_is_refused_with_the_file_and_the_cause(content, suffix, cause):
    with pytest.raises(Unreadable, match=f"sales.*{cause}"):
        read(content, suffix)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(Unreadable, match="limit is 2 GB"):
        tables_in_file(tmp_path / "huge.csv")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Unreadable, match=r"gone\.csv cannot be opened"):
        tables_in_file(tmp_path / "gone.csv")


CELLS = st.text('abé東 ,;"\n|', min_size=1).map(lambda text: f"x{text}x".replace(" \n", "\n"))


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator):
    rows = [[str(n), a, f"{b}y"] for n, (a, b) in enumerate(rows)]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["id", "one", "two"], *rows])
    stripped = [["\n".join(line.rstrip(" ") for line in cell.split("\n")) for cell in row] for row in rows]
    assert read(file.getvalue()).rows == stripped


@pytest.mark.parametrize(
    "stem", ["Sales Q1 (final)", "2024", "order", "매출", "ยอดขาย", "Продажи", "--", "a'b"]
)
def test_a_table_is_named_so_that_sql_needs_no_quotes(stem, tmp_path):
    path = tmp_path / f"{stem}.csv"
    path.write_text(CLEAN, encoding="utf-8")
    [table] = tables_in_file(path)
    assert (table.title, table.url) == (path.name, path.as_uri())
    assert query(f"SELECT count(*) FROM {table.name}", {table.name: table}.get).rows == [["3"]]


def test_every_word_that_duckdb_reserves_is_avoided():
    sql = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
    assert {word for (word,) in duckdb.connect().execute(sql).fetchall()} <= RESERVED
    assert identifier("Select") == "t_select"


def test_each_sheet_with_content_is_a_table():
    book = workbook(COLUMNS, *ROWS)
    book.active.title = "Q1 2024"
    book.create_sheet("Empty")
    book.create_sheet("東京").append(["a", "b"])
    first, second = tables_in_bytes(saved(book), ".xlsx", title="Sales.xlsx", url="")
    assert (first.name, first.rows, second.name) == ("sales_q1_2024", ROWS, "sales_東京")


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (2010, "General", "2010"),
        (0.1 + 0.2, "General", "0.3"),
        (1e-7, "General", "0.0000001"),
        (0.125, "0%", "12.5%"),
        (1, "0.0%", "100%"),
        (12, '0"%"', "12"),
        (501, "00000", "00501"),
        ("007", "@", "007"),
        (True, "General", "TRUE"),
        (date(2024, 2, 1), "mm/dd/yy", "2024-02-01"),
        (datetime(2024, 2, 1, 9, 30), "yyyy-mm-dd h:mm", "2024-02-01 09:30:00"),
        (time(2, 6, 51), "h:mm:ss", "2:06:51"),
        (timedelta(hours=26, seconds=5), "[h]:mm:ss", "26:00:05"),
        ("#DIV/0!", "General", "#DIV/0!"),
        ("=1+1", "General", "#NOT CALCULATED"),
    ],
)
def test_a_workbook_cell_says_what_it_shows(value, number_format, text):
    book = workbook(["name", "value", "more"], ["a", value, "b"])
    book.active["B2"].number_format = number_format
    assert read(saved(book), ".xlsx").rows == [["a", text, "b"]]


def test_merged_labels_are_repeated_and_merged_amounts_are_not():
    book = workbook(["Report"], ["Region", "Sales"], [None, "net", "gross"], ["North", 1, 5], [None, 2])
    for cells in ("A1:C1", "A2:A3", "B2:C2", "A4:A5", "C4:C5"):
        book.active.merge_cells(cells)
    table = read(saved(book), ".xlsx")
    assert table.columns == ["Region", "Sales net", "Sales gross"]
    assert table.rows == [["North", "1", "5"], ["North", "2", ""]]


def test_an_archive_that_is_no_workbook_is_refused():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.txt", "a")
    with pytest.raises(Unreadable, match="not an XLSX"):
        read(file.getvalue(), ".xlsx")
