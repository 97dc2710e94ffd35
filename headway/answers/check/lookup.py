"""Looks up a text's facts in the passages that may support it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from headway.answers.check.evidence_index import EvidenceIndex
from headway.answers.check.fact_extraction import facts_in
from headway.answers.check.facts import Fact
from headway.answers.check.findings import Located
from headway.answers.check.lines import Location
from headway.answers.check.proper_names import Names
from headway.answers.check.words import FUNCTION_WORDS, WORD
from headway.evidence import Evidence, Passage
from headway.text.language import detect_language
from headway.text.urls import page_key, url_pattern


@dataclass(frozen=True)
class Scope:
    """The passages in which to look for a text's facts."""

    ids: Collection[str]
    cited: list[str]  # empty if any evidence will do
    problems: list[str]  # with the citations themselves


class Lookup:
    def __init__(self, evidence: Evidence, given: str, names: Mapping[str, str]) -> None:
        self.index = EvidenceIndex(evidence)
        # The passages that may support a claim. A computation is added once it has passed its own check.
        self.valid = {id for id, passage in evidence.items() if passage.form != "computation"}
        self.anywhere = Scope(self.valid, [], [])
        self._results = {
            id: figures[-1].values[0]
            for id, passage in evidence.items()
            if passage.url == "tool:calculate"
            and (figures := sorted(self.index.lines[id][-1].figures, key=lambda fact: fact.start))
            and figures[-1].values
            and figures[-1].text not in passage.typed  # "500 * 1" only repeats its input
        }
        self._addresses = {id: page_key(passage.url) for id, passage in evidence.items()}
        self._given = EvidenceIndex({"given": Passage(given, "", "")})
        self._names = Names(self.index, names)
        goal_language = self._given.languages["given"]
        self._usual_language = goal_language if goal_language in FUNCTION_WORDS else "en"

    def facts(self, text: str, scope: Scope) -> list[Fact]:
        sources = {self.index.languages[id] for id in scope.ids}
        return facts_in(text, detect_language(text, quick=True) or self._usual_language, self._names, sources)

    def is_given(self, fact: Fact) -> bool:
        return bool(self._given.find(fact) or (fact.kind == "name" and self._given.name(fact.text)))

    def results(self, fact: Fact) -> list[str]:
        """The valid calculations that yield this figure."""
        return [
            id
            for id, value in self._results.items()
            if id in self.valid and any(low <= abs(value) <= high for low, high in fact.ranges)
        ]

    def find(self, fact: Fact, scope: Scope) -> Located:
        locations = self.index.find(fact)
        if fact.kind == "pair":
            locations |= _pair_in_parts(self.index, fact)
        elif fact.kind == "time":  # "15時" backs "3 pm"
            locations = locations.union(*(self.index.between(hour, hour) for hour in fact.values))
        elif fact.kind == "address":
            locations = self._url_locations(fact.text)
        elif fact.kind == "name" and not any(line.id in scope.ids for line, _ in locations):
            locations |= self._rest_of_name(fact.spelling)
        # A computation's header and query are the model's words, and count only if a source has them too.
        if not any(line.role != "label" and line.id in self.valid for line, _ in locations):
            locations = set()
        return Located(fact, {location for location in locations if location[0].id in scope.ids})

    def _rest_of_name(self, name: str) -> set[Location]:
        """Where the words of a name occur that the goal lacks. A source may have only the surname."""
        words = WORD.findall(name)
        rest = [word for word in words if not self._given.word(word)]
        return self.index.name(" ".join(rest)) if 0 < len(rest) < len(words) else set()

    def _url_locations(self, url: str) -> set[Location]:
        """Where a text mentions the address, and the passages that were read there."""
        key = page_key(url)
        bare = re.compile(re.escape(key) + r"(?![\w-])", re.IGNORECASE)
        fetched = {(self.index.lines[id][0], 0) for id, own in self._addresses.items() if own == key}
        return fetched | {
            (line, column)
            for lines in self.index.lines.values()
            for line in lines
            for column, cell in enumerate(line.cells)
            if bare.search(cell) or key in map(page_key, url_pattern().findall(cell))
        }

    def missing(self, fact: Fact, scope: Scope) -> str:
        """Tells the model how to repair a fact that was not found."""
        shown = f'"{fact.text[:80]}"'
        if fact.kind == "name" and fact.spelling != fact.text:
            shown += f' (as "{fact.spelling[:80]}")'
        where = ", ".join(scope.cited) or ("what you cited" if scope.problems else "the evidence")
        problem = f"{shown} is not in {where}"
        if elsewhere := self.find(fact, self.anywhere).ids:
            return f"{problem}; it is in {', '.join(sorted(elsewhere, key=lambda id: (len(id), id))[:3])}"
        return f"{problem}; {_REMEDIES.get(fact.kind, 'correct it, or cite a computation of it')}"


_REMEDIES = {
    "name": "remove it, or give the source's spelling in names",
    "phrase": "copy the source's words exactly",
    "address": "cite evidence ids, and write no address that was not read",
}


def _pair_in_parts(index: EvidenceIndex, pair: Fact) -> set[Location]:
    """Where both numbers are in a line that has no score: "3 to 5", or two columns of goals."""
    first, second = (index.between(value, value) for value in pair.values)
    lines = {line for line, _ in second if not line.has("pair")}
    return {(line, column) for line, column in first if line in lines}
