"""The author-year styles: APA (7th edition), Chicago (18th) and Harvard, for papers and other documents."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from headway.answers.bibliography.works import PersonName
from headway.answers.labels import Labels

ITALIC = "\ufdd2"  # A noncharacter, which sanitising removes from all outside text. It stands on both sides.
_SHORT_TITLE_WORDS = 4
_SHORT_TITLE_CHARS = 60


@dataclass(frozen=True)
class Work:
    """A work's details, each on one line. One that is unknown is empty."""

    authors: list[PersonName]
    title: str
    year: str
    venue: str
    volume: str
    issue: str
    pages: str
    is_in_venue: bool  # an article or a conference paper, whose venue is in italics and not its title
    letter: str = ""  # tells it from a work that would be cited alike


class Style(ABC):
    def __init__(self, words: Labels) -> None:
        self._words = words

    @abstractmethod
    def citation(self, work: Work, page: int | None) -> str:
        """The citation without its parentheses."""

    @abstractmethod
    def reference(self, work: Work) -> str:
        """The entry in the list of references, without its last full stop and its address."""

    def _cited(self, work: Work, conjunction: str, most: int) -> str:
        """The family names, or the first with "et al." if there are over `most`, or the title's start."""
        families = [name.family for name in work.authors]
        if len(families) > most:
            return f"{families[0]} {self._words.et_al}"
        opening = re.split(r": | \| ", work.title)[0].split()[:_SHORT_TITLE_WORDS]
        return _listed(families, f" {conjunction} ") or " ".join(opening)[:_SHORT_TITLE_CHARS]

    def _year(self, work: Work) -> str:
        return work.year + work.letter if work.year else _joined("-", self._words.no_date, work.letter)

    def _page(self, page: int | None) -> str:
        return self._words.page.format(page) if page else ""


class Apa(Style):
    def citation(self, work: Work, page: int | None) -> str:
        return _joined(", ", self._cited(work, "&", most=2), self._year(work), self._page(page))

    def reference(self, work: Work) -> str:
        names = [_inverted(name, _initials(name.given, " ")) for name in work.authors]
        authors = _listed(names, ", & ") if len(names) <= 20 else _listed([*names[:19], names[-1]], ", … ")
        title, volume = _title(work, "{}"), _around(f"{ITALIC}{{}}{ITALIC}", work.volume)
        source = _joined(", ", _venue(work), volume + _around("({})", work.issue), work.pages)
        return _sentences(authors or title, f"({self._year(work)})", authors and title, source)


class Chicago(Style):
    def citation(self, work: Work, page: int | None) -> str:
        cited = self._cited(work, self._words.conjunction, most=2)
        return _joined(", ", _joined(" " if work.year else ", ", cited, self._year(work)), str(page or ""))

    def reference(self, work: Work) -> str:
        names = [_inverted(name, name.given) for name in work.authors[:1]]
        names += [_joined(" ", name.given, name.family, name.suffix) for name in work.authors[1:]]
        authors = _listed(names, f", {self._words.conjunction} ")
        authors = authors if len(names) <= 6 else ", ".join([*names[:3], self._words.et_al])
        title = _title(work, "“{}”" if work.title.endswith(".") else "“{}.”")
        source = _joined(
            ": ", _joined(" ", _venue(work), work.volume, _around("({})", work.issue)), work.pages
        )
        return _sentences(authors or title, self._year(work), authors and title, source)


class Harvard(Style):
    def citation(self, work: Work, page: int | None) -> str:
        cited = self._cited(work, self._words.conjunction, most=3)
        return _joined(", ", cited, self._year(work), self._page(page))

    def reference(self, work: Work) -> str:
        names = [_inverted(name, _initials(name.given, "")) for name in work.authors]
        authors, title = _listed(names, f" {self._words.conjunction} "), _title(work, "‘{}’")
        lead = _joined(" ", authors or title, f"({self._year(work)})", authors and title)
        pages = _around(self._words.pages if "–" in work.pages else self._words.page, work.pages)
        return _joined(", ", lead, _venue(work), work.volume + _around("({})", work.issue), pages)


STYLES: dict[str, type[Style]] = {"apa": Apa, "chicago": Chicago, "harvard": Harvard}


def _title(work: Work, in_venue: str) -> str:
    return _around(in_venue if work.is_in_venue else f"{ITALIC}{{}}{ITALIC}", work.title)


def _venue(work: Work) -> str:
    return _around(f"{ITALIC}{{}}{ITALIC}", work.venue) if work.is_in_venue else work.venue


def _inverted(name: PersonName, given: str) -> str:
    return _joined(", ", name.family, given, name.suffix)


def _initials(given: str, separator: str) -> str:
    """Jean-Paul K. gives J.-P. K. A word with no capital, such as "de" or a Chinese name, stays whole."""
    words = [
        "-".join(f"{part[0]}." if part[0].isupper() else part for part in word.split("-") if part)
        for word in re.sub(r"\.(?!-)", " ", given).split()
    ]
    return _joined(separator if all(word.endswith(".") for word in words) else " ", *words)


def _listed(names: Sequence[str], before_last: str) -> str:
    return _joined(before_last, ", ".join(names[:-1]), *names[-1:])


def _sentences(*parts: str) -> str:
    """Join the parts with full stops. One that ends in a stop, as after an initial, gets no other."""
    *first, last = filter(None, parts)
    return " ".join([*(part.removesuffix(".") + "." for part in first), last])


def _around(template: str, text: str) -> str:
    return template.format(text) if text else ""


def _joined(separator: str, *parts: str) -> str:
    return separator.join(filter(None, parts))
