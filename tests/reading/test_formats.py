import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from headway.reading import Unreadable, load, parse

URL = "https://example.org/download"


def pdf_of(*pages):
    """A page of None is a picture."""
    file = io.BytesIO()
    with rc_context({"pdf.fonttype": 42}), PdfPages(file) as pdf:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text) if text else figure.figimage([[0, 1], [1, 0]])
            pdf.savefig(figure)
    return file.getvalue()


def docx_of_a_report():
    document = docx.Document()
    document.add_heading("Forecast", 1)
    document.add_paragraph("Sales will rise in März.")
    table = document.add_table(2, 2)
    for place, text in enumerate(["Region", "Outlook", "North", "good"]):
        table.cell(*divmod(place, 2)).text = text
    document.save(file := io.BytesIO())
    return file.getvalue()


def test_a_pdf_is_known_by_its_bytes_and_cited_by_page():
    document = parse(pdf_of("Preface.", None, "March is the best month."), url=URL, content_type="text/html")
    assert [(p.page, p.text) for p in document.find("march", 500)] == [(3, "March is the best month.")]


def test_pdfs_can_be_read_from_many_threads():
    data = pdf_of("One.", "Two.")
    with ThreadPoolExecutor(8) as pool:
        texts = set(pool.map(lambda _: parse(data, url=URL).excerpt(), range(64)))
    assert texts == {"## page 1\nOne.\n\n## page 2\nTwo."}


def test_a_scan_is_refused_with_the_remedy():
    with pytest.raises(Unreadable, match="OCR"):
        parse(pdf_of(None), url=URL)


def test_a_docx_keeps_its_headings_and_tables():
    document = parse(docx_of_a_report(), url=f"{URL}.docx")
    assert document.excerpt() == "## Forecast\nSales will rise in März.\n\nRegion | Outlook\nNorth | good"


def test_a_zip_bomb_is_refused_before_it_is_unpacked():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 20_000_000)
    with pytest.raises(Unreadable, match="unpacks to 20 MB"):
        parse(file.getvalue(), url=f"{URL}.docx")


def test_a_document_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.write(b"text " * 1000)
        file.truncate(200_000_001)
    with pytest.raises(Unreadable, match="200 MB"):
        load(tmp_path / "huge.txt")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1"),
        ("program.txt", b"\x7fELF\2\1\1\0\0\0\0\0"),
        ("cut.pdf", b"%PDF-1.7\n1 0 obj"),
        ("cut.docx", b"PK\3\4word/"),
        ("empty.md", b""),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(Unreadable, match=name):
        load(tmp_path / name)


def test_a_missing_file_is_not_found(tmp_path):
    with pytest.raises(Unreadable) as caught:
        load(tmp_path / "gone.txt")
    assert caught.value.kind == "not_found"


def test_every_passage_of_a_long_json_line_says_whose_values_it_holds():
    data = {"cities": {f"c{n}": {"note": f"mark{n} " + "words " * 200} for n in range(20)}}
    passages = parse(json.dumps(data), url=URL).select("", 10**6)
    assert all(line.startswith("cities.c") for p in passages for line in p.text.splitlines())
    assert max(len(p.text) for p in passages) <= 1000


@pytest.mark.parametrize(
    "text",
    [
        '{"days": [{"day": "Mon", "t": 1.10}, {"day": "Tue", "t": null}, {"day": "Wed", "t": 3}]}',
        '{"daily": {"day": ["Mon", "Tue", "Wed"], "t": [1.10, null, 3]}}',
        '{"day": "Mon", "t": 1.10}\n{"day": "Tue"}\n{"day": "Wed", "t": 3}\n',
    ],
)
def test_json_records_become_a_table_with_numbers_as_typed(text):
    [table] = parse(text, url=URL).tables
    assert (table.columns, table.rows) == (["day", "t"], [["Mon", "1.10"], ["Tue", ""], ["Wed", "3"]])


@pytest.mark.parametrize("text", ["[INFO] started", "[" * 3000])
def test_what_only_looks_like_json_is_text(text):
    assert parse(text, url=URL).excerpt().startswith(text[:14])


def test_markdown_keeps_its_tables_and_its_front_matter_is_no_heading():
    text = "---\ndate: 2024\n---\n# Finals\n\n| Year | Score |\n|---|---|\n| 1998 | 3–0 \\| aet |\n"
    document = parse(text, url=f"{URL}.md")
    assert document.excerpt() == "date: 2024\n\n## Finals\nYear | Score\n1998 | 3–0 ¦ aet"
    assert document.tables[0].rows == [["1998", "3–0 | aet"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(encoding, newline):
    text = "Müller’s side won 3–0.\nCode 007 <b>"
    assert parse(text.replace("\n", newline).encode(encoding), url=f"{URL}.txt").excerpt() == text


def test_a_csv_is_a_document_of_one_table():
    [passage] = parse(b"code,n\n007,2\n012,3\n", url=URL, content_type="text/csv").select("code", 500)
    assert (passage.form, passage.text) == ("table", "code | n\n007 | 2\n012 | 3")


TAGS = "table /table tr td th caption thead h1 /h1 pre ol li sup nav main frameset"
FRAGMENTS = [
    *(f"<{tag}>" for tag in TAGS.split()),
    *("<td rowspan=3>", "<th colspan=2>", "<input>", "<div id>", "<p class style>", "<math alttext>"),
    *("a", "1", "\0", "\ud800", "|", "\n", "{", "[", '"', "]"),
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40), st.sampled_from(["html", "md", "json", "txt"]))
def test_any_input_is_read_or_refused(fragments, suffix):
    try:
        document = parse("".join(fragments), url=f"{URL}.{suffix}")
    except Unreadable:
        return
    assert document.excerpt().encode()
    assert all(len(row) == len(table.columns) for table in document.tables for row in table.rows)
