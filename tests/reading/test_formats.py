import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.reading import Unreadable, load, parse

URL = "https://example.org/download"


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
        *((f"cut.{suffix}", b"PK\3\4" + b"\0" * 40) for suffix in ("pptx", "odt", "epub")),
        *((f"cut.{suffix}", b"\xd0\xcf\x11\xe0" + b"\0" * 40) for suffix in ("msg", "doc")),
        ("cut.rtf", b"{\\rtf1{{{"),
        ("empty.eml", b""),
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


@pytest.mark.parametrize("text", ["2*3*4 units", "a**2 + b**2", "(a+b)*c*d", "Returns List<Item> or <none>"])
def test_what_only_looks_like_markdown_stays_as_typed(text):
    assert parse(f"**Limit:** {text}", url=f"{URL}.md").excerpt() == f"Limit: {text}"


@pytest.mark.parametrize("depth", [12, 200])
def test_text_after_a_deep_list_is_read(depth):
    text = "".join(f"{'  ' * level}- item\n" for level in range(depth)) + "\nThe fee is 100 euros."
    assert parse(text, url=f"{URL}.md").find("fee is 100", 1000)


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
