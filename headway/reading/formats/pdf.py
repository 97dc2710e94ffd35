"""Reads the text layer of a PDF, page by page."""

import re
from collections.abc import Iterator
from contextlib import closing
from threading import Lock

from headway.reading.blocks import Block, Outline
from headway.reading.unreadable import Unreadable
from headway.text.sentences import FULL_STOPS

_pdfium = Lock()  # PDFium crashes the process if two threads are inside it, even for different files.
_SCAN_STAMP_CHARS = 40  # Scanners and archives print about this many characters of real text on a page.
_SENTENCE_END = (*FULL_STOPS, ":")


def read_pdf(data: bytes, title: str, url: str) -> list[Block]:
    pages = _pages(data, title)
    if all(is_scan or not text for text, is_scan in pages) and any(is_scan for _, is_scan in pages):
        raise Unreadable(f"{title} is a scan with no text in it. Run it through OCR first.", "empty")
    outline = Outline(title, url)
    for number, (text, _) in enumerate(pages, 1):
        outline.page(number)
        for paragraph in _paragraphs(text):
            outline.lines(paragraph)
    return outline.finish()


def _pages(data: bytes, title: str) -> list[tuple[str, bool]]:
    """Each page's text, and whether the page is a scanned image."""
    with _pdfium:
        import pypdfium2

        pages = []
        try:
            # Everything is closed under the lock; the garbage collector would do it from any thread.
            with closing(pypdfium2.PdfDocument(data)) as pdf:
                for number in range(len(pdf)):
                    with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
                        text = layer.get_text_range().strip()
                        images = page.get_objects(filter=[pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
                        pages.append((text, len(text) < _SCAN_STAMP_CHARS and bool(list(images))))
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
                raise Unreadable(
                    f"{title} is locked by a password. Save a copy without it.", "blocked"
                ) from error
            raise Unreadable(f"{title} is damaged or is not a PDF.") from error
    return pages


def _paragraphs(text: str) -> Iterator[str]:
    """Split a page into paragraphs. Lines that reach the margin are joined; short ones stay lines."""
    lines = re.sub("[\x02\ufffe]", "", text).splitlines()  # PDFium's marks for a word broken at a hyphen
    widths = sorted(map(len, lines))
    margin = max(40, 0.75 * widths[len(widths) * 3 // 4]) if lines else 0
    paragraph: list[str] = []
    for line in map(str.strip, lines):
        wraps = len(line) >= margin and not line[-1].isdigit()
        paragraph += [line, " " if wraps else "\n"]
        if not wraps and line.endswith(_SENTENCE_END):
            yield "".join(paragraph)
            paragraph = []
    yield "".join(paragraph)
