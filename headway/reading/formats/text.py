"""Plain text."""

import re

from headway.reading.blocks import Block, Outline
from headway.reading.failure import Unreadable


def decode(data: bytes, charset: str, title: str) -> str:
    """By the byte-order mark or the declared charset, else as UTF-8. A guess would misspell names unseen."""
    import webencodings

    declared = webencodings.lookup(charset)
    try:
        text, _ = webencodings.decode(
            data, declared or webencodings.UTF8, "replace" if declared else "strict"
        )
    except UnicodeDecodeError as error:
        raise Unreadable(
            f"{title} is not in UTF-8, and does not name its encoding. Save it as UTF-8."
        ) from error
    return str(text)


def read_text(text: str, title: str, url: str) -> list[Block]:
    outline = Outline(title, url)
    for paragraph in re.split(r"\n{2,}", "\n".join(line.rstrip() for line in text.splitlines())):
        outline.lines(paragraph)
    return outline.finish()
