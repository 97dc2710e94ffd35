"""The results of looking facts up: where each was found, and how they conflict with their sources."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from headway.answers.check.facts import Fact
from headway.answers.check.lines import Line, Location


@dataclass(eq=False)
class Located:
    """A fact and its locations in the passages that may support it. A missing fact has none."""

    fact: Fact
    locations: set[Location]

    @cached_property
    def lines(self) -> set[Line]:
        return {line for line, _ in self.locations}

    @cached_property
    def ids(self) -> set[str]:
        return {line.id for line in self.lines}

    @cached_property
    def columns(self) -> set[tuple[str, int]]:
        return {(line.source, column) for line, column in self.locations if line.role == "row"}

    @cached_property
    def context_of(self) -> set[str]:
        """The sources that have the fact in a title, section or header, so that it applies to every line."""
        return {line.source for line in self.lines if line.role in ("context", "label")}

    def shares_column(self, other: "Located") -> bool:
        """Whether both are the same kind of fact from the same column."""
        return self.fact.kind == other.fact.kind and bool(self.columns & other.columns)


@dataclass(frozen=True)
class Mismatch:
    """Two facts that a text puts together and its sources do not."""

    misplaced: Located
    anchor: Located

    def __str__(self) -> str:
        line = min(self.anchor.lines, key=lambda line: (line.id not in self.misplaced.ids, line.number))
        unit = "row" if line.role == "row" else "sentence"
        both = f'"{self.misplaced.fact.text[:80]}" and "{self.anchor.fact.text[:80]}"'
        return f"{both} are not in the same {unit}; {line.id} has: {line.text[:200]}"


@dataclass(frozen=True)
class FalsePremise:
    """A figure copied from the goal, where a source gives a different one."""

    fact: Fact
    line: Line  # with the source's figure

    def __str__(self) -> str:
        return f'"{self.fact.text[:80]}" is only in the goal; {self.line.id} has: {self.line.text[:200]}'


@dataclass(frozen=True)
class Findings:
    found: list[Located]
    ids: list[str]  # the passages in which they were found
    mismatch: Mismatch | FalsePremise | None


def best_line(found: list[Located]) -> Line:
    """The line with the most facts. A tie goes to a line with the first fact, then to the earliest."""
    counts = Counter(line for item in found for line in item.lines)
    return max(counts, key=lambda line: (counts[line], line in found[0].lines, -line.number))


def narrowed(found: list[Located], cited: list[str]) -> tuple[list[Located], list[str]]:
    """Keeps the locations in the cited passages, and gives their ids. With none cited, picks the best."""
    ids = cited or _cover(found)
    return [
        Located(item.fact, {location for location in item.locations if location[0].id in ids})
        for item in found
    ], ids


def _cover(found: list[Located]) -> list[str]:
    """A small set of passages that contain all the facts, preferring those with many in one line."""
    chosen: list[str] = []
    left = [
        item for item in found if item.locations and not (item.fact.optional and item.fact.kind != "name")
    ]
    together: Counter[str] = Counter()
    for line, count in Counter(line for item in left for line in item.lines).items():
        together[line.id] = max(together[line.id], count)
    while left:
        held = Counter(id for item in left for id in item.ids)
        chosen.append(min(held, key=lambda id: (-held[id], -together[id], len(id), id)))
        left = [item for item in left if chosen[-1] not in item.ids]
    return chosen
