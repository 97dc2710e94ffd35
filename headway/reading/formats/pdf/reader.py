"""Reads a PDF page by page: from its text layer, or by OCR where that is missing or is gibberish."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pypdfium2
from liteparse import LiteParse, ParseError
from liteparse.types import LayoutBlock, ParsedPage

from headway.garbage_collection import collector_paused
from headway.reading.blocks import Outline
from headway.reading.formats import ocr
from headway.reading.formats.pdf.column_pages import ColumnPages
from headway.reading.formats.pdf.continued import join_sentences
from headway.reading.formats.pdf.fonts import BodyType, PageFonts
from headway.reading.formats.pdf.gibberish import is_gibberish
from headway.reading.formats.pdf.headings import mark_headings
from headway.reading.formats.pdf.hyphens import Hyphens
from headway.reading.formats.pdf.joined_pages import PageWriter
from headway.reading.formats.pdf.lines import Run, Span
from headway.reading.formats.pdf.links import anchors_of
from headway.reading.formats.pdf.metadata import describe
from headway.reading.formats.pdf.page import Element, Text, elements_of
from headway.reading.formats.pdf.scans import is_picture, read_scan
from headway.reading.isolation import report_progress
from headway.reading.unreadable import Unreadable

MOST_PAGES = 10_000
_BATCH_PAGES = 50


def read_pdf(data: bytes, outline: Outline) -> None:
    name = outline.name
    try:
        with collector_paused(), pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MOST_PAGES:
                raise Unreadable(f"{name} has more than {MOST_PAGES:,} pages, which is the limit. Split it.")
            _read(data, pdf, outline)
    except (pypdfium2.PdfiumError, ParseError) as error:
        if getattr(error, "err_code", None) == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Unreadable(f"{name} is locked by a password. Save a copy without it.", "blocked") from error
        raise Unreadable(f"{name} is damaged or is not a PDF.") from error


def _read(data: bytes, pdf: pypdfium2.PdfDocument, outline: Outline) -> None:
    pages: dict[int, list[Element]] = {}
    scans: dict[int, list[Element]] = {}  # what OCR read on each page that it was tried on
    unread, first_page = [], None
    anchors, body = {}, BodyType()
    for page, legible, elements in _laid_out(data, pdf):
        number = page.page_num
        first_page = legible if number == 1 else first_page
        pages[number] = elements
        body.note(legible.text_items)
        anchors[number] = list(anchors_of(legible))
        if legible is not page or is_picture(page, pdf):
            if ocr.is_installed() and len(scans) < ocr.MOST_PAGES:
                scans[number] = read_scan(pdf[number - 1], legible.text_items)
            if not scans.get(number):
                unread.append(number)

    describe(outline, pdf.get_metadata_dict(), first_page, pages.get(1, []))
    mark_headings(pages, body.size)
    join_sentences(pages)
    for number, elements in scans.items():
        join_sentences({number: elements})
    hyphens = Hyphens()
    for number, elements in pages.items():
        hyphens.note(number, [line for text in elements if isinstance(text, Text) for line in text.lines])
    writer = PageWriter(outline, hyphens)
    for number, elements in pages.items():
        with outline.linking(anchors[number]):
            writer.write(number, elements)
            writer.write(number, scans.get(number, []), ocr.LABEL)
    if damaged := [number for number in range(1, len(pdf) + 1) if number not in pages]:
        outline.caveat(
            "unread", f"{outline.name} is damaged, and {ocr.page_list(damaged)} could not be read."
        )
    ocr.add_caveats(outline, [number for number, elements in scans.items() if elements], unread)


def _laid_out(
    data: bytes, pdf: pypdfium2.PdfDocument
) -> Iterator[tuple[ParsedPage, ParsedPage, list[Element]]]:
    """Each page as it was parsed, the same without its gibberish, and the elements of that."""
    for batch in _batches(data, pdf):
        legible = list(map(_without_gibberish, batch))
        in_columns = ColumnPages([page for page in legible if not page.form_fields])
        for parsed, page in zip(batch, legible, strict=True):
            fonts = PageFonts(pdf, page.page_num)
            if page.page_num in in_columns:
                yield parsed, page, in_columns.elements(page, fonts)
            else:
                yield parsed, page, elements_of(page, fonts, list(_form_marks(page)))


def _batches(data: bytes, pdf: pypdfium2.PdfDocument) -> Iterator[list[ParsedPage]]:
    parser = partial(
        LiteParse,
        ocr_enabled=False,
        quiet=True,
        max_pages=MOST_PAGES,
        continue_on_page_error=True,
        extract_blocks=True,
        extract_links=False,
        extract_annotations=True,
        emit_word_boxes=True,
        extract_form_fields=pdf.get_formtype() != pypdfium2.raw.FORMTYPE_NONE,
    )
    for batch in parser().parse_batches(data, _BATCH_PAGES):
        report_progress()
        pages = {page.page_num: page for page in batch.result.pages}
        if turned := [(number, angle) for number, page in pages.items() if (angle := _angle(page))]:
            numbers = ",".join(str(number) for number, _ in turned)
            upright = parser(target_pages=numbers, page_orientation_corrections=turned).parse(data)
            pages |= {page.page_num: page for page in upright.pages}
        yield list(pages.values())


def _angle(page: ParsedPage) -> int:
    """The degrees by which most of a page's text is turned, as a wide table may be."""
    lengths: Counter[int] = Counter()
    for item in page.text_items:
        lengths[round(item.rotation / 90) % 4 * 90] += len(item.text)
    return max(lengths, key=lengths.__getitem__, default=0)


def _without_gibberish(page: ParsedPage) -> ParsedPage:
    by_font = defaultdict(list)
    for item in page.text_items:
        by_font[item.font_name].append(item.text)
    garbled = {font for font, texts in by_font.items() if is_gibberish("".join(texts))}
    if not garbled:
        return page
    items = [replace(item, text="") if item.font_name in garbled else item for item in page.text_items]
    # A block that had such text is made again from the lines that are left.
    blocks = [
        block
        if block.text and all(items[index].text for index in block.text_item_indices)
        else LayoutBlock("lines", bbox=block.bbox, text_item_indices=block.text_item_indices)
        for block in page.blocks or ()
    ]
    return replace(page, blocks=blocks, text_items=items)


def _form_marks(page: ParsedPage) -> Iterator[Run]:
    """A mark for each check box, and each value of a form that the page's own text lacks."""
    for field in page.form_fields or ():
        if field.type in ("checkbox", "radio", "radiobutton"):
            text = "☒" if field.checked else "☐"
        else:
            text = ", ".join(field.selected_options) or field.value or ""
        if not (text and (rect := field.rect)):
            continue
        box = Span(
            text, rect.x, rect.x + rect.width, rect.y + max(rect.height - 12, 0) / 2, min(rect.height, 12)
        )
        is_shown = any(
            box.left <= item.x + item.width / 2 <= box.right
            and 0 <= item.y + item.height / 2 - rect.y <= rect.height
            for item in page.text_items
        )
        if field.checked is not None or not is_shown:
            yield Run(box, [box])
