"""Reads the text in pictures, with the extra `ocr`. Its models are part of the package."""

from functools import cache
from importlib.util import find_spec
from itertools import groupby
from typing import TYPE_CHECKING, Any

from headway.errors import install_command
from headway.reading.blocks import Outline
from headway.reading.formats.pdf.lines import Run, Span
from headway.reading.isolation import report_progress

if TYPE_CHECKING:
    from PIL.Image import Image

LABEL = "(read by OCR)"
REMEDY = f"To read it by OCR, run: {install_command('ocr')}."
MOST_PAGES = 200
LONGEST_SIDE = 2000  # pixels
SECONDS = 120  # of CPU time for a page, on all cores together


def is_installed() -> bool:
    return all(map(find_spec, ("rapidocr", "onnxruntime")))


def recognise(picture: "Image", scale: float) -> list[Run]:
    """The runs of text in a picture that has `scale` pixels to a point."""
    report_progress(SECONDS)
    found = _engine()(picture.convert("RGB"))
    runs = []
    for corners, text in zip(found.boxes, found.txts, strict=True) if found.txts else ():
        xs, ys = corners[:, 0] / scale, corners[:, 1] / scale
        box = Span(text, float(xs.min()), float(xs.max()), float(ys[:2].mean()), float(ys[3] - ys[0]))
        runs.append(Run(box, [box]))
    return runs


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical"})


def add_caveats(outline: Outline, recognised: list[int], unread: list[int]) -> None:
    """Say which pages were read by OCR, and which still need it."""
    name = outline.name
    if recognised:
        text = f"Text on {page_list(recognised)} of {name} is from OCR, which can misread."
        outline.caveat("assumed", f"{text} Its passages are labelled {LABEL}.")
    if not unread:
        return
    if not is_installed():
        remedy = REMEDY
    elif len(recognised) + len(unread) > MOST_PAGES:
        remedy = f"OCR reads at most {MOST_PAGES} pages of a file. Split it."
    else:
        remedy = "OCR found no text there."
    outline.caveat(
        "unread", f"{name} has a picture or garbled text on {page_list(unread)}, which was not read. {remedy}"
    )


def page_list(numbers: list[int]) -> str:
    """Ascending page numbers in words, such as "pages 2–4, 7"."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    ranges = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {ranges}" if numbers[1:] else f"page {ranges}"
