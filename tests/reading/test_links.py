import io
import json

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from headway.reading import Document, load, navigation, parse
from headway.reading.links import Anchor, resolve
from tests.reading import test_pdf as pdf

URL = "https://example.org/docs/page.html"
TEXT = "<p>The harbour was dredged in 1931.</p>"


def page(html):
    return parse(html, url=URL, content_type="text/html")


def pairs(document):
    return [(link.text, link.url) for link in document.links]


@pytest.mark.parametrize(
    ("html", "url"),
    [
        ("<a href='tides.html#spring'>Tides</a>", "https://example.org/docs/tides.html"),
        ("<a href=' ../high tides?utm_source=x&amp;y=1 '>Tides</a>", "https://example.org/high%20tides?y=1"),
        ("<a href='//Other.org'>Tides</a>", "https://other.org/"),
        ("<base href='/v2/'><a href='tides'>Tides</a>", "https://example.org/v2/tides"),
        ("<a href='/t'><img src='t.png' alt='Tides'></a>", "https://example.org/t"),
        ("<a href='/t' aria-label='Tides'></a><a href='/t'><b>Ti</b>des</a>", "https://example.org/t"),
    ],
)
def test_a_link_has_its_text_and_an_absolute_address(html, url):
    assert pairs(page(html + TEXT)) == [("Tides", url)]


@pytest.mark.parametrize(
    "html",
    [
        "<a href='javascript:go()'>x</a><a href=' JavaScript:go()'>x</a><a href='data:text/html,x'>x</a>",
        "<a href='mailto:a@example.org'>x</a><a href='tel:1'>x</a>",
        "<a href='#top'>x</a><a href=''>x</a><a href>x</a><a href='page.html#top'>x</a><a name='a'>x</a>",
        "<base href='/v2/'><a href='#top'>x</a>",
        "<a href='file:///notes.txt'>x</a>",
        "<base href='file:///'><a href='notes.txt'>x</a>",
        "<a href='http://[broken'>x</a><a href='http://two words/'>x</a><a href='http://a.org:port/'>x</a>",
        "<p hidden><a href='/a'>x</a></p><nav style='display:none'><a href='/b'>x</a></nav>",
        f"<a href='/{'a' * 9000}'>x</a>",
    ],
    ids=lambda html: html[:40],
)
def test_what_leads_to_no_other_page_is_not_a_link(html):
    assert page(html + TEXT).links == []


def test_links_of_the_content_come_first_and_know_their_places():
    document = page(
        "<nav><a href='/'>Home</a><a href='/ships'>Fleet</a></nav>"
        f"<h2>History</h2><p>{'It silted up. ' * 60}See <a href='/dredging'>dredging</a>.</p>"
        "<h2><a href='/ships'>Ships</a></h2><p>Two call here.</p>"
        "<table><tr><th>Ship<th>Tons<tr><td><a href='/ada'>Ada</a><td>90<tr><td>Bea<td>80</table>"
        "<pre><a href='/dredging'>dredge()</a></pre>"
        "<div class='comments'><a href='/spam'>Buy</a></div>"
    )
    assert [(link.text, link.section, link.blocks, link.is_main) for link in document.links] == [
        ("dredging", "History", [1, 4], True),
        ("Ships", "Ships", [2], True),
        ("Ada", "Ships", [3], True),
        ("Home", "", [], False),
        ("Buy", "", [], False),
    ]
    part = navigation.under_heading(document, "Ships")
    assert [(link.text, link.blocks) for link in part.links] == [
        ("Ships", [0]),
        ("Ada", [1]),
        ("dredging", [2]),
    ]


def test_links_leave_the_text_as_it_is():
    html = "<ol><li>{}Dred{}ged<li>Built</ol><h2>{}Ships{}</h2><p>In {} 1931{}.<br>{}{}</p>"
    assert page(html.format(*["<a href='/x'>", "</a>"] * 4)).blocks == page(html.format(*[""] * 8)).blocks


def test_links_are_stored_and_a_document_stored_without_them_opens():
    document = page("<nav><a href='/'>Home</a></nav><h2>Tides</h2><a href='/t'>Table</a>")
    stored = json.loads(json.dumps(document.to_json()))
    assert Document.from_json(stored) == document
    del stored["links"]
    assert Document.from_json(stored).links == []


def test_a_markdown_file_links_to_pages_and_to_the_files_beside_it(tmp_path):
    (tmp_path / "a.md").write_text("See [the tides](b.md) and <https://example.org/x>.")
    assert pairs(load(tmp_path / "a.md")) == [
        ("the tides", (tmp_path / "b.md").as_uri()),
        ("https://example.org/x", "https://example.org/x"),
    ]


def test_a_pdf_has_the_links_of_its_annotations():
    content = (
        pdf.text(50, 100, pdf.PROSE) + pdf.text(50, 120, "Tide tables") + pdf.text(200, 120, "are online.")
    )
    links = [("45 675 110 692", "https://example.org/tides"), ("45 695 110 712", "mailto:a@example.org")]
    document = pdf.read(content, content, links=links)
    assert pairs(document) == [("Tide tables", "https://example.org/tides")]
    assert [document.blocks[at].page for at in document.links[0].blocks] == [1, 2]


def test_a_word_document_has_its_hyperlinks():
    document, saved = docx.Document(), io.BytesIO()
    id = document.part.relate_to(
        "https://example.org/?a=1&b=2", RELATIONSHIP_TYPE.HYPERLINK, is_external=True
    )
    link = f'<w:hyperlink {nsdecls("w", "r")} r:id="{id}"><w:r><w:t>Tides</w:t></w:r></w:hyperlink>'
    document.add_paragraph("See ")._p.append(parse_xml(link))
    document.save(saved)
    read = parse(saved.getvalue(), url="https://example.org/a.docx")
    assert pairs(read) == [("Tides", "https://example.org/?a=1&b=2")]


@pytest.mark.parametrize(
    ("href", "address"),
    [
        ("/wiki/A_(b),%20c/", "https://example.org/wiki/A_(b),%20c/"),
        ("/a/../b", "https://example.org/b"),
        ("/a b/é", "https://example.org/a%20b/%C3%A9"),
        ("/a?utm_source=x", "https://example.org/a"),
        ("//other.example/a", "https://other.example/a"),
    ],
)
def test_a_link_from_the_root_is_normalised_like_any_other(href, address):
    page = f'<html><body><p>See <a href="{href}">this page</a> for more.</p></body></html>'
    links = parse(page.encode(), url="https://Example.org:443/docs/start.html?x=1").links
    assert [link.url for link in links] == [address]


STARTS = [
    "/",
    "//a.org/",
    "//A.org/",
    "http://a.org/",
    "https://a.org:443/",
    "https://a.org./",
    "https://a.org",
]
PARTS = [*"/.?&=;%é'*[|", "..", "a", "b=1", "utm_source=x", "GCLID", "_ga=1", "_gap=1"]


@settings(max_examples=500)
@given(
    st.sampled_from(["http://example.org:81/docs/page.html", "file:///docs/page.html"]),
    st.sampled_from(STARTS),
    st.lists(st.sampled_from(PARTS), max_size=6),
)
def test_a_links_address_is_the_same_whether_or_not_it_needs_parsing(url, start, parts):
    href = start + "".join(parts)
    # A browser drops the tab, and so does the parser, which a link with one always goes through.
    plain, parsed = (
        resolve([(Anchor("", each), None)], [], url, "") for each in (href, f"{href[0]}\t{href[1:]}")
    )
    assert plain == parsed
