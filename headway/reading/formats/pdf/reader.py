"""Reads a PDF page by page: from its text layer, or by OCR where that is missing or is gibberish."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pypdfium2
from liteparse import LiteParse, ParseError
from liteparse.types import ParsedPage
from PIL.Image import Image

from headway.reading.blocks import Outline
from headway.reading.formats import ocr
from headway.reading.formats.pdf.gibberish import is_gibberish
from headway.reading.formats.pdf.hyphens import Hyphens
from headway.reading.formats.pdf.lines import Run, Span
from headway.reading.formats.pdf.metadata import authors_of, title_of
from headway.reading.formats.pdf.page import Element, elements_of, elements_of_runs
from headway.reading.formats.pdf.writer import PageWriter
from headway.reading.formats.properties import date_in
from headway.reading.isolation import report_progress
from headway.reading.unreadable import Unreadable

MOST_PAGES = 10_000
_BATCH_PAGES = 50
_STAMP_CHARS = 200  # Scanners and archives print up to about this much real text on a scanned page.


def read_pdf(data: bytes, outline: Outline) -> None:
    name = outline.name
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            if len(pdf) > MOST_PAGES:
                raise Unreadable(f"{name} has more than {MOST_PAGES:,} pages, which is the limit. Split it.")
            _read(data, pdf, outline)
    except (pypdfium2.PdfiumError, ParseError) as error:
        if getattr(error, "err_code", None) == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Unreadable(f"{name} is locked by a password. Save a copy without it.", "blocked") from error
        raise Unreadable(f"{name} is damaged or is not a PDF.") from error


def _read(data: bytes, pdf: pypdfium2.PdfDocument, outline: Outline) -> None:
    pages: dict[int, list[Element]] = {}
    no_text: list[int] = []  # the pages whose text is a picture, or gibberish
    hyphens = Hyphens()
    for page in _parsed_pages(data, pdf):
        legible = _without_gibberish(page)
        if legible is not page or _is_picture(page, pdf):
            no_text.append(page.page_num)
        hyphens.note(page.page_num, (item.text for item in legible.text_items))
        pages[page.page_num] = elements_of(legible, list(_form_marks(page)))

    recognised = []
    for number in no_text[: ocr.MOST_PAGES] if ocr.is_installed() else ():
        if runs := ocr.recognise(_rendered(pdf[number - 1])):
            pages[number] = elements_of_runs(runs)
            recognised.append(number)

    stated = pdf.get_metadata_dict()
    title = title_of(stated["Title"], pages.get(1, []))
    outline.describe(
        title, authors_of(stated["Author"], title, pages.get(1, [])), date_in(stated["CreationDate"])
    )
    writer = PageWriter(outline, hyphens)
    for number, elements in pages.items():
        writer.write(number, elements, ocr.LABEL if number in recognised else "")
    if damaged := [number for number in range(1, len(pdf) + 1) if number not in pages]:
        outline.caveat(
            "unread", f"{outline.name} is damaged, and {ocr.page_list(damaged)} could not be read."
        )
    ocr.add_caveats(outline, recognised, [number for number in no_text if number not in recognised])


def _parsed_pages(data: bytes, pdf: pypdfium2.PdfDocument) -> Iterator[ParsedPage]:
    parser = LiteParse(
        ocr_enabled=False,
        quiet=True,
        max_pages=MOST_PAGES,
        continue_on_page_error=True,
        extract_blocks=True,
        extract_links=False,
        emit_word_boxes=True,
        extract_form_fields=pdf.get_formtype() != pypdfium2.raw.FORMTYPE_NONE,
    )
    for batch in parser.parse_batches(data, _BATCH_PAGES):
        report_progress()
        yield from batch.result.pages


def _without_gibberish(page: ParsedPage) -> ParsedPage:
    by_font = defaultdict(list)
    for item in page.text_items:
        by_font[item.font_name].append(item.text)
    garbled = {font for font, texts in by_font.items() if is_gibberish("".join(texts))}
    if not garbled:
        return page
    return replace(
        page, blocks=[], text_items=[item for item in page.text_items if item.font_name not in garbled]
    )


def _is_picture(page: ParsedPage, pdf: pypdfium2.PdfDocument) -> bool:
    """Whether a page with little or no text is mostly a picture, or has its letters drawn as shapes."""
    characters = sum(len(item.text.strip()) for item in page.text_items)
    if characters > _STAMP_CHARS:
        return False
    area = shapes = 0
    for part in pdf[page.page_num - 1].get_objects():
        if part.type == pypdfium2.raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = part.get_bounds()
            area += (right - left) * (top - bottom)
        elif part.type == pypdfium2.raw.FPDF_PAGEOBJ_PATH:
            shapes += pypdfium2.raw.FPDFPath_CountSegments(part)
    return area > 0.3 * page.width * page.height if characters else area > 0 or shapes > 500


def _rendered(page: pypdfium2.PdfPage) -> Image:
    """The page as a picture. A coarse scan is not enlarged much, since OCR overlooks blurred text."""
    images = page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    finest = max((image.get_metadata().horizontal_dpi for image in images), default=150)
    scale = min(max(finest, 108) / 72, ocr.LONGEST_SIDE / max(page.get_size()))
    picture: Image = page.render(scale).to_pil()
    return picture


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
