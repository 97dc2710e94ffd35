"""Puts a bibliography's works in order, tells equal citations apart, and formats them in a style."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from headway.answers.bibliography.styles import ITALIC, STYLES, Work
from headway.answers.bibliography.works import by_work, names_of
from headway.answers.labels import labels_for
from headway.answers.markdown.inline import escape_line
from headway.state import Source
from headway.text.normalize import fold_word
from headway.text.sanitize import one_line


@dataclass(frozen=True)
class ListedWork:
    sources: list[Source]  # its abstract and its copies
    reference: str  # in Markdown, without an address


class AuthorYear:
    def __init__(self, style: str, language: str, sources: Sequence[Source]) -> None:
        self._style = STYLES[style](labels_for(language))
        listed = sorted(by_work(sources), key=_place_in_list)
        works = [_work(copies[0]) for copies in listed]
        alike = defaultdict(list)
        for place, work in enumerate(works):
            alike[self._style.citation(work, None)].append(place)
        for same in (same for same in alike.values() if len(same) > 1):
            for at, place in enumerate(same):
                works[place] = replace(works[place], letter=_letters(at))
        pairs = list(zip(listed, works, strict=True))
        self._cited = {source["n"]: work for copies, work in pairs for source in copies}
        self.works = [ListedWork(copies, _markdown(self._style.reference(work))) for copies, work in pairs]

    def label(self, n: int, page: int | None) -> str:
        """The citation of a source without its parentheses, such as: Reyes et al., 2020a, p. 4."""
        return self._style.citation(self._cited[n], page)


def _place_in_list(copies: list[Source]) -> tuple[list[str], int, str, str]:
    """By authors or else title, then by year with the undated first, then by title."""
    work, title = copies[0], fold_word(copies[0]["title"])
    names = [fold_word(f"{name.family}, {name.given}") for name in names_of(work)]
    return names or [title], work.get("year") or 0, title, work["url"]


def _work(source: Source) -> Work:
    return Work(
        authors=names_of(source),
        title=one_line(source["title"]),
        year=str(source.get("year") or ""),
        venue=one_line(source.get("venue", "")),
        volume=one_line(source.get("volume", "")),
        issue=one_line(source.get("issue", "")),
        pages=re.sub("-+", "–", one_line(source.get("page_range", ""))),
        is_in_venue=source.get("venue_type") in ("journal", "conference"),
    )


def _letters(at: int) -> str:
    """a to z, and then aa, ab and so on."""
    rounds, letter = divmod(at, len(ascii_lowercase))
    return (_letters(rounds - 1) if rounds else "") + ascii_lowercase[letter]


def _markdown(entry: str) -> str:
    """End the entry with one stop, and escape it as a whole, so that no two parts can join to make a link."""
    entry = re.sub(rf"([?!]{ITALIC}?|\.[{ITALIC}”])\.", r"\1", entry.removesuffix(".") + ".")
    stand_in = next(chr(code) for code in range(0xE000, 0x110000) if chr(code) not in entry)
    return escape_line(entry.replace(ITALIC, stand_in)).replace(stand_in, "*")
