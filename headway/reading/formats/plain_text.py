"""Plain text."""

import re

from headway.reading.blocks import Block, Outline
from headway.reading.encoding import encoding_of
from headway.reading.unreadable import Unreadable


def decode(data: bytes, charset: str, title: str) -> str:
    """By the charset that the server declared, read as browsers read it, or else by the bytes."""
    import webencodings

    if declared := webencodings.lookup(charset):
        return str(webencodings.decode(data, declared)[0])
    try:
        return data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        raise Unreadable(f"{title} is not text in any known encoding. Save it as UTF-8.") from error


def read_text(text: str, title: str, url: str) -> list[Block]:
    outline = Outline(title, url)
    for paragraph in re.split(r"\n{2,}", "\n".join(line.rstrip() for line in text.splitlines())):
        outline.lines(paragraph)
    return outline.finish()
