"""Finds a PDF's title and authors. Its properties often hold a file's name or an account's in their place."""

import re
from collections.abc import Sequence

from headway.reading.formats.pdf.page import Element, Text
from headway.reading.formats.properties import is_title, names_in

_FEWEST_TITLE_WORDS = 3


def title_of(stated: str, first_page: Sequence[Element]) -> str:
    """The title, or "" if neither the properties nor the first page clearly give one."""
    texts = [element for element in first_page if isinstance(element, Text)]
    if is_title(stated) and _letters(stated) in _letters(" ".join(text.text for text in texts)):
        return stated
    heading = next((text for text in texts[:3] if text.level), None)
    # The title of a paper or report is its only heading of the first rank. A cover form has several.
    if heading and [text for text in texts if text.level == 1] == [heading]:
        is_phrase = len(heading.text.split()) >= _FEWEST_TITLE_WORDS and is_title(heading.text)
        if is_phrase and sum(len(text.text) for text in texts) > 1000:
            return heading.text
    return stated if is_title(stated) else ""


def authors_of(stated: str, title: str, first_page: Sequence[Element]) -> list[str]:
    """The people that the properties name or, failing that, a list of names directly under the title."""
    if names := names_in(stated):
        return names
    texts = [element.text for element in first_page if isinstance(element, Text)]
    if title not in texts[:-1]:
        return []
    byline = texts[texts.index(title) + 1]
    names = names_in(re.sub(r"[∗*†‡§?]|\^[\d,]+", ",", byline))
    return names if len(names) > 1 else []


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
