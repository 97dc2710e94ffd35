"""Splits a passage into lines, which are rows or sentences. Facts in one line belong together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from headway.answers.check.facts import Fact
from headway.answers.check.words import WORD, is_function_word
from headway.evidence import Passage
from headway.text.normalize import normalize
from headway.text.sentences import split_sentences

# context: a title, section or header, which applies to every line below it.
# label: the same for a computation, where the model chose the words.
Role = Literal["sentence", "row", "context", "label"]

_SQL = re.compile(r"\b(?:select|values|pivot)\b|^\s*from\b(?!.*\bimport\b)", re.IGNORECASE)


@dataclass(eq=False)
class Line:
    id: str  # of its passage
    source: str  # the same for all excerpts of one table
    role: Role
    cells: list[str]
    header: list[str] = field(default_factory=list)
    figures: list[Fact] = field(default_factory=list)
    number: int = 0  # rises through the evidence, so that ties break the same way in every run

    @property
    def text(self) -> str:
        return " | ".join(self.cells)

    def has(self, kind: str) -> bool:
        if kind == "name":
            return any(word[0].isupper() and not is_function_word(word) for word in WORD.findall(self.text))
        return any(fact.kind == kind for fact in self.figures)


Location = tuple[Line, int]
"""A line and the number of a cell in it."""


def lines_of(id: str, passage: Passage) -> Iterator[Line]:
    computed = passage.form == "computation"
    source = id if computed else passage.table or id
    above: Role = "label" if computed else "context"
    yield Line(id, source, above, [normalize(passage.title)])
    yield from (
        Line(id, source, above, [normalize(text)]) for text in (passage.section, passage.computation) if text
    )
    yield from (Line(id, source, "context", [normalize(title)]) for title, _ in passage.inputs)
    text = normalize(passage.text)
    if passage.form == "table" or ("\n" in text and _SQL.search(passage.computation)):
        header, *rows = ([cell.strip() for cell in row.split(" | ")] for row in text.split("\n"))
        yield Line(id, source, above, header)
        yield from (Line(id, source, "row", cells, header) for cells in rows)
    else:
        sentences = filter(None, map(str.strip, split_sentences(text)))
        yield from (Line(id, source, "sentence", [sentence]) for sentence in sentences)
