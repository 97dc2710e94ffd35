import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml

from headway.reading import Unreadable, parse

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(data, suffix):
    return parse(data, url=f"https://example.org/file{suffix}")


def read_word(document):
    document.save(file := io.BytesIO())
    return read(file.getvalue(), ".docx")


def archive_of(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(
                name, content, zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            )
    return file.getvalue()


def relations(*targets):
    links = (
        f'<Relationship Id="r{at}" Type="{RELATIONS}/{kind}" Target="{to}"/>'
        for at, (kind, to) in enumerate(targets)
    )
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(links)}</Relationships>'


def pptx_of(*slides):
    """Each slide is its root's attributes, its title, its text and its notes."""
    spaces = (
        'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main"'
        f' xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:r="{RELATIONS}"'
    )
    shape = (
        '<p:sp><p:nvSpPr><p:nvPr><p:ph type="{}"/></p:nvPr></p:nvSpPr>'
        "<p:txBody><a:p><a:r><a:t>{}</a:t></a:r></a:p></p:txBody></p:sp>"
    ).format
    ids = "".join(f'<p:sldId id="{256 + at}" r:id="r{at}"/>' for at in range(len(slides)))
    parts = {
        "_rels/.rels": relations(("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": f"<p:presentation {spaces}><p:sldIdLst>{ids}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations(
            *(("slide", f"slides/s{at}.xml") for at in range(len(slides)))
        ),
    }
    for at, (attributes, title, text, notes) in enumerate(slides):
        tree = "<p:cSld><p:spTree>{}</p:spTree></p:cSld>".format
        parts[f"ppt/slides/s{at}.xml"] = (
            f"<p:sld {spaces} {attributes}>{tree(shape('title', title) + shape('body', text))}</p:sld>"
        )
        parts[f"ppt/slides/_rels/s{at}.xml.rels"] = relations(("notesSlide", f"../notesSlides/n{at}.xml"))
        parts[f"ppt/notesSlides/n{at}.xml"] = f"<p:notes {spaces}>{tree(shape('body', notes))}</p:notes>"
    return archive_of(parts)


def odt_of(body):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "style")
    )
    style = (
        '<style:style style:name="{}" style:family="text"><style:text-properties {}/></style:style>'.format
    )
    styles = style("up", 'style:text-position="super 58%"') + style("off", 'text:display="none"')
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return archive_of({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def epub_of(body):
    container = (
        '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
        '<rootfiles><rootfile full-path="b.opf"/></rootfiles></container>'
    )
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf"><manifest>'
        '<item id="c" href="c.xhtml" media-type="application/xhtml+xml"/></manifest>'
        '<spine><itemref idref="c"/></spine></package>'
    )
    chapter = f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>'
    parts = {"META-INF/container.xml": container, "b.opf": package, "c.xhtml": chapter}
    return archive_of({"mimetype": "application/epub+zip", **parts})


def docx_with_a_power_and_hidden_text():
    document = docx.Document()
    paragraph = document.add_paragraph("The café holds 10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" secret").font.hidden = True
    paragraph.add_run(" beans.")
    document.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize(
    ("suffix", "make"),
    [
        (".docx", docx_with_a_power_and_hidden_text),
        (".rtf", lambda: rb"{\rtf1\ansi The caf\'e9 holds 10{\super 6}{\v  secret} beans.\par}"),
        (".epub", lambda: epub_of('<p>The café holds 10<sup>6</sup><b hidden=""> secret</b> beans.</p>')),
        (
            ".odt",
            lambda: odt_of(
                '<text:p>The café holds 10<text:span text:style-name="up">6</text:span>'
                '<text:span text:style-name="off"> secret</text:span> beans.</text:p>'
            ),
        ),
    ],
)
def test_powers_are_marked_and_hidden_text_is_left_out_with_a_caveat(suffix, make, is_named):
    document = read(make(), suffix if is_named else "")
    assert document.excerpt() == "The café holds 10^6 beans."
    assert [caveat["kind"] for caveat in document.caveats] == ["hidden"]


def test_an_rtf_file_may_hold_utf8_and_a_page_header():
    data = r"{\rtf1\ansi{\header Draft\par}Müller 灯塔 🎨}".encode()
    assert read(data, ".rtf").excerpt() == "Draft\nMüller 灯塔 🎨"


def test_a_docx_keeps_its_headings_and_tables():
    document = docx.Document()
    document.add_heading("Forecast", 1)
    document.add_paragraph("Sales will rise in März.")
    table = document.add_table(2, 2)
    for place, text in enumerate(["Region", "Outlook", "North", "good"]):
        table.cell(*divmod(place, 2)).text = text
    excerpt = read_word(document).excerpt()
    assert excerpt == "## Forecast\nSales will rise in März.\n\nRegion | Outlook\nNorth | good"


def test_clauses_keep_their_numbers_across_the_text_between_them():
    document = docx.Document()
    for clause in ("Delivery", "Payment"):
        document.add_paragraph(clause, "List Number")
        document.add_paragraph("Terms.")
    assert read_word(document).excerpt() == "1. Delivery\nTerms.\n2. Payment\nTerms."


def test_equations_and_check_boxes_are_read():
    document = docx.Document()
    math = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
    document.add_paragraph("Dose: ")._p.append(
        parse_xml(f"<m:oMath {math}><m:r><m:t>d=2.5w</m:t></m:r></m:oMath>")
    )
    for label, state in (("Fire ", "<w:checked/>"), ("Flood ", "")):
        line = document.add_paragraph(label)._p
        box = f'<w:ffData><w:checkBox><w:default w:val="0"/>{state}</w:checkBox></w:ffData>'
        for part in (
            f'<w:fldChar w:fldCharType="begin">{box}</w:fldChar>',
            "<w:instrText> FORMCHECKBOX </w:instrText>",
            '<w:fldChar w:fldCharType="end"/>',
        ):
            line.append(parse_xml(f"<w:r {W}>{part}</w:r>"))
    assert read_word(document).excerpt() == "Dose: d=2.5w\nFire ☒\nFlood ☐"


def test_headers_footers_comments_and_properties_are_read_and_told_apart():
    document = docx.Document()
    document.add_comment(document.add_paragraph("Leave is 25 days.").runs, "Should be 30.")
    document.sections[0].header.paragraphs[0].text = "Superseded"
    document.sections[0].footer.paragraphs[0].text = "Policy\t4471"
    document.core_properties.title, document.core_properties.author = "Leave policy", "Reyes, Ana"
    policy = read_word(document)
    assert (policy.title, policy.authors) == ("Leave policy", ["Reyes, Ana"])
    assert {block.section: block.text for block in policy.blocks} == {
        "Page header": "Superseded",
        "": "Leave is 25 days.",
        "Page footer": "Policy 4471",
        "Comments": "Should be 30.",
    }


def test_slides_are_cited_by_number_with_their_notes_and_a_hidden_one_is_left_out():
    slides = [
        ("", "Plan", "Grow.", "Say why."),
        ('show="0"', "Cuts", "Secret.", "Secret."),
        ("", "", "Ask.", ""),
    ]
    document = read(pptx_of(*slides), ".pptx")
    assert [(block.page, block.section, block.text) for block in document.blocks] == [
        (1, "Plan", "Grow."),
        (1, "Plan > Speaker notes", "Say why."),
        (3, "", "Ask."),
    ]
    [caveat] = document.caveats
    assert caveat["kind"] == "hidden" and "slide 2" in caveat["text"]


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".odt", ".epub"])
def test_a_zip_bomb_is_refused_before_it_is_unpacked(suffix):
    with pytest.raises(Unreadable, match="unpacks to 20 MB"):
        read(archive_of({"content.xml": b" " * 20_000_000}), suffix)


@pytest.mark.parametrize(
    ("suffix", "make"),
    [
        (".odt", lambda: odt_of(f"<text:p>{'<text:span>' * 50_000}x{'</text:span>' * 50_000}</text:p>")),
        (".epub", lambda: epub_of(f"{'<div>' * 50_000}x{'</div>' * 50_000}")),
        (".pptx", lambda: pptx_of(("", "", f"{'<a:r>' * 50_000}x{'</a:r>' * 50_000}", ""))),
    ],
)
def test_deep_nesting_is_refused(suffix, make):
    with pytest.raises(Unreadable, match="deeply nested"):
        read(make(), suffix)
