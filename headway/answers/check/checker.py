"""The check itself: finds a text's facts in the passages that count, and says what is wrong."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType

from headway.answers.check import counts, scores, wording
from headway.answers.check.computations import as_text, is_constant
from headway.answers.check.facts import Fact
from headway.answers.check.index import Index, Line, Spot
from headway.answers.check.pairing import Found, mixed_in_claim, mixed_in_row
from headway.answers.check.spotting import Spotter
from headway.answers.check.text import WORD, language, plain, squeeze
from headway.evidence import Evidence, Passage


@dataclass(frozen=True)
class Support:
    problems: list[str]  # empty if it holds; each tells the model what to repair
    evidence: list[str]  # the ids cited, or if none were, the fewest passages that hold its facts
    facts: int  # how many checkable facts it has beyond the given terms


@dataclass(frozen=True)
class _Scope:
    """The passages in which a text's facts may stand."""

    ids: Collection[str]
    cited: list[str]  # empty if any evidence will do
    problems: list[str]


class Checker:
    """Checks the parts of one answer against a run's evidence.

    Terms in `given` (the goal, the person's answers, today's date) need no source. `names` maps a name
    as the answer spells it to the source's spelling.
    """

    def __init__(
        self, evidence: Evidence, *, given: str = "", names: Mapping[str, str] = MappingProxyType({})
    ) -> None:
        self._evidence = evidence
        self._index = Index(evidence)
        self._given = Index({"given": Passage(given, "", "")})
        self._spotter = Spotter(self._index, names)
        self._language = language(given)
        self._sound = {id for id, passage in evidence.items() if passage.form != "computation"}
        self._computations: dict[str, Support] = {}
        for id in evidence:
            if id not in self._sound:
                self._computations[id] = self._check_computation(id)
                self._sound |= set() if self._computations[id].problems else {id}

    def claim(self, text: str, cited: Sequence[str]) -> Support:
        """Checks a sentence, list item or heading."""
        text, scope = plain(text).strip(), self._scope(cited)
        unfound, denied = _clauses(text, wording.NOT_FOUND), _clauses(text, wording.NEGATION)
        facts = [fact for fact in self._facts(text, scope) if not unfound[fact.start]]
        found = [self._find(fact, scope) for fact in facts]
        self._turn_scores(found, scope, winner_first=True, lost=bool(wording.LOSS.search(text)))
        ids = scope.cited or _cover(found)
        lines = [line for id in ids for line in self._index.lines[id]]
        found = _within(found, ids) + self._cells_named(text, found, lines)
        tallies = counts.tallies(found, lines)
        found = [
            item
            for item in sorted(found, key=lambda item: item.fact.start)
            if not (item.fact.is_count and not item.spots and item.fact.values[0] in tallies)
            and (item.spots or not counts.is_loose_word(item.fact, text, lines))
        ]
        firm = [
            item
            for item in found
            if item.spots
            and not denied[item.fact.start]
            and not (
                item.fact.is_count and (item.fact.values[0] in tallies or _is_vague(item.fact, text, lines))
            )
        ]
        return self._support(found, mixed_in_claim(text, firm), scope, ids)

    def row(self, cells: Sequence[str], cited: Sequence[str], header: Sequence[str] = ()) -> Support:
        """Checks a table row that the model typed."""
        return self._row(cells, self._scope(cited), header)

    def computation(self, id: str) -> Support:
        """Checks the literals that the model typed into a computation. Other evidence has none, and holds."""
        if id not in self._evidence:
            return Support([f"{id} does not exist"], [], 0)
        return self._computations.get(id, Support([], [id], 0))

    def _row(self, cells: Sequence[str], scope: _Scope, header: Sequence[str]) -> Support:
        found: list[Found] = []
        for column, cell in enumerate(plain(cell).strip() for cell in cells):
            heading = squeeze(header[column]) if column < len(header) else ""
            if not wording.NOT_FOUND.search(cell) and not (column == 0 and _is_numbering(cell, header)):
                found += self._cell(cell, heading, scope)
        self._turn_scores(found, scope, winner_first=False, lost=False)
        ids = scope.cited or _cover(found)
        found = _within(found, ids)
        return self._support(found, mixed_in_row([item for item in found if item.spots]), scope, ids)

    def _cell(self, cell: str, heading: str, scope: _Scope) -> list[Found]:
        """A cell's facts. Under a heading that a source table has too, they must come from that column."""
        column = {spot for spot in self._columns.get(heading, ()) if spot[0].id in scope.ids}
        whole = Fact("phrase", cell, 0, len(cell), spelling=cell)
        if copies := {(line, at) for line, at in column if line.cells[at].casefold() == cell.casefold()}:
            facts = self._facts(cell, scope)
            return [Found(facts[0] if len(facts) == 1 else whole, copies)] if squeeze(cell) else []
        found = [self._find(fact, scope) for fact in self._facts(cell, scope)]
        if not found and squeeze(cell) and not wording.PLACEHOLDER.fullmatch(cell):
            copied = bool(column) and len(cell) < 30 and not cell.islower() and cell.count(" ") < 2
            name = self._find(replace(whole, kind="name", doubtful=not copied), scope)
            return [name if copied else Found(name.fact, {spot for spot in name.spots if _fills(cell, spot)})]
        return [Found(item.fact, item.spots & column or item.spots) for item in found]

    @cached_property
    def _columns(self) -> dict[str, list[Spot]]:
        columns: dict[str, list[Spot]] = {}
        for lines in self._index.lines.values():
            rows = [line for line in lines if line.role == "row"]
            for at, heading in enumerate(map(squeeze, rows[0].header) if rows else ()):
                if heading:
                    columns.setdefault(heading, []).extend((row, at) for row in rows if at < len(row.cells))
        return columns

    def _check_computation(self, id: str) -> Support:
        passage = self._evidence[id]
        scope = _Scope(self._sound, [], [])
        literals = [literal for literal in passage.typed if not is_constant(literal, passage)]
        facts = [fact for literal in literals for fact in self._facts(plain(as_text(literal)), scope, "en")]
        found = [self._find(fact, scope) for fact in facts]
        support = self._support(found, [], scope, _cover(found))
        problems = [f"{id} uses a value that you typed: {problem}" for problem in support.problems]
        if not passage.inputs and not found and not any(self._is_sourced(text) for text in passage.typed):
            problems.append(f"{id} reads no table and uses no figure from the evidence")
        typed = {as_text(literal) for literal in literals}
        for line in self._index.lines[id] if typed and not problems else ():
            # What the query worked out is new, but its names and years must belong with what was typed.
            cells = [cell for cell in line.cells if cell in typed or re.fullmatch(r"[12]\d{3}|\D+", cell)]
            if line.role == "row" and not problems and typed & set(cells):
                row = [item for cell in cells for item in self._cell(cell, "", scope) if item.spots]
                problems += [f"in {id}, {_mixed_up(mixed)}" for mixed in [mixed_in_row(row)] if mixed]
        return replace(support, problems=problems)

    def _is_sourced(self, constant: str) -> bool:
        """Whether a number that looks like a mere constant is the goal's, or a source's own figure."""
        facts = self._spotter.facts(constant, "en", set())
        return any(self._given.find(fact) for fact in facts)

    def _scope(self, cited: Sequence[str]) -> _Scope:
        problems = [problem for id in dict.fromkeys(cited) for problem in self.computation(id).problems]
        sound = [id for id in dict.fromkeys(cited) if id in self._sound]
        return _Scope(set(sound) if cited else self._sound, sound, problems)

    def _facts(self, text: str, scope: _Scope, otherwise: str = "") -> list[Fact]:
        sources = {self._index.languages[id] for id in scope.ids}
        return self._spotter.facts(text, language(text) or otherwise or self._latin_language, sources)

    @cached_property
    def _latin_language(self) -> str:
        """For a text too short to tell."""
        return self._language if self._language in ("de", "es", "fr", "it", "pt", "nl") else "en"

    def _find(self, fact: Fact, scope: _Scope) -> Found:
        spots = self._index.find(fact)
        if fact.kind == "pair":
            spots |= scores.in_parts(self._index, fact)
        elif fact.kind == "time" and fact.values:  # "3 pm" from "15時"
            spots = spots.union(*(self._index.between(hour, hour) for hour in fact.values))
        elif fact.kind == "phrase" and re.match(r"https?://|www\.", fact.text):
            read = [id for id in scope.ids if _address(self._evidence[id].url) == _address(fact.text)]
            spots = {spot for spot in spots if _has_address(spot[0].text, fact.text)}
            spots |= {(self._index.lines[id][0], 0) for id in read}
        elif fact.kind == "name" and " " in fact.spelling:
            # The goal may supply part of a name, as in "Quentin Tarantino" from a source's "Tarantino".
            rest = " ".join(word for word in WORD.findall(fact.spelling) if not self._given.word(word))
            if rest != fact.spelling and not any(line.id in scope.ids for line, _ in spots):
                spots = self._index.name(rest)
        # A computation's header and query are the model's words, and only repeat what a source says.
        if not any(line.role != "label" and line.id in self._sound for line, _ in spots):
            spots = set()
        return Found(fact, {spot for spot in spots if spot[0].id in scope.ids})

    def _turn_scores(self, found: list[Found], scope: _Scope, winner_first: bool, lost: bool) -> None:
        """Accepts a score the other way round where the text is told from the other side."""
        for at, item in enumerate(found):
            if item.fact.kind == "pair":
                turned = lost or (winner_first and item.fact.values[0] > item.fact.values[1])
                spots = {
                    (line, column)
                    for line, column in scores.reversed_in(self._index, item.fact)
                    if line.id in scope.ids and (turned or scores.sides_are_swapped(line, found))
                }
                found[at] = Found(item.fact, item.spots | spots)

    def _cells_named(self, text: str, found: list[Found], lines: list[Line]) -> list[Found]:
        """The cited tables' cells that a text without capitals repeats: they are its names."""
        cells: dict[str, set[Spot]] = {}
        for line in lines if not text.isascii() else ():
            for column, cell in enumerate(line.cells if line.role == "row" else ()):
                if len(cell) > 1 and cell.lower() == cell.upper() and cell[0].isalpha() and cell in text:
                    cells.setdefault(cell, set()).add((line, column))
        spans = {cell: (text.index(cell), text.index(cell) + len(cell)) for cell in cells}
        return [
            Found(Fact("name", cell, start, end, spelling=cell), cells[cell])
            for cell, (start, end) in spans.items()
            if not any(item.fact.start < end and start < item.fact.end for item in found)
            and not any(cell in other and cell != other for other in cells)
        ]

    def _support(self, found: list[Found], mixed: list[Found], scope: _Scope, ids: list[str]) -> Support:
        own = [
            item for item in found if (item.spots or not item.fact.doubtful) and not self._is_given(item.fact)
        ]
        problems = scope.problems + [self._missing(item.fact, scope) for item in own if not item.spots]
        if mixed and not problems:
            problems.append(_mixed_up(mixed))
        return Support(list(dict.fromkeys(problems)), ids if own or scope.cited else [], len(own))

    def _is_given(self, fact: Fact) -> bool:
        return bool(self._given.find(fact) or (fact.kind == "name" and self._given.name(fact.text)))

    def _missing(self, fact: Fact, scope: _Scope) -> str:
        shown = f'"{fact.text[:80]}"'
        if fact.kind == "name" and fact.spelling != fact.text:
            shown += f' (as "{fact.spelling[:80]}")'
        problem = f"{shown} is not in {', '.join(scope.cited) or 'the evidence'}"
        if elsewhere := self._find(fact, _Scope(self._sound, [], [])).ids:
            return f"{problem}; it is in {', '.join(sorted(elsewhere, key=_in_order)[:3])}"
        if fact.kind == "name":
            return f"{problem}; remove it, or give the source's spelling in names"
        return (
            f"{problem}; quote exactly"
            if fact.kind == "phrase"
            else f"{problem}; correct it or cite a computation"
        )


def _clauses(text: str, marker: re.Pattern[str]) -> list[bool]:
    """For each position, whether its clause has the marker."""
    ends = [match.end() for match in wording.CLAUSE_END.finditer(text)] + [len(text) + 1]
    marked: list[bool] = []
    for end in ends:
        marked += [bool(marker.search(text, len(marked), end))] * (end - len(marked))
    return marked


def _is_vague(fact: Fact, text: str, lines: list[Line]) -> bool:
    return fact.doubtful or counts.is_loose_word(fact, text, lines)


def _is_numbering(cell: str, header: Sequence[str]) -> bool:
    return cell.rstrip(".").isdigit() and bool(header) and header[0].strip().lower() in ("#", "no", "no.", "")


def _fills(cell: str, spot: Spot) -> bool:
    line, column = spot
    return squeeze(line.cells[column]) == squeeze(cell) or (line.role == "sentence" and not cell.isascii())


def _address(url: str) -> str:
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", url).partition("#")[0].rstrip("/.,)")


def _has_address(text: str, url: str) -> bool:
    return bool(re.search(re.escape(_address(url)) + r"(?![\w-])", text))


def _in_order(id: str) -> tuple[int, str]:
    return len(id), id


def _cover(found: list[Found]) -> list[str]:
    """Few passages that hold all the facts, preferring those with most of them in one line."""
    chosen: list[str] = []
    left = [item for item in found if item.spots and not (item.fact.doubtful and item.fact.kind != "name")]
    together: Counter[str] = Counter()
    for line, count in Counter(line for item in left for line in item.lines).items():
        together[line.id] = max(together[line.id], count)
    while left:
        held = Counter(id for item in left for id in item.ids)
        chosen.append(min(held, key=lambda id: (-held[id], -together[id], _in_order(id))))
        left = [item for item in left if chosen[-1] not in item.ids]
    return chosen


def _within(found: list[Found], ids: list[str]) -> list[Found]:
    return [Found(item.fact, {spot for spot in item.spots if spot[0].id in ids}) for item in found]


def _mixed_up(mixed: list[Found]) -> str:
    stray, anchor = mixed
    line = min(anchor.lines, key=lambda line: (line.id not in stray.ids, line.number))
    unit = "row" if line.role == "row" else "sentence"
    return (
        f'"{stray.fact.text[:80]}" and "{anchor.fact.text[:80]}" are not in the same {unit}; '
        f"{line.id} has: {line.text[:200]}"
    )
