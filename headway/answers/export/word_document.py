"""Writes an answer as a Word document."""

import io
from collections.abc import Mapping, Sequence
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from headway.answers.answer import Answer
from headway.answers.markdown.anchors import bare_text, slugs
from headway.answers.markdown.inline import as_text, link_target
from headway.answers.markdown.parser import Block, Container, parse, parser
from headway.text.sanitize import plain

_LINK_COLOUR = RGBColor(0x1F, 0x5F, 0xBF)
_CODE_FONT = "Consolas"
_MARGIN, _TEXT_WIDTH = Inches(1), Inches(6.5)
_TABLE_TEXT = "Table Text"
_WIDEST_COLUMN = 45  # characters


def to_docx(answer: Answer, charts: Mapping[str, bytes]) -> bytes:
    document = docx.Document()
    properties = document.core_properties
    properties.author, properties.comments, properties.language = "Headway", "", answer.language
    document.styles["Normal"].font.name = "Calibri"
    _lay_out(document)
    markdown = plain(answer.text)
    blocks = parse(markdown)
    writer = _Writer(document, charts, _anchors(answer, blocks))
    parser().parse(markdown, writer.references)
    titles = [block for block in blocks if block.kind == "heading" and block.tag == "#"]
    if len(titles) == 1 and titles[0] is next(block for block in blocks if not block.inside):
        writer.title = titles[0]
        properties.title = bare_text(titles[0].text)[:255]
    for block in blocks:
        writer.add(block)
    out = io.BytesIO()
    document.save(out)
    return _undated(out)


def _lay_out(document: Document) -> None:
    """Set the margins, number the pages, and add a style for the text of tables."""
    (section,) = document.sections
    section.left_margin = section.right_margin = _MARGIN
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    style = document.styles.add_style(_TABLE_TEXT, WD_STYLE_TYPE.PARAGRAPH)
    style.font.name, style.font.size = "Calibri", Pt(9)
    style.paragraph_format.space_before = style.paragraph_format.space_after = Pt(2)


def _column_widths(cells: list[list[str]]) -> list[Emu]:
    """Share the page among the columns by the length of their longest word and of their longest cell."""
    texts = [[as_text(cell) for cell in column] for column in zip(*cells, strict=True)]
    sizes = [[*map(len, " ".join(column).split())] for column in texts]
    needs = [
        6 + min(max(words, default=0), _WIDEST_COLUMN) + min(max(map(len, column)), 2 * _WIDEST_COLUMN) / 6
        for column, words in zip(texts, sizes, strict=True)
    ]
    return [Emu(int(_TEXT_WIDTH * need / sum(needs))) for need in needs]


def _anchors(answer: Answer, blocks: Sequence[Block]) -> list[str]:
    """The anchor of each heading. The body has the headings without their citations, but lacks the last.

    Only a list of contents links to them. A text without one has fewer headings than its body.
    """
    in_body, in_text = (
        [block.text for block in each if block.kind == "heading"] for each in (parse(answer.body), blocks)
    )
    return slugs(in_body + in_text[len(in_body) :] if "](#" in answer.text else in_text)


def _undated(archive: io.BytesIO) -> bytes:
    """Remove the archive's timestamps, so that a resumed run gets the same bytes and knows its file."""
    out = io.BytesIO()
    with ZipFile(archive) as source, ZipFile(out, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return out.getvalue()


class _Writer:
    def __init__(self, document: Document, charts: Mapping[str, bytes], anchors: Sequence[str]) -> None:
        self.document, self.charts = document, charts
        self.title: Block | None = None
        # Word's names for bookmarks allow fewer characters than anchors have.
        self.bookmarks = {anchor: f"_Heading{n}" for n, anchor in enumerate(anchors)}
        self.unplaced = enumerate(self.bookmarks.values())
        self.references: dict[str, object] = {}
        self.started: set[Container] = set()

    def add(self, block: Block) -> None:
        if block.kind == "table":
            self._table(block.cells)
        elif block.kind == "heading":
            self._heading(block)
        elif block.kind == "code":
            font = self._paragraph(block).add_run(block.text).font
            font.name, font.size = _CODE_FONT, Pt(9.5)
        elif block.kind == "paragraph":
            self._inline(self._paragraph(block), block.text)

    def _heading(self, block: Block) -> None:
        """Under a title, which is Word's level 0, each heading moves up a level."""
        paragraph = self.document.add_heading(level=len(block.tag) - bool(self.title))
        id, name = next(self.unplaced)
        paragraph._p.append(OxmlElement("w:bookmarkStart", {qn("w:id"): str(id), qn("w:name"): name}))
        self._inline(paragraph, block.text)
        paragraph._p.append(OxmlElement("w:bookmarkEnd", {qn("w:id"): str(id)}))

    def _paragraph(self, block: Block) -> Paragraph:
        if not block.inside:
            return self.document.add_paragraph()
        item = block.inside[-1]
        if item.marker == "> ":
            return self.document.add_paragraph(style="Quote")
        first = item not in self.started
        self.started.add(item)
        bullet = first and item.marker == "- "
        paragraph = self.document.add_paragraph(style="List Bullet" if bullet else None)
        paragraph.paragraph_format.left_indent = Inches(0.3 * len(block.inside))
        if first and not bullet:
            # The number is typed, because Word's numbering continues across lists and would renumber sources.
            paragraph.paragraph_format.first_line_indent = Inches(-0.3)
            paragraph.add_run(f"{item.marker.strip()}\t")
        return paragraph

    def _table(self, cells: list[list[str]]) -> None:
        table = self.document.add_table(rows=0, cols=len(cells[0]), style="Light List Accent 1")
        for column, width in zip(table.columns, _column_widths(cells), strict=True):
            column.width = width
        style = self.document.styles[_TABLE_TEXT].style_id
        for texts in cells:
            row = table.add_row()
            row._tr.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
            for cell, text in zip(row.cells, texts, strict=True):
                cell.paragraphs[0]._p.style = style
                self._inline(cell.paragraphs[0], text)
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        self.document.add_paragraph().paragraph_format.space_after = Pt(0)

    def _inline(self, paragraph: Paragraph, markdown: str) -> None:
        styles: list[str] = []
        url = ""
        for token in parser().parseInline(markdown, self.references)[0].children or []:
            if token.nesting:
                styles = [*styles, token.tag] if token.nesting > 0 else styles[:-1]
                url = str(token.attrs.get("href", "")) if token.tag == "a" else url
            elif token.type == "image":
                if png := self.charts.get(unquote(str(token.attrs["src"]))):
                    paragraph.add_run().add_picture(io.BytesIO(png), width=_TEXT_WIDTH)
            else:
                run = paragraph.add_run("\n" if token.type.endswith("break") else token.content)
                run.bold, run.italic, run.font.strike = (
                    tag in styles or None for tag in ("strong", "em", "s")
                )
                if token.type == "code_inline":
                    run.font.name = _CODE_FONT
                if target := link_target(url):
                    id = paragraph.part.relate_to(target, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
                    _link(paragraph, run, {qn("r:id"): id})
                elif url.startswith("#") and (bookmark := self.bookmarks.get(unquote(url[1:]))):
                    _link(paragraph, run, {qn("w:anchor"): bookmark})


def _link(paragraph: Paragraph, run: Run, target: dict[str, str]) -> None:
    link = OxmlElement("w:hyperlink", target)
    run.font.color.rgb = _LINK_COLOUR
    link.append(run._r)
    paragraph._p.append(link)
