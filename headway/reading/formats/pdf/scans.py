"""Finds the pages that are pictures of text, and reads them by OCR."""

import ctypes
import io
from collections.abc import Sequence

import pypdfium2
from liteparse import LiteParse
from liteparse.types import ParsedPage, TextItem
from pypdfium2 import raw

from headway.reading.formats import ocr
from headway.reading.formats.pdf.lines import Run, is_inside
from headway.reading.formats.pdf.page import Element, elements_of_runs

_STAMP_CHARS = 200  # Scanners and archives print up to about this much real text on a scanned page.
_OUTLINE_SEGMENTS = 500  # A line of text that is drawn as shapes has about this many.


def is_picture(parsed: ParsedPage, pdf: pypdfium2.PdfDocument) -> bool:
    """Whether a page with little or no text is mostly a picture, or has its letters drawn as shapes."""
    characters = sum(len(item.text.strip()) for item in parsed.text_items)
    if characters > _STAMP_CHARS:
        return False
    area = segments = 0
    for part in pdf[parsed.page_num - 1].get_objects():
        if part.type == raw.FPDF_PAGEOBJ_IMAGE:
            left, bottom, right, top = part.get_bounds()
            area += (right - left) * (top - bottom)
        elif part.type == raw.FPDF_PAGEOBJ_PATH:
            segments += raw.FPDFPath_CountSegments(part)
    if characters:
        return area > 0.2 * parsed.width * parsed.height
    return area > 0 or segments > _OUTLINE_SEGMENTS


def read_scan(page: pypdfium2.PdfPage, known: Sequence[TextItem]) -> list[Element]:
    """What OCR finds on a page, apart from the text that is known already."""
    images = page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])
    finest = max((image.get_metadata().horizontal_dpi for image in images), default=150)
    # A coarse scan is not enlarged much, since OCR overlooks blurred text.
    scale = min(max(finest, 108) / 72, ocr.LONGEST_SIDE / max(page.get_size()))
    runs = [
        run
        for run in ocr.recognise(page.render(scale).to_pil(), scale)
        if not any(item.text and is_inside(run.box, item) for item in known)
    ]
    return in_reading_order(runs, *page.get_size())


def in_reading_order(runs: list[Run], width: float, height: float) -> list[Element]:
    """Arrange text from OCR. LiteParse finds its columns, on a page that has text in the same places."""
    if not runs:
        return []
    with pypdfium2.PdfDocument.new() as pdf:
        page = pdf.new_page(width, height)
        for box in (run.box for run in runs):
            text = raw.FPDFPageObj_NewTextObj(pdf, b"Courier", 1)  # Each letter is 0.6 wide.
            letters = "".join(letter if " " <= letter <= "~" else "x" for letter in box.text) or "x"
            encoded = ctypes.create_string_buffer(f"{letters}\0".encode("utf-16-le"))
            raw.FPDFText_SetText(text, ctypes.cast(encoded, raw.FPDF_WIDESTRING))
            stretch = (box.right - box.left) / (0.6 * len(letters))
            baseline = height - box.top - 0.75 * box.height
            raw.FPDFPageObj_Transform(text, stretch, 0, 0, 0.8 * box.height, box.left, baseline)
            raw.FPDFPage_InsertObject(page, text)
        page.gen_content()
        pdf.save(file := io.BytesIO())
    parser = LiteParse(ocr_enabled=False, quiet=True, extract_blocks=True, keep_headers_footers=True)
    return elements_of_runs(runs, parser.parse(file.getvalue()).pages[0])
