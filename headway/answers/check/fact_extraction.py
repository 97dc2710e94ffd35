"""Extracts the checkable facts from the model's text: URLs, quotations, figures and names."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from headway.answers.check.facts import Fact
from headway.answers.check.figures import figures
from headway.answers.check.proper_names import Names, countries_in, foreign_names
from headway.answers.check.words import HAS_UNSPACED
from headway.text.patterns import blank_out
from headway.text.urls import url_pattern

_QUOTATION = re.compile(
    r'(?<![^\s(:])"(?=\S)([^"]{2,600})"|[“„]([^“”„]{2,600})[”“]|«([^«»]{2,600})»|[「『《]([^「」『』《》]{2,300})[」』》]'
)
_ELISION = re.compile(r"\.\.\.|\[[^\[\]]{0,40}\]")
# File names, list numbers, and pointers to a page, a step or a passage.
_NO_FACT = re.compile(
    r"(?<![\w.-])[\w-]{1,80}\.(?:csv|tsv|txt|md|png|pdf|xlsx|docx|json|html)\b"
    r"|^\W{0,3}\d{1,2}[.)] |(?<= )\(\d\)"
    r"|\b(?:[Pp]ages?|pp?\.|[Tt]op|Step|Part) \d{1,3}(?:-\d{1,3})?\b|\bE\d+\b",
    re.ASCII,
)


def facts_in(text: str, language: str, names: Names, source_languages: set[str]) -> list[Fact]:
    """The facts of a normalised text, in order."""
    found = [Fact("address", url[0], *url.span(), spelling=url[0]) for url in url_pattern().finditer(text)]
    # A quotation in another language than its source is a translation: only its facts can be checked.
    if {language, ""} & source_languages:
        found += _quotations(text, names)
    text = _NO_FACT.sub(lambda match: " " * len(match[0]), blank_out(text, found))
    finders: list[Callable[[str], Iterable[Fact]]] = [
        names.listed,
        lambda text: map(_optional_if_ambiguous, figures(text, language)),
        countries_in,
        lambda text: foreign_names(text) if language in source_languages else (),
        lambda text: names.capitalised(text, language),
    ]
    for finder in finders:
        new = list(finder(text))
        text = blank_out(text, new)
        found += new
    return sorted(found, key=lambda fact: fact.start)


def _quotations(text: str, names: Names) -> Iterator[Fact]:
    for match in _QUOTATION.finditer(text):
        words = match[match.lastindex or 0]
        # A word or two in quotation marks is a term or a name, and is checked as such. 《》 mark a title.
        long = len(words) > 6 or match[0][0] in "《『" if HAS_UNSPACED.search(words) else words.count(" ") > 1
        if long and not names.is_listed(words):
            for part in _ELISION.split(words):
                if re.search(r"\w", part):
                    yield Fact("phrase", part.strip(), *match.span(), spelling=part)


def _optional_if_ambiguous(fact: Fact) -> Fact:
    """Marks "one", "first" and short Chinese or Japanese numerals as optional: they are often just words."""
    in_a_word = HAS_UNSPACED.search(fact.text) and len(fact.text) < 3
    return replace(fact, optional=True) if fact.spelled_out and (fact.values[0] < 2 or in_a_word) else fact
