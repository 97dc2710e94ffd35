"""Reads Word documents, by converting them to HTML."""

import io
import zipfile
import zlib
from xml.parsers.expat import ExpatError

from headway.reading.blocks import Block
from headway.reading.formats.html import read_markup
from headway.reading.unreadable import Unreadable

# Limits against zip bombs. Text compresses about 10 times, and Word's most repetitive markup about 100 times.
_BOMB_RATIO = 200
_BOMB_SIZE = 10_000_000


def read_docx(data: bytes, title: str, url: str, limit: int) -> list[Block]:
    import mammoth

    try:
        _check_unpacked_size(data, title, limit)
        markup = mammoth.convert_to_html(
            io.BytesIO(data),
            style_map="p[style-name='Title'] => h1:fresh",
            include_embedded_style_map=False,
            convert_image=lambda image: [],
        ).value
    except (
        zipfile.BadZipFile,
        zlib.error,
        ExpatError,
        OSError,
        EOFError,
        LookupError,
        ValueError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise Unreadable(
            f"{title} is damaged, locked by a password, or not a DOCX file. Save it again."
        ) from error
    return read_markup(markup, title, url, first_row_is_header=True)


def _check_unpacked_size(data: bytes, title: str, limit: int) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > min(limit, max(_BOMB_SIZE, _BOMB_RATIO * len(data))):
        raise Unreadable(f"{title} unpacks to {size // 10**6:,} MB, which is over the limit. Split it.")
