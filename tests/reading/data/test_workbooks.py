"""The same sheets in each of the three formats."""

import io
import random
import zipfile
from dataclasses import dataclass, field
from datetime import date

import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from headway.reading.data.files import read_bytes, whole_tables
from headway.reading.data.sql import QueryError, query
from headway.reading.loading import load
from headway.reading.unreadable import Unreadable


@dataclass
class Raised:
    text: str
    mark: str


@dataclass
class Shown:
    value: float
    symbol: str  # % or a currency


@dataclass
class Sheet:
    rows: list
    name: str = "Data"
    hidden: bool = False
    hidden_rows: tuple = ()
    hidden_columns: tuple = ()
    merges: list = field(default_factory=list)  # top, bottom, left and right, all included


def code(cell):
    return "0.0%" if cell.symbol == "%" else f"[${cell.symbol}-409] #,##0"


def xlsx(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for sheet in sheets:
        page = book.create_sheet(sheet.name)
        page.sheet_state = "hidden" if sheet.hidden else "visible"
        for y, row in enumerate(sheet.rows, 1):
            page.row_dimensions[y].hidden = y - 1 in sheet.hidden_rows
            for x, cell in enumerate(row, 1):
                if isinstance(cell, Shown):
                    page.cell(y, x, cell.value).number_format = code(cell)
                elif isinstance(cell, Raised):
                    raised = TextBlock(InlineFont(vertAlign="superscript"), cell.mark)
                    page.cell(y, x).value = CellRichText(cell.text, raised)
                else:
                    page.cell(y, x, cell)
        for x in sheet.hidden_columns:
            page.column_dimensions[chr(65 + x)].hidden = True
        for top, bottom, left, right in sheet.merges:
            page.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(*sheets):
    book = xlwt.Workbook()
    for sheet in sheets:
        page = book.add_sheet(sheet.name, cell_overwrite_ok=True)
        page.visibility = int(sheet.hidden)
        for merge in sheet.merges:
            page.merge(*merge)
        for y, row in enumerate(sheet.rows):
            page.row(y).hidden = y in sheet.hidden_rows
            for x, cell in enumerate(row):
                if isinstance(cell, Shown):
                    page.write(y, x, cell.value, xlwt.easyxf(num_format_str=code(cell)))
                elif isinstance(cell, Raised):
                    page.write_rich_text(
                        y, x, [cell.text, (cell.mark, xlwt.easyfont("escapement superscript"))]
                    )
                elif isinstance(cell, date):
                    page.write(y, x, cell, xlwt.easyxf(num_format_str="dd/mm/yy"))
                else:
                    page.write(y, x, cell)
        for x in sheet.hidden_columns:
            page.col(x).hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods_cell(cell, spans=""):
    match cell:
        case None:
            return "<table:table-cell/>"
        case Shown(value, "%"):
            kind = f'"percentage" office:value="{value}"'
        case Shown(value, symbol):
            kind = f'"currency" office:value="{value}" office:currency="{symbol}"'
        case date():
            kind = f'"date" office:date-value="{cell}"'
        case int() | float():
            kind = f'"float" office:value="{cell}"'
        case _:
            kind = '"string"'
    text = (
        f'{cell.text}<text:span text:style-name="up">{cell.mark}</text:span>'
        if isinstance(cell, Raised)
        else cell
    )
    return f"<table:table-cell{spans} office:value-type={kind}><text:p>{text}</text:p></table:table-cell>"


def ods_file(tables):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    styles = (
        '<style:style style:name="hide"><style:table-properties table:display="false"/></style:style>'
        '<style:style style:name="up"><style:text-properties style:text-position="super 58%"/></style:style>'
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
            "</office:document-content>",
        )
    return file.getvalue()


def ods(*sheets):
    xml, collapsed = "", ' table:visibility="collapse"'
    for sheet in sheets:
        spans = {
            (top, left): f' table:number-rows-spanned="{bottom - top + 1}"'
            f' table:number-columns-spanned="{right - left + 1}"'
            for top, bottom, left, right in sheet.merges
        }
        xml += f'<table:table table:name="{sheet.name}" table:style-name="{"hide" * sheet.hidden}">'
        xml += "".join(f"<table:table-column{collapsed * (x in sheet.hidden_columns)}/>" for x in range(9))
        for y, row in enumerate(sheet.rows):
            cells = "".join(ods_cell(cell, spans.get((y, x), "")) for x, cell in enumerate(row))
            xml += f"<table:table-row{collapsed * (y in sheet.hidden_rows)}>{cells}</table:table-row>"
        xml += '<table:table-row table:number-rows-repeated="1048000">'
        xml += '<table:table-cell table:number-columns-repeated="16384"/></table:table-row></table:table>'
    return ods_file(xml)


@pytest.fixture(params=[xlsx, xls, ods])
def write(request):
    return request.param


def read(write, *sheets):
    return read_bytes(write(*sheets), write.__name__, title=f"book.{write.__name__}", url="file:///book")


def test_a_file_is_loaded_with_its_cells_as_they_are_shown(write, tmp_path):
    rows = [
        ["name", "day", "share", "fee", "n"],
        ["Åsa", date(2024, 2, 1), Shown(0.125, "%"), Shown(-9.5, "€"), 7],
    ]
    path = tmp_path / f"book.{write.__name__}"
    path.write_bytes(write(Sheet(rows)))
    assert load(path).tables[0].rows == [["Åsa", "2024-02-01", "12.5%", "-€9.5", "7"]]


def test_a_hidden_sheet_is_left_out_with_a_caveat(write):
    sheets = Sheet([["a", "b"], ["x", 1]]), Sheet([["a", "b"], ["secret", 2]], "Draft", hidden=True)
    document = read(write, *sheets)
    assert "secret" not in str(document.to_json())
    assert [(caveat["kind"], '"Draft"' in caveat["text"]) for caveat in document.caveats] == [
        ("hidden", True)
    ]
    assert [table.sheet for table, _ in whole_tables(write(*sheets), write.__name__)] == ["Data"]


def test_hidden_rows_and_columns_count_and_each_query_says_so(write):
    rows = [["name", "n", "old"], ["Ann", 1, 5], ["Ben", 20, 6], ["Cy", 300, 8]]
    document = read(write, Sheet(rows, hidden_rows=(2,), hidden_columns=(2,)))
    selection = query("SELECT sum(n) FROM book", {"book": document.tables[0]}.get)
    assert (selection.rows, selection.caveats) == ([["321"]], document.caveats)
    assert [
        'row 3 ("Ben 20 6")' in each["text"] or 'column C ("old")' in each["text"]
        for each in selection.caveats
    ] == [True, True]


def test_raised_footnote_marks_leave_their_cells_and_powers_stay(write):
    rows = [
        ["town", Raised("area in km", "2")],
        [Raised("Ayr", "1, 4"), Raised("75", "3")],
        [Raised("1", "st"), Raised("10", "6")],
    ]
    [table] = read(write, Sheet(rows)).tables
    assert [table.columns, *table.rows] == [["town", "area in km²"], ["Ayr", "75"], ["1st", "10^6"]]
    assert "Footnote [4] is on: Ayr · Footnote [3] is on: Ayr 75" in table.section


def test_a_merged_amount_counts_once_even_if_it_looks_like_a_year(write):
    rows = [["name", "year", "fee"], ["Ann", 2023, 1990], ["Ben"], ["Cy", 2024, 40]]
    [table] = read(write, Sheet(rows, merges=[(1, 2, 1, 1), (1, 2, 2, 2)])).tables
    assert table.rows == [["Ann", "2023", "1990"], ["Ben", "2023", ""], ["Cy", "2024", "40"]]


def test_columns_that_only_widen_merged_cells_are_dropped(write):
    rows = [["name", None, "fee"], ["Ann", None, 3], ["Ben", None, 4]]
    [table] = read(write, Sheet(rows, merges=[(y, y, x, x + 1) for y in range(3) for x in (0, 2)])).tables
    assert [table.columns, *table.rows] == [["name", "fee"], ["Ann", "3"], ["Ben", "4"]]


def test_amounts_formatted_in_different_currencies_have_no_single_sum(write):
    rows = [["name", "fee"], ["Ann", Shown(5, "£")], ["Ben", Shown(7, "£")], ["Cy", Shown(900, "SEK")]]
    [table] = read(write, Sheet(rows)).tables
    with pytest.raises(QueryError, match="different units or currencies: £5, 900 SEK"):
        query("SELECT sum(fee) FROM book", {"book": table}.get)


def test_a_sheet_of_paragraphs_is_read_as_prose(write):
    text = "Each household was visited twice, in the spring and again in the autumn."
    document = read(write, Sheet([["About the survey"], [None, text], [None, text.upper()]]))
    assert (document.tables, text in document.blocks[0].text) == ([], True)


def test_a_damaged_file_is_read_or_refused_and_never_raises_anything_else(write):
    data, chance, refused = write(Sheet([["a", "b"], ["x", 1]])), random.Random(0), 0
    for _ in range(30):
        at = chance.randrange(8, len(data))
        for damaged in (data[:at], data[:at] + chance.randbytes(4) + data[at + 4 :]):
            try:
                list(whole_tables(damaged, write.__name__))
            except Unreadable:
                refused += 1
    assert refused > 15


def test_a_cell_in_the_far_corner_of_a_sheet_is_only_a_note():
    book = openpyxl.Workbook()
    book.active.append(["name", "n"])
    book.active.append(["Ann", 4])
    book.active["XFD1048576"] = "end"
    book.save(file := io.BytesIO())
    [table] = read_bytes(file.getvalue(), ".xlsx", title="book.xlsx", url="").tables
    assert (table.rows, table.section) == ([["Ann", "4"]], "Sheet · end")


@pytest.mark.parametrize(("rows", "columns"), [(1_000_000, 16_000), (10**12, 1), (1, 10**12)])
def test_cells_repeated_past_the_limits_are_refused(rows, columns):
    cell = ods_cell("x", f' table:number-columns-repeated="{columns}"')
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    with pytest.raises(Unreadable, match="Save it as CSV"):
        read_bytes(ods_file(f'<table:table table:name="S">{row}</table:table>'), ".ods", title="b", url="")


def test_text_that_is_only_named_xls_is_read_as_text():
    assert read_bytes(b"name\tn\nAnn\t4\n", ".xls", title="b.xls", url="").tables[0].rows == [["Ann", "4"]]


def test_cells_scattered_over_a_sheet_are_refused_before_they_take_the_memory():
    book = openpyxl.Workbook()
    for n in range(1, 3_000):
        book.active.cell(100 * n, n, n)
    book.save(file := io.BytesIO())
    with pytest.raises(Unreadable, match="spreads a little content"):
        read_bytes(file.getvalue(), ".xlsx", title="book.xlsx", url="")


def test_a_small_file_that_unpacks_to_a_huge_one_is_refused():
    with pytest.raises(Unreadable, match="unpacks to 60 MB"):
        read_bytes(ods_file(" " * 60_000_000), ".ods", title="book.ods", url="")


def test_a_web_table_that_is_only_named_xls_is_read_as_one(tmp_path):
    (tmp_path / "b.xls").write_text("<table><tr><th>name<th>n<tr><td>Ann<td>4<tr><td>Ben<td>9</table>")
    assert load(tmp_path / "b.xls").tables[0].rows == [["Ann", "4"], ["Ben", "9"]]
