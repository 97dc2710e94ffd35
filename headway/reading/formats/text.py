"""Plain text."""

import re

from headway.reading.blocks import Block, Outline


def decode(data: bytes, charset: str) -> str:
    from charset_normalizer import from_bytes

    return str(from_bytes(data, cp_isolation=[charset] if charset else None).best() or "")


def read_text(text: str, title: str, url: str) -> list[Block]:
    outline = Outline(title, url)
    for paragraph in re.split(r"\n{2,}", "\n".join(line.rstrip() for line in text.splitlines())):
        outline.lines(paragraph)
    return outline.finish()
