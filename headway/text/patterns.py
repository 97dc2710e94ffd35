"""Building blocks for regular expressions that must work in any script."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Protocol

HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
HANGUL = "\uac00-\ud7a3"
SOUTHEAST_ASIAN = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese and Khmer

UNSPACED = HAN + KANA + HANGUL + SOUTHEAST_ASIAN
"""Scripts that spaces do not divide into words. Hangul is one, since its particles attach to the word."""

# \w matches no combining marks, so alone it would cut Indic and Arabic words at every vowel sign.
_COMBINING_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"

LETTER = rf"(?:[^\W\d_{UNSPACED}]|[{_COMBINING_MARKS}])"
"""One letter of a script that puts spaces between words."""

LETTER_OR_DIGIT = rf"(?:[^\W_{UNSPACED}]|[{_COMBINING_MARKS}])"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """The pattern, compiled on first use. Wide classes take milliseconds to compile, which slows start-up."""
    return re.compile(pattern)


def any_of(words: Iterable[str]) -> str:
    """A pattern that matches the longest of the words. Grouping them by first letter makes a miss quick."""
    groups: dict[str, list[str]] = {}
    for word in sorted(words, key=len, reverse=True):
        groups.setdefault(word[0], []).append(re.escape(word[1:]))
    return "|".join(f"{re.escape(first)}(?:{'|'.join(rests)})" for first, rests in groups.items())


class Span(Protocol):
    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


def blank_out(text: str, spans: Sequence[Span]) -> str:
    """The text with NULs in place of the spans. A later pattern skips them, and positions stay the same."""
    if not spans:
        return text
    letters = list(text)
    for span in spans:
        letters[span.start : span.end] = "\0" * (span.end - span.start)
    return "".join(letters)
