"""Looks up a text's figures, quotations and names, and decides whether a missing one is a veto or a hint."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from headway.answers.check.figures import Figure, figures_in
from headway.answers.check.index import LABEL, Index, Numbers, Place
from headway.answers.check.wording import capitalised_in, quotations_in, stem
from headway.evidence import Evidence, Passage
from headway.text.language import detect_language
from headway.text.numbers import scales_in
from headway.text.patterns import blank_out
from headway.text.urls import url_pattern

SCALES = (1e3, 1e6, 1e9)
_LARGEST_COUNT = 100  # that a writer reaches without a computation
_FIGURES_COMPARED = 12  # of one text, to find a sum or a difference
_NEARBY = 40  # characters between a count and its list
_NAMES_SHOWN = 4
_PASSAGES_NAMED = 3
# File names, list numbers and evidence ids.
_NO_FACT = re.compile(
    r"(?<![\w.-])[\w-]{1,80}\.(?:csv|tsv|txt|md|png|pdf|xlsx|docx|json|html)\b"
    r"|^\W{0,3}\d{1,2}[.)](?: |$)|(?<= )\(\d\)|\bE\d+\b",
    re.ASCII,
)
_LIST_ITEM = re.compile(r"^ *(?:[^\w\s]|\w{1,2}[.)]) ", re.MULTILINE)
_SEPARATOR = re.compile(r"[,;] |、")
_SERIES = re.compile(r"(?:: | \()[^:()]+|(?:(?:[,;] |、)[^,;、]{1,25}(?=[,;、]))+[,;、] ?")
_PREFIXED_YEAR = re.compile(r"[A-Z]{1,3}([12]\d{3})", re.ASCII)  # "FY2022"
_NAME_BEFORE = re.compile(r"[A-Z][A-Za-z]*-$")  # "COVID-19"
_NAME_WITH_DIGITS = re.compile(r"(?<![$€£¥])\b\d+-?[A-Z]")  # "3M", "10-K"


@dataclass
class Findings:
    """What was learnt about one claim or row."""

    ids: set[str]  # the passages in which to look
    cited: list[str]  # empty if any evidence will do
    problems: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    facts: list[set[str]] = field(default_factory=list)  # for each fact, the passages that have it
    calculations: list[str] = field(default_factory=list)  # not cited, but the source of a figure
    names: list[str] = field(default_factory=list)  # those that were not found

    @property
    def where(self) -> str:
        return ", ".join(self.cited) or "the evidence"

    def all_hints(self) -> list[str]:
        names = [f'"{name}"' for name in dict.fromkeys(self.names)][:_NAMES_SHOWN]
        missing = (
            f"{', '.join(names)} {'are' if names[1:] else 'is'} in no {'cited ' * bool(self.cited)}passage"
        )
        return list(dict.fromkeys(self.hints + [missing] * bool(names)))


class Lookup:
    def __init__(self, evidence: Evidence, given: str) -> None:
        self.index = Index(evidence)
        self.given = Index({"given": Passage(given, "", "")})
        # A computation joins these once it has passed its own check.
        self.valid = {id for id, passage in evidence.items() if passage.form != "computation"}
        self.calculations: set[str] = set()
        self._results = Numbers()  # of calculations; one that only repeats an input has none
        for id, passage in evidence.items():
            if passage.url == "tool:calculate":
                for figure in figures_in(passage.text, "en")[-1:]:
                    for value in figure.values if figure.text not in passage.typed else ():
                        self._results.places[value].add(Place(id))
        self._items = {id: _items_in(passage) for id, passage in evidence.items()}

    def text(self, text: str, findings: Findings, heading: str = "") -> list[tuple[Figure, set[Place]]]:
        """Looks up the quotations and names of normalised text. Returns its figures, with their places."""
        text = _NO_FACT.sub(lambda match: " " * len(match[0]), url_pattern().sub(" ", text))
        language = detect_language(text, quick=True)
        for quotation in quotations_in(text):
            self._quotation(quotation, language, findings)
        figures = figures_in(text, language)
        rest = blank_out(text, figures)
        self.names(rest, findings)
        scales: list[float] = [*scales_in(f"{heading} {rest}"), *[0.01] * ("%" in heading)]
        if not any(map(str.isalnum, rest)) and not re.search("[<>~≈≤≥+]", rest):
            figures = [replace(figure, near=()) for figure in figures]  # nothing can mark it as a bound
        figures = [figure.scaled(scales) for figure in figures if not self._is_a_name(text, figure)]
        return [(figure, self.places(figure, findings)) for figure in figures]

    def places(self, figure: Figure, findings: Findings) -> set[Place]:
        """Where the figure is in the passages in scope, and the calculations that yield it."""
        ranges = figure.ranges
        if figure.kind == "number" and not figure.text[-1].isdigit():  # A result has its inputs' scale.
            ranges += tuple((low / scale, high / scale) for low, high in ranges for scale in SCALES)
        results = _within(self._results.between(ranges), self.calculations)
        return _within(self.index.find(figure), findings.ids) | results

    def names(self, text: str, findings: Findings) -> None:
        for word, opens in capitalised_in(text):
            if stem(word) in self.given.stems:
                continue
            ids = self.index.stems.get(stem(word), set()) & findings.ids
            if not ids and (year := _PREFIXED_YEAR.fullmatch(word)):
                ids = {place.id for place in self.places(figures_in(year[1], "en")[0], findings)}
            if not opens or (ids and word.lower() not in self.index.written):
                findings.facts.append(ids)
                findings.names += [] if ids else [word]

    def figure(self, figure: Figure, places: set[Place], findings: Findings, doubt: str = "") -> None:
        """Records a figure. One that has no place is vetoed, unless there is a doubt or the user gave it."""
        shown = f'"{figure.text[:80]}"'
        if self.given.find(figure):
            if findings.cited and not places and not figure.optional:
                findings.hints.append(f"{shown} is in the question, but not in {findings.where}")
            return
        if figure.optional:
            return
        findings.calculations += _in_order(place for place in places if place.id not in findings.ids)[:1]
        findings.facts.append({place.id for place in places})
        if places:
            return
        problem, everywhere = f"{shown} is not in {findings.where}", self.index.find(figure)
        if doubt := self._doubt(figure, everywhere, findings) or doubt:
            findings.hints.append(f"{problem}; {doubt}")
        elif elsewhere := _in_order(_within(everywhere, self.valid))[:_PASSAGES_NAMED]:
            findings.problems.append(f"{problem}; it is in {', '.join(elsewhere)}")
        else:
            findings.problems.append(f"{problem}; correct it, or cite a computation of it")

    def own_work(self, figure: Figure, text: str, figures: Sequence[Figure], findings: Findings) -> str:
        """How the writer may have got a figure from what is shown, or "" if in no simple way."""
        if (count := figure.count) is not None:
            shown = sum(self._items[id] for id in findings.ids)
            if (shown > 1 and count <= min(shown, _LARGEST_COUNT)) or count in self.row_counts(findings.ids):
                return "it may be a count of the rows or items shown"
            for series in _SERIES.finditer(text):
                commas = len(_SEPARATOR.findall(series[0]))  # the last two items may have none between them
                is_beside = series.start() - _NEARBY < figure.start < series.end() + _NEARBY
                if is_beside and commas and count - commas in (1, 2):
                    return "it may be a count of the items listed"
        others = [each for each in figures[:_FIGURES_COMPARED] if each.ranges and not each.optional]
        others = [
            each for each in others if each is not figure and (each.kind == "year" or figure.kind != "year")
        ]
        for one, other in combinations(others, 2):
            results = (abs(one.values[0] - other.values[0]), one.values[0] + other.values[0])
            if any(low <= result <= high for result in results for low, high in figure.ranges[:1]):
                return f'it may be worked out from "{one.text}" and "{other.text}"'
        return ""

    def row_counts(self, ids: Iterable[str]) -> set[int]:
        """How many rows each passage shows, and each table in all of its passages."""
        tables = [self.index.tables[id] for id in ids if id in self.index.tables]
        totals: Counter[tuple[str, ...]] = Counter()
        for table in tables:
            totals[table.key] += len(table.rows)
        return {*totals.values(), *(len(table.rows) for table in tables)}

    def _doubt(self, figure: Figure, everywhere: set[Place], findings: Findings) -> str:
        """Why a figure that was not found may still be right, or "" if code sees no reason."""
        if labelled := _in_order(p for p in everywhere if p.row == LABEL and p.id in findings.cited):
            return f"it is only in the query or the description of {labelled[0]}"
        if near := _in_order(_within(self.index.numbers.between(figure.near), findings.ids)):
            return f"{near[0]} has a figure close to it"
        if figure.kind == "year":  # a table's column headings may be in the passage before
            page = {other for id in findings.ids if findings.cited for other in self.index.same_page(id)}
            beside = _in_order(_within(everywhere, page & self.valid))
            return f"it is in {beside[0]}, from the same page" if beside else ""
        is_large = not figure.text[-1].isdigit() or figure.text.replace(",", "").endswith("00000")
        return self._scale_elsewhere(figure, findings) if figure.kind == "number" and is_large else ""

    def _scale_elsewhere(self, figure: Figure, findings: Findings) -> str:
        """Explains a figure that matches at some scale, in a passage that is cut off from its heading."""
        scales = self.index.scales
        for scale in SCALES:
            unscaled = self.index.bare.between((low / scale, high / scale) for low, high in figure.ranges)
            for id in _in_order(_within(unscaled, findings.ids))[:_PASSAGES_NAMED]:
                headed = [other for other in self.index.same_page(id) if scales[other]]
                if source := next((other for other in headed if scale in scales[other]), ""):
                    return f"it matches {id} in units of {scale:,.0f}, which {source} gives for the same page"
                if not headed:
                    return f"it matches {id} only in units of {scale:,.0f}, which {id} does not state"
        return ""

    def _quotation(self, words: str, language: str, findings: Findings) -> None:
        if self.given.quoting(words, ["given"]):
            return
        findings.facts.append(ids := self.index.quoting(words, findings.ids))
        if ids:
            return
        problem = f'"{words[:80]}" is not in {findings.where}'
        languages = {self.index.languages[id] for id in findings.ids}
        if elsewhere := _in_order(map(Place, self.index.quoting(words, self.valid)))[:_PASSAGES_NAMED]:
            findings.problems.append(f"{problem}; it is in {', '.join(elsewhere)}")
        elif languages - {language or "en", ""}:
            findings.hints.append(f"{problem}; it may be a translation")
        else:
            findings.problems.append(
                f"{problem}; copy the source's words exactly, or drop the quotation marks"
            )

    @staticmethod
    def _is_a_name(text: str, figure: Figure) -> bool:
        return figure.kind == "number" and bool(
            _NAME_BEFORE.search(text, max(0, figure.start - 20), figure.start)
            or (text[figure.start - 1 : figure.start] != "." and _NAME_WITH_DIGITS.match(text, figure.start))
        )


def _within(places: set[Place], ids: set[str]) -> set[Place]:
    return {place for place in places if place.id in ids and place.row != LABEL}


def _in_order(places: Iterable[Place]) -> list[str]:
    return sorted({place.id for place in places}, key=lambda id: (len(id), id))


def _items_in(passage: Passage) -> int:
    """How many things a writer could count in a passage: its rows, its list's items, or itself."""
    is_prose = passage.form in ("passage", "snippet")
    return max(1, len(_LIST_ITEM.findall(passage.text)) if is_prose else passage.text.strip().count("\n"))
