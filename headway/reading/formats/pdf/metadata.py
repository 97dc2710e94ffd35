"""Finds a PDF's title and authors. Its properties often hold a file's name or an account's in their place."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from headway.reading.formats.pdf.page import Element, Text
from headway.reading.formats.properties import is_title, names_in

_FEWEST_TITLE_WORDS = 3
_FULL_PAGE = 1000  # characters
_MARK = re.compile(r"[∗*†‡§\d]")  # It points to an affiliation.


def title_of(stated: str, first_page: Sequence[Element]) -> str:
    """The title, or "" if neither the properties nor the first page clearly give one."""
    texts = [element for element in first_page if isinstance(element, Text)]
    if is_title(stated) and _letters(stated) in _letters(" ".join(text.text for text in texts)):
        return stated
    largest = max(texts, key=lambda text: text.size, default=None)
    # A paper or a report starts with its title, in the largest type. A cover form does not.
    heading = largest.text if largest and largest.level and largest in texts[:3] else ""
    is_phrase = len(heading.split()) >= _FEWEST_TITLE_WORDS and is_title(heading)
    if sum(len(text.text) for text in texts) > _FULL_PAGE:
        return heading if is_phrase else ""  # A stated title that a full page lacks is often a template's.
    return stated if is_title(stated) else ""


def authors_of(stated: str, title: str, first_page: Sequence[Element]) -> list[str]:
    """The people that the properties name or, failing that, a list of names directly under the title."""
    if names := names_in(stated):
        return names
    texts = [element for element in first_page if isinstance(element, Text)]
    below = list(dropwhile(lambda text: text.text != title, texts))[1:]
    lines = takewhile(lambda line: line[:1].isalpha(), (line for text in below for line in text.lines))
    lists = list(takewhile(lambda names: len(names) > 1, (names_in(_MARK.sub(",", line)) for line in lines)))
    names = [name for names in lists for name in names]
    # Two names with only a comma between them may be a person and an employer.
    return names if len(names) > 2 or (names and " and " in below[0].text) else []


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
