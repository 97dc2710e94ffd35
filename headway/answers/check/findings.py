"""Facts with the places where they stand, and what a check concludes from them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from headway.answers.check.facts import Fact
from headway.answers.check.lines import Line, Spot


@dataclass(eq=False)
class Found:
    """A fact, and where it stands in the passages that count. Nowhere, if it is missing."""

    fact: Fact
    spots: set[Spot]

    @cached_property
    def lines(self) -> set[Line]:
        return {line for line, _ in self.spots}

    @cached_property
    def ids(self) -> set[str]:
        return {line.id for line in self.lines}

    @cached_property
    def columns(self) -> set[tuple[str, int]]:
        return {(line.source, column) for line, column in self.spots if line.role == "row"}

    @cached_property
    def above(self) -> set[str]:
        """The sources for all of whose lines it holds."""
        return {line.source for line in self.lines if line.role in ("context", "label")}

    def is_like(self, other: "Found") -> bool:
        """Whether both are the same kind of fact from the same column."""
        return self.fact.kind == other.fact.kind and bool(self.columns & other.columns)


@dataclass(frozen=True)
class Mixup:
    """Two facts that a text puts together and its sources do not."""

    stray: Found
    anchor: Found

    def __str__(self) -> str:
        line = min(self.anchor.lines, key=lambda line: (line.id not in self.stray.ids, line.number))
        unit = "row" if line.role == "row" else "sentence"
        return (
            f'"{self.stray.fact.text[:80]}" and "{self.anchor.fact.text[:80]}" are not in the same {unit}; '
            f"{line.id} has: {line.text[:200]}"
        )


@dataclass(frozen=True)
class Borrowed:
    """A figure of the goal's, in the place of the one that a source gives."""

    fact: Fact
    rival: Line

    def __str__(self) -> str:
        return f'"{self.fact.text[:80]}" is only in the goal; {self.rival.id} has: {self.rival.text[:200]}'


@dataclass(frozen=True)
class Findings:
    found: list[Found]
    ids: list[str]  # the passages in which they were found
    mixup: Mixup | Borrowed | None


def fullest_line(found: list[Found]) -> Line:
    """The line with most of the facts; of equals, one with the first fact, then the earliest."""
    counts = Counter(line for item in found for line in item.lines)
    return max(counts, key=lambda line: (counts[line], line in found[0].lines, -line.number))


def narrowed(found: list[Found], cited: list[str]) -> tuple[list[Found], list[str]]:
    """The facts within the cited passages, or those that best stand in for a citation, and their ids."""
    ids = cited or _cover(found)
    return [Found(item.fact, {spot for spot in item.spots if spot[0].id in ids}) for item in found], ids


def _cover(found: list[Found]) -> list[str]:
    """Few passages that hold all the facts, preferring those with most of them in one line."""
    chosen: list[str] = []
    left = [item for item in found if item.spots and not (item.fact.doubtful and item.fact.kind != "name")]
    together: Counter[str] = Counter()
    for line, count in Counter(line for item in left for line in item.lines).items():
        together[line.id] = max(together[line.id], count)
    while left:
        held = Counter(id for item in left for id in item.ids)
        chosen.append(min(held, key=lambda id: (-held[id], -together[id], len(id), id)))
        left = [item for item in left if chosen[-1] not in item.ids]
    return chosen
