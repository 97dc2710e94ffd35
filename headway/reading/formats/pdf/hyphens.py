"""Puts back the hyphens that belong to a word, as in "fixed-price", where a line ended at them."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"([^\W\d_]+)-$")
_SHORTEST_HALF = 3


class Hyphens:
    """Decides by how the rest of the document spells each word."""

    def __init__(self) -> None:
        self._words: set[str] = set()
        self._breaks: dict[int, list[tuple[str, str]]] = {}

    def note(self, page: int, lines: Iterable[str]) -> None:
        """Take in a page's lines, in reading order."""
        texts = list(lines)
        for number, (before, after) in enumerate(pairwise(list(texts))):
            if before.endswith("-") and (first := _BROKEN.search(before)) and (rest := _WORD.match(after)):
                self._breaks.setdefault(page, []).append((first[1], rest[0].partition("-")[0]))
                texts[number] = texts[number].removesuffix(first[0])
                texts[number + 1] = after[rest.end() :]
        self._words.update(_WORD.findall(" ".join(texts).lower()))

    def restored(self, page: int, text: str) -> str:
        for first, rest in self._breaks.get(page, ()):
            if first in text:
                changes_case = first[-1].isupper() != rest[0].isupper() and len(first) > 1
                is_compound = self._is_compound(first.lower(), rest.lower(), changes_case)
                word = f"{first}-{rest}" if is_compound else first + rest
                text = re.sub(rf"\b{first}(?:-\s)?{rest}\b", word, text)
        return text

    def _is_compound(self, first: str, rest: str, changes_case: bool) -> bool:
        if first + rest in self._words:
            return False
        if changes_case or f"{first}-{rest}" in self._words:
            return True
        if min(len(first), len(rest)) >= _SHORTEST_HALF and {first, rest} <= self._words:
            return True
        if len(first) > _SHORTEST_HALF and first in self._words and first in self._first_halves:
            return True
        # With no evidence, the hyphen stays, unless this document is known to split plain words.
        return not self._splits_words

    @cached_property
    def _first_halves(self) -> set[str]:
        return {word.partition("-")[0] for word in self._words if "-" in word}

    @cached_property
    def _splits_words(self) -> bool:
        pairs = [pair for breaks in self._breaks.values() for pair in breaks]
        return sum("".join(pair).lower() in self._words for pair in pairs) > 0.2 * len(pairs)
