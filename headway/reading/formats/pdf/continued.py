"""Puts together the sentences that the end of a column or a page divides."""

import re
from collections.abc import Mapping

from headway.reading.formats.pdf.lines import SENTENCE_END
from headway.reading.formats.pdf.page import Element, Text
from headway.text.sentences import sentence_ends

_WORD_START = re.compile(r"[^\W\d](?![.)] )")  # and not the letter of an item in a list
_FEWEST_SPACES = 5  # in prose. A shorter text may be a label.


def join_sentences(pages: Mapping[int, list[Element]]) -> None:
    """A sentence stands whole on the page where it begins, before any caption or footnote that divided it."""
    unfinished: list[tuple[int, Text]] = []  # the last paragraph in each size, with its page
    for number, elements in pages.items():
        kept: list[Element] = []
        for element in elements:
            if not isinstance(element, Text) or element.is_running or element.is_aside:
                kept.append(element)
                continue
            if element.level or element.keeps_lines:
                unfinished = []
                kept.append(element)
                continue
            alike = [pair for pair in unfinished if pair[1].size == element.size]
            if alike and number - alike[0][0] <= 2 and _goes_on(before := alike[0][1], element):
                is_one_page = alike[0][0] == number
                end = len(element.text) if is_one_page else _first_end(element.text)
                before.text = f"{before.text} {element.text[:end].rstrip()}"
                before.lines = [*before.lines, *element.lines]
                before.ends_full, element.text = element.ends_full, element.text[end:].lstrip()
                if not element.text:
                    continue
            if not (alike and alike[0][1].ends_full and element.text.count(" ") <= _FEWEST_SPACES):
                unfinished = [pair for pair in unfinished if pair[1].size > element.size]
                unfinished.append((number, element))
            kept.append(element)
        elements[:] = kept


def _first_end(text: str) -> int:
    return next(iter(sentence_ends(text.replace("\n", " "))), len(text))


def _goes_on(before: Text, after: Text) -> bool:
    if before.text.count(" ") <= _FEWEST_SPACES or SENTENCE_END.search(before.text):
        return False
    if before.ends_full and after.starts_flush and before.style == after.style:
        return True
    is_open = before.text[-1:].isalnum() or before.text.endswith((",", "-")) or before.ends_full
    return is_open and _WORD_START.match(after.text) is not None and after.text[0].islower()
