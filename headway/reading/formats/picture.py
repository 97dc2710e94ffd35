"""Reads a picture, or each page of a TIFF file, by OCR."""

import io
from itertools import islice

from PIL import Image, ImageOps, ImageSequence

from headway.reading.blocks import Outline
from headway.reading.formats import ocr
from headway.reading.formats.pdf.hyphens import Hyphens
from headway.reading.formats.pdf.joined_pages import PageWriter
from headway.reading.formats.pdf.scans import in_reading_order
from headway.reading.unreadable import Unreadable

_MOST_PIXELS = 120_000_000
_PAGE_POINTS = 800  # The longer side of a picture is taken to be as long as a page.


def read_picture(data: bytes, outline: Outline) -> None:
    writer = PageWriter(outline, Hyphens())
    recognised = []
    try:
        with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP"]) as file:
            count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
            for number, frame in enumerate(
                islice(ImageSequence.Iterator(file), min(count, ocr.MOST_PAGES)), 1
            ):
                picture = _on_white(frame)
                scale = max(picture.size) / _PAGE_POINTS
                if runs := ocr.recognise(picture, scale):
                    size = picture.width / scale, picture.height / scale
                    writer.write(number, in_reading_order(runs, *size), ocr.LABEL)
                    recognised.append(number)
    except Image.DecompressionBombError as error:
        raise Unreadable(f"{outline.name} has over {_MOST_PIXELS:,} pixels. Make it smaller.") from error
    except (OSError, SyntaxError) as error:
        raise Unreadable(f"{outline.name} is damaged or is not a picture.") from error
    if recognised:
        ocr.add_caveats(outline, recognised, [page for page in range(1, count + 1) if page not in recognised])


def _on_white(frame: Image.Image) -> Image.Image:
    """The picture upright, at a size that OCR takes, with anything transparent made white."""
    if frame.width * frame.height > _MOST_PIXELS:
        raise Image.DecompressionBombError
    picture = ImageOps.exif_transpose(frame).convert("RGBA")
    picture.thumbnail((ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
