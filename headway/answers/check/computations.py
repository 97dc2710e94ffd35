"""Checks the literals that the model typed into a computation, so that a guess cannot become evidence."""

import re
from dataclasses import replace

from headway.answers.check.facts import Fact
from headway.answers.check.findings import FalsePremise, Findings, Mismatch, narrowed
from headway.answers.check.lookup import Lookup
from headway.answers.check.matching import match_row
from headway.evidence import Passage
from headway.text.normalize import normalize

_CALENDAR = {7, 12, 24, 30, 52, 60, 365, 365.25, 1440, 3600, 86400}
_CONVERSIONS = {32, 1.8, 273.15, 1024, 3.6, 2.54, 0.3048, 3.281, 1.609, 1.60934, 0.621371, 2.20462, 0.4536}
_CONSTANTS = {0, 0.25, 0.5, 0.75, 1, 2, 3, 4, 5, 9, *_CALENDAR, *_CONVERSIONS} | {
    10.0**n for n in range(-3, 13)
}
_SCALES = (1e3, 1e6, 1e9)


def match_computation(lookup: Lookup, id: str, passage: Passage) -> Findings:
    literals = [_as_text(literal) for literal in passage.typed if not _is_constant(literal, passage)]
    facts = [_in_any_unit(fact) for literal in literals for fact in lookup.facts(literal, lookup.anywhere)]
    found, ids = narrowed([lookup.find(fact, lookup.anywhere) for fact in facts], [])
    return Findings(found, ids, _mismatch(lookup, id, set(literals)) if found else None)


def uses_no_evidence(lookup: Lookup, passage: Passage) -> bool:
    """Whether the computation has only everyday constants, which neither the goal nor one passage gives."""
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
    """Whether a literal is an everyday constant used in arithmetic, rather than copied to the output."""
    try:
        value = abs(float(literal))
    except ValueError:
        return False
    outside_calls = re.sub(r"(?<=\w)\([^()]*\)", "()", passage.computation)
    selected = rf"(?:\bselect|,)\s*'?{re.escape(literal)}'?\s*(?:as\b|from\b|,|$)"
    is_output = literal in re.split(r" \| |\n", passage.text)  # and not only a key to sort by
    return value in _CONSTANTS and not (is_output and re.search(selected, outside_calls, re.IGNORECASE))


def _as_text(literal: str) -> str:
    """The literal without format codes. It is capitalised, since code often has names in lower case."""
    text = normalize(re.sub(r"%-?\w|\{[^{}]*\}", " ", literal.strip("'\""))).replace("_", " ").strip()
    return text.capitalize() if text.islower() else text


def _in_any_unit(fact: Fact) -> Fact:
    """The fact with its value at each scale too, since "482.6 million" may be typed as 482.6."""
    if fact.kind != "number":
        return fact
    return replace(fact, ranges=fact.ranges + tuple((v * s, v * s) for v in fact.values for s in _SCALES))


def _mismatch(lookup: Lookup, id: str, typed: set[str]) -> Mismatch | FalsePremise | None:
    """Finds a result row whose typed values do not belong with its names and years in any source."""
    for line in lookup.index.lines[id]:
        if line.role == "row" and typed & set(line.cells):
            cells = [cell for cell in line.cells if cell in typed or re.fullmatch(r"[12]\d{3}|\D+", cell)]
            facts = [cell for cell in cells if lookup.facts(cell, lookup.anywhere)]
            if mismatch := match_row(lookup, facts, (), lookup.anywhere).mismatch:
                return mismatch
    return None
