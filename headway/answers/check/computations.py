"""Checks the figures that the model typed into a computation, so that a guess cannot become evidence."""

import re
from dataclasses import replace

from headway.answers.check.figures import figures_in
from headway.answers.check.lookup import SCALES, Findings, Lookup
from headway.answers.check.wording import stem, words_in
from headway.evidence import Passage
from headway.text.normalize import normalize
from headway.text.patterns import blank_out

_CALENDAR = {7, 12, 24, 30, 52, 60, 365, 365.25, 1440, 3600, 86400}
_CONVERSIONS = {32, 1.8, 273.15, 1024, 3.6, 2.54, 0.3048, 3.281, 1.609, 1.60934, 0.621371, 2.20462, 0.4536}
_POWERS_OF_TEN = {10.0**power for power in range(-3, 13)}
_CONSTANTS = {0, 0.25, 0.5, 0.75, 2, 3, 4, 5, 9, *_CALENDAR, *_CONVERSIONS, *_POWERS_OF_TEN}
_FORMAT_CODE = re.compile(r"%[-.\d]*[A-Za-z]|\{[^{}]*\}")


def check_literals(lookup: Lookup, passage: Passage, findings: Findings) -> None:
    """Vetoes a typed figure that has no source. Constants and words that have none are hints."""
    counts = lookup.row_counts(findings.ids)
    for literal in passage.typed:
        text = normalize(_FORMAT_CODE.sub(" ", literal.strip("'\""))).replace("_", " ").strip()
        figures = [replace(figure, near=()) for figure in figures_in(text, "")]
        for figure in figures:
            places = lookup.places(figure, findings)
            if _is_constant(literal, passage):
                if (
                    not places
                    and figure.values[0] not in {0, *_POWERS_OF_TEN}
                    and not lookup.given.find(figure)
                ):
                    findings.hints.append(f"the constant {literal} is in no passage")
            else:
                doubt = "it may be a count of the rows shown" if figure.count in counts else ""
                if "." in figure.text and lookup.places(figure.scaled(list(SCALES)), findings):
                    doubt = "it may be a source's figure in a larger unit"
                lookup.figure(figure, places, findings, doubt)
        stems = [stem(word) for word in words_in(blank_out(text, figures))]
        if not all(
            each in lookup.given.stems or lookup.index.stems.get(each, set()) & findings.ids for each in stems
        ):
            findings.names.append(text[:80])


def _is_constant(literal: str, passage: Passage) -> bool:
    """Whether a literal is an everyday constant used in arithmetic, rather than copied to the output."""
    try:
        value = abs(float(literal))
    except ValueError:
        return False
    outside_calls = re.sub(r"(?<=\w)\([^()]*\)", "()", passage.computation)
    selected = rf"(?:\bselect|,|^)\s*'?{re.escape(literal)}'?\s*(?:as\b|from\b|,|$)"
    is_output = literal in re.split(r" \| | = |\n", passage.text)  # and not only a key to sort by
    return value in _CONSTANTS and not (is_output and re.search(selected, outside_calls, re.IGNORECASE))
