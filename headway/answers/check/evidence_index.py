"""An index from each word, figure and phrase to the places in the evidence where it occurs."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import accumulate

from headway.answers.check.countries import countries, is_informal
from headway.answers.check.dictionary import alike
from headway.answers.check.facts import Fact, Key
from headway.answers.check.figures import figures
from headway.answers.check.lines import Line, Location, lines_of
from headway.answers.check.words import HAS_UNSPACED, WORD, is_caseless, is_function_word, word_key
from headway.evidence import Evidence
from headway.text.language import detect_language
from headway.text.normalize import alphanumeric
from headway.text.numbers import scales_in

_LANGUAGE_SAMPLE = 400  # characters
_INITIAL = re.compile(r"\b(?!(?:of|and|the|for|on|de)\b)[A-Za-z]")

_scales = lru_cache(maxsize=1024)(scales_in)


class EvidenceIndex:
    def __init__(self, evidence: Evidence) -> None:
        self.lines: dict[str, list[Line]] = {}
        self.languages: dict[str, str] = {}
        self.written: set[str] = set()  # every word, with its capitals
        self._locations: list[Location] = []
        self._words: dict[str, list[Location]] = defaultdict(list)
        self._keys: dict[Key, list[Location]] = defaultdict(list)
        self._numbers: dict[float, list[Location]] = defaultdict(list)
        self._forms: dict[str, set[Location]] = {}
        self._phrases: dict[str, set[Location]] = {}
        for id, passage in evidence.items():
            self.languages[id] = detect_language(passage.text[:_LANGUAGE_SAMPLE], quick=True)
            self.lines[id] = list(lines_of(id, passage))
            for line in self.lines[id]:
                self._add(line, passage.section)
        self._values = sorted(self._numbers)
        self._by_prefix: dict[str, list[str]] = defaultdict(list)
        for word in self._words:
            self._by_prefix[_prefix(word)].append(word)

    def _add(self, line: Line, section: str) -> None:
        line.number = len(self._locations)
        for column, cell in enumerate(line.cells):
            location = (line, column)
            self._locations.append(location)
            words = set(WORD.findall(cell))
            self.written |= words
            for word in words:
                self._words[word_key(word)].append(location)
            heading = line.header[column] if column < len(line.header) else ""
            # A table has too few words to show its language, so either decimal mark is accepted.
            for fact in figures(cell, "" if line.header else self.languages[line.id]):
                line.figures.append(fact)
                self._add_figure(fact, location, f"{heading} {section}" if heading else "")

    def _add_figure(self, fact: Fact, location: Location, heading: str) -> None:
        for key in {*fact.keys, *fact.implies} if fact.kind != "date" else set(fact.implies):
            self._keys[key].append(location)
        values = list(fact.values)
        if fact.kind == "number":
            values += [value * scale for value in values for scale in _scales(heading)]
            if re.fullmatch(r"[1-9]\d{0,2}( \d{3})+", fact.text):  # may be neighbours in a list
                values += map(float, fact.text.split())
            if fact.is_count and "month" in heading.lower():
                self._keys["yearless", int(values[0]), 0].append(location)
        for value in values:
            self._numbers[value].append(location)

    def find(self, fact: Fact) -> set[Location]:
        if fact.kind in ("phrase", "address"):
            return set(self.phrase(fact.spelling))
        if fact.kind == "name":
            return self.name(fact.spelling).union(*map(self._country, countries().get(fact.country, [])))
        found = {location for key in fact.keys for location in self._keys.get(key, ())}
        if fact.kind == "date" and fact.text.isalpha():  # "Jan" may be Jan Novak
            found |= self.word(fact.text)
        for low, high in fact.ranges:
            found |= self.between(low, high)
            if low > 0:  # "-5" backs "fell by 5"
                found |= {location for location in self.between(-high, -low) if not _is_temperature(location)}
        return found

    def _country(self, name: str) -> set[Location]:
        """Where a country's name occurs, other than as the end of a longer name such as "Road America"."""
        locations = self.name(name, whole=True)
        if not locations or not is_informal(name):
            return locations
        longer = re.compile(rf"[A-Z][a-z]+ {re.escape(name[:5])}")
        return {
            (line, at) for line, at in locations if line.role != "row" or not longer.search(line.cells[at])
        }

    def between(self, low: float, high: float) -> set[Location]:
        values = self._values[bisect_left(self._values, low) : bisect_right(self._values, high)]
        return {location for value in values for location in self._numbers[value]}

    def name(self, name: str, whole: bool = False) -> set[Location]:
        """Where a name occurs. Unless `whole` is set, its words may be spread over a row or a passage."""
        if HAS_UNSPACED.search(name) or is_caseless(name):
            return self.phrase(name)
        words = WORD.findall(name)
        words = [word for word in words if word.isupper() or not is_function_word(word)] or words
        each = [self.word(word) for word in words]
        if together := set.intersection(*each) if each else set():
            return together if whole else together | _spread(each, {line.id for line, _ in together})
        if len(each) == 1 and name.isupper() and not whole:
            return self._initials(name)
        return set() if whole or not each else _spread(each, set())

    def word(self, word: str) -> set[Location]:
        """Where a word occurs in any of its forms."""
        word = word_key(word)
        if word not in self._forms:
            forms = [form for form in self._by_prefix.get(_prefix(word), ()) if alike(word, form)]
            self._forms[word] = {location for form in forms for location in self._words[form]}
        return self._forms[word]

    def _initials(self, acronym: str) -> set[Location]:
        return self._search(self._initial_letters, acronym.lower()) if 2 < len(acronym) < 8 else set()

    def phrase(self, phrase: str) -> set[Location]:
        key = alphanumeric(phrase)
        if key not in self._phrases:
            letters = self._letters if key.isascii() else self._foreign_letters
            self._phrases[key] = self._search(letters, key) if key else set()
        return self._phrases[key]

    def _search(self, haystack: tuple[str, list[int]], needle: str) -> set[Location]:
        text, ends = haystack
        found, at = set(), text.find(needle)
        while at >= 0:
            number = bisect_right(ends, at)
            found.add(self._locations[number])
            at = text.find(needle, ends[number])
        return found

    @cached_property
    def _letters(self) -> tuple[str, list[int]]:
        """The letters and digits of all cells as one string, and the position at which each cell ends."""
        return _joined(
            alphanumeric(line.cells[column]) + _separator(line) for line, column in self._locations
        )

    @cached_property
    def _foreign_letters(self) -> tuple[str, list[int]]:
        """The same without the passages that are all ASCII, to speed up searches in other scripts."""
        foreign = {id for id, lines in self.lines.items() if _has_foreign_letters(lines)}
        return _joined(
            alphanumeric(line.cells[column]) + _separator(line) if line.id in foreign else ""
            for line, column in self._locations
        )

    @cached_property
    def _initial_letters(self) -> tuple[str, list[int]]:
        return _joined(
            "".join(_INITIAL.findall(line.cells[at])).lower() + "|" for line, at in self._locations
        )

    def column(self, heading: str) -> list[Location]:
        """The cells of every table's column that has this heading."""
        return self._columns.get(alphanumeric(heading), [])

    @cached_property
    def _columns(self) -> dict[str, list[Location]]:
        columns = defaultdict(list)
        for line, at in self._locations:
            if at < len(line.header) and (heading := alphanumeric(line.header[at])):
                columns[heading].append((line, at))
        return columns


def _prefix(word: str) -> str:
    """The prefix that all forms of a word share. A code such as "A380" has no other forms."""
    return word if word[-1:].isdigit() else word[:3]


def _has_foreign_letters(lines: list[Line]) -> bool:
    return any(
        not cell.isascii() and not alphanumeric(cell).isascii() for line in lines for cell in line.cells
    )


def _separator(line: Line) -> str:
    """The separator after a line. A quotation may continue in the next sentence, but not in the next cell."""
    return "" if line.role == "sentence" else "|"


def _joined(texts: Iterable[str]) -> tuple[str, list[int]]:
    parts = list(texts)
    return "".join(parts), list(accumulate(map(len, parts)))


def _spread(each: list[set[Location]], skip: set[str]) -> set[Location]:
    """Where all the words of a name occur: in one row with its context, or in one passage of prose."""
    if all(line.id in skip for line, _ in min(each, key=len)):
        return set()
    ids = set.intersection(*({line.id for line, _ in locations} for locations in each)) - skip
    lines = [{line for line, _ in locations if line.id in ids} for locations in each]
    loose = [{line.id for line in holding if line.role != "row"} for holding in lines]
    return {
        (line, column)
        for locations in each
        for line, column in locations
        if line.id in ids
        and all(line in held or line.id in free for held, free in zip(lines, loose, strict=True))
    }


def _is_temperature(location: Location) -> bool:
    line, column = location
    return "°" in line.cells[column] or any("°" in heading for heading in line.header[column : column + 1])
