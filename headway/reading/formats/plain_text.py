"""Reads plain text as paragraphs, and Markdown by converting it to HTML."""

import re
from typing import TYPE_CHECKING

from headway.reading.blocks import Outline
from headway.reading.formats.html import read_markup

if TYPE_CHECKING:
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\A---\r?\n(\w[\w-]*:.{0,4000}?)\n---\r?\n", re.DOTALL)
_DEEPEST = 100  # The parser drops the rest of the file at this depth. Each level of a list counts as two.
_OPERAND = re.compile(r"[A-Za-z0-9)\]]\Z")
_INLINE_TAG = re.compile(
    r"<!|</?(a|abbr|b|br|code|del|details|div|em|font|i|img|ins|kbd|li|mark|ol|p|s|small|span|strong|sub"
    r"|summary|sup|u|ul)\b",
    re.IGNORECASE,
)


def read_text(text: str, outline: Outline) -> None:
    for paragraph in re.split(r"\n{2,}", "\n".join(line.rstrip() for line in text.splitlines())):
        outline.lines(paragraph)


def read_markdown(text: str, outline: Outline) -> None:
    from markdown_it import MarkdownIt

    # Left as it is, front matter would be read as a heading.
    text = _FRONT_MATTER.sub(lambda found: f"```\n{found[1]}\n```\n", text)
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable(["table", "strikethrough"])
    tokens = parser.parse(text.replace("\0", ""))
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        read_text(text, outline)
        return
    for token in tokens:
        _keep_as_typed(token.children or [])
    read_markup(parser.renderer.render(tokens, parser.options, {}), outline)


def _keep_as_typed(tokens: "list[Token]") -> None:
    """Turn back into text what only looks like markup: the stars of 2*3*4, and the brackets of List<T>."""
    are_operators = []
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.tag in ("em", "strong"):
            if token.nesting > 0:
                are_operators.append(bool(before and _OPERAND.search(before.content[-1:])))
            if are_operators[-1] if token.nesting > 0 else are_operators.pop():
                token.type, token.content = "text", token.markup
        elif token.type == "html_inline" and not _INLINE_TAG.match(token.content):
            token.type = "text"
