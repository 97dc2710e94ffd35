"""Splits text into sentences, in any script that marks their ends."""

import re
from collections.abc import Iterator
from itertools import pairwise

from headway.text.patterns import compiled

FULL_STOPS = ".!?。！？।؟"

_STOP = re.compile(r"""[.!?…](?<![.!?…]{2})[.!?…]*+["'”’»)*_]*+(?=[\s\0]|$)|[。！？।؟]++[”」』）*_]*+|\n""")
_AFTER_STOP = re.compile(r"(?:[ \t]*+\0++[.。]?)*+\s*+")
_ABBREVIATION = (
    r"(?:\b(?:[^\W\d_]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|No|Nr|vs|Inc|Ltd|Co|Corp|Gen|Gov|Sen|Fig|Vol|pp|al|ca|approx|"
    r"Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Mio|Mrd|bzw|млн|млрд|тыс)|(?:^|\b(?:am|vom|zum|den|der|im) )\d\d?"
    r"|\w\.[\u0900-\u0e7f]{1,4})$"  # initials in an Indic script or Thai
)


def sentence_ends(text: str) -> Iterator[int]:
    """The position after each full stop or line break that ends a sentence, and after the space beyond it.

    A caller may replace citation markers with NULs. Those after a full stop stay with the sentence before.
    """
    start = 0
    for stop in _STOP.finditer(text):
        if stop.start() < start:
            continue
        after = stop.start() if stop[0] == "\n" else stop.end()
        trailing = _AFTER_STOP.match(text, after)
        end = trailing.end() if trailing else after
        if stop[0].isascii() and not text[after:end].strip(" "):  # only spaces follow, so it may go on
            before = text[max(start, stop.start() - 12) : stop.start()]
            if text[end : end + 1].islower() or (stop[0] == "." and compiled(_ABBREVIATION).search(before)):
                continue
        yield (start := end)


def split_sentences(text: str, masked: str | None = None) -> list[str]:
    """The sentences, which join up to the text again.

    If `masked` is given, their ends are found there. It is a copy of the same length, in which the caller
    has hidden whatever must not be split.
    """
    ends = [0, *sentence_ends(text if masked is None else masked), len(text)]
    return [text[start:end] for start, end in pairwise(ends) if start < end]
