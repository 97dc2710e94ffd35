"""Reads what the model typed into a computation, so that a guess cannot come back as evidence."""

import re
from dataclasses import replace

from headway.answers.check.facts import Fact
from headway.answers.check.findings import Borrowed, Findings, Mixup, narrowed
from headway.answers.check.lookup import Lookup
from headway.answers.check.row_check import read_row
from headway.evidence import Passage
from headway.text.normalize import normalize

_CALENDAR = {7, 12, 24, 30, 52, 60, 365, 365.25, 1440, 3600, 86400}
_CONVERSIONS = {32, 1.8, 273.15, 1024, 3.6, 2.54, 0.3048, 3.281, 1.609, 1.60934, 0.621371, 2.20462, 0.4536}
_CONSTANTS = {0, 0.25, 0.5, 0.75, 1, 2, 3, 4, 5, 9, *_CALENDAR, *_CONVERSIONS} | {
    10.0**n for n in range(-3, 13)
}
_SCALES = (1e3, 1e6, 1e9)


def read_computation(lookup: Lookup, id: str, passage: Passage) -> Findings:
    literals = [_as_text(literal) for literal in passage.typed if not _is_constant(literal, passage)]
    facts = [_in_any_unit(fact) for literal in literals for fact in lookup.facts(literal, lookup.anywhere)]
    found, ids = narrowed([lookup.find(fact, lookup.anywhere) for fact in facts], [])
    return Findings(found, ids, _mixup(lookup, id, set(literals)) if found else None)


def is_idle(lookup: Lookup, passage: Passage) -> bool:
    """Whether it works on nothing but everyday constants, which neither the goal nor one passage supplies."""
    if passage.inputs:
        return False
    facts = {text: lookup.facts(_as_text(text), lookup.anywhere) for text in passage.typed}
    if any(facts[text] and not _is_constant(text, passage) for text in facts):
        return False
    constants = [fact for each in facts.values() for fact in each]
    if any(map(lookup.is_given, constants)):
        return False
    return not constants or not set.intersection(
        *(lookup.find(fact, lookup.anywhere).ids for fact in constants)
    )


def _is_constant(literal: str, passage: Passage) -> bool:
    """Whether a literal is an everyday constant that is computed with, rather than output as it stands."""
    try:
        value = abs(float(literal))
    except ValueError:
        return False
    outside_calls = re.sub(r"(?<=\w)\([^()]*\)", "()", passage.computation)
    with_live_status = rf"(?:\bselect|,)\s*'?{re.escape(literal)}'?\s*(?:as\b|from\b|,|$)"
    is_output = literal in re.split(r" \| |\n", passage.text)  # and not merely a tag to sort by
    return value in _CONSTANTS and not (
        is_output and re.search(with_live_status, outside_calls, re.IGNORECASE)
    )


def _as_text(literal: str) -> str:
    """What a literal says, without a format's codes. Code often spells a name without its capital."""
    text = normalize(re.sub(r"%-?\w|\{[^{}]*\}", " ", literal.strip("'\""))).replace("_", " ").strip()
    return text.capitalize() if text.islower() else text


def _in_any_unit(fact: Fact) -> Fact:
    """A calculation on "482.6 million" may well be typed as 482.6."""
    if fact.kind != "number":
        return fact
    return replace(fact, ranges=fact.ranges + tuple((v * s, v * s) for v in fact.values for s in _SCALES))


def _mixup(lookup: Lookup, id: str, typed: set[str]) -> Mixup | Borrowed | None:
    """What a query worked out is new, but the names and years in a row must belong with what was typed."""
    for line in lookup.index.lines[id]:
        if line.role == "row" and typed & set(line.cells):
            cells = [cell for cell in line.cells if cell in typed or re.fullmatch(r"[12]\d{3}|\D+", cell)]
            facts = [cell for cell in cells if lookup.facts(cell, lookup.anywhere)]
            if mixup := read_row(lookup, facts, (), lookup.anywhere).mixup:
                return mixup
    return None
