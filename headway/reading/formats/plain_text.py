"""Reads plain text as paragraphs, and Markdown by converting it to HTML."""

import re

from headway.reading.blocks import Block, Outline
from headway.reading.formats.html import read_markup

_FRONT_MATTER = re.compile(r"\A---\r?\n(\w[\w-]*:.{0,4000}?)\n---\r?\n", re.DOTALL)


def read_text(text: str, title: str, url: str) -> list[Block]:
    outline = Outline(title, url)
    for paragraph in re.split(r"\n{2,}", "\n".join(line.rstrip() for line in text.splitlines())):
        outline.lines(paragraph)
    return outline.finish()


def read_markdown(text: str, title: str, url: str) -> list[Block]:
    from markdown_it import MarkdownIt

    # Left as it is, front matter would be read as a heading.
    text = _FRONT_MATTER.sub(lambda found: f"```\n{found[1]}\n```\n", text)
    markup = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return read_markup(markup, title, url)
