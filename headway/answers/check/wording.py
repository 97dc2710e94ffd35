"""Reads a text's words, quotations and names."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from headway.text.normalize import fold_word
from headway.text.patterns import LETTER, LETTER_OR_DIGIT, UNSPACED, compiled

_WORD = f"{LETTER_OR_DIGIT}+|[{UNSPACED}]"  # a script without spaces is read a character at a time
_STEM = 6  # the letters by which two forms of a name are matched
_SHORTEST_QUOTATION = 5  # in words; fewer in quotation marks are often a term or a title
_QUOTATION = re.compile(
    r'(?<![^\s(:])"(?=\S)([^"]{2,600})"|[“„]([^“”„]{2,600})[”“]|«([^«»]{2,600})»|[「『]([^「」『』]{2,300})[」』]'
)
_ELISION = re.compile(r"\.\.\.|\[[^\[\]]{0,40}\]")


class Span(NamedTuple):
    start: int
    end: int


def word_spans(text: str) -> list[Span]:
    return [Span(*match.span()) for match in compiled(_WORD).finditer(text)]


def words_in(text: str) -> list[str]:
    return compiled(_WORD).findall(text)


def spelling(text: str) -> str:
    """The text's words without case, accents or punctuation, by which two cells are compared."""
    return " ".join(map(fold_word, words_in(text)))


def stem(word: str) -> str:
    return fold_word(word)[:_STEM]


def quotations_in(text: str) -> Iterator[str]:
    """Each quotation, in parts where words were left out or put in."""
    for match in _QUOTATION.finditer(text):
        quoted = match[match.lastindex or 0]
        if len(words_in(quoted)) >= _SHORTEST_QUOTATION * (1 if " " in quoted else 2):
            yield from (part.strip() for part in _ELISION.split(quoted) if words_in(part))


def capitalised_in(text: str) -> Iterator[tuple[str, bool]]:
    """Each word with a capital, and whether it opens a sentence, where any word has one."""
    for match in compiled(f"(?<!{LETTER_OR_DIGIT}){LETTER}{LETTER_OR_DIGIT}+").finditer(text):
        if match[0][0].isupper():
            before = text[max(0, match.start() - 4) : match.start()]
            yield match[0], not re.search(r"[\w,;] \(?$|\w[-'/]$", before)
