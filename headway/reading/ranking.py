"""BM25 over passages and tables, in which headings and column names count for more than the body."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from headway.evidence import Passage
from headway.reading.blocks import Block
from headway.reading.showing import line
from headway.reading.table import Table
from headway.reading.words import question_terms, terms

P = dict(
    k1=0.9,
    b=0.4,
    title=0.15,
    section=0.7,
    column=3.0,
    tsection=2.0,
    tb=0.1,
    row=0.4,
    size=0.15,
    prior=0.8,
    near=0.15,
    base=0.6,
    rnear=0.6,
    edge=0.3,
    floor=0.3,
    tfloor=0.2,
    whole=0.7,
    decay=0.0,
)

Weights = Mapping[str, float]
"""How much each term of a question tells."""


class Entry:
    """A block with its terms counted, which is done once however many questions are asked."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.title = set(terms(block.title))
        self.section = set(terms(block.section))
        if isinstance(block, Table):
            self.columns = set(terms(" ".join(block.columns)))
            self.lines = [line(row) for row in block.rows]
        else:
            self.columns = set()
            self.lines = [block.text]
        self.counts = Counter(terms(" ".join(self.lines)))
        self.length = self.counts.total()

    @cached_property
    def row_terms(self) -> list[set[str]]:
        return [set(terms(text)) for text in self.lines]

    def holds(self, term: str) -> bool:
        return term in self.counts or term in self.columns or term in self.section


def rank(texts: Sequence[str], question: str) -> list[float]:
    """Each text's BM25 score for the question; 0 where they share no content word."""
    entries = [Entry(Passage(text, "", "")) for text in texts]
    return score(entries, weigh(entries, question))


def weigh(entries: Sequence[Entry], question: str) -> Weights:
    return {
        term: _rarity(sum(entry.holds(term) for entry in entries), len(entries))
        for term in question_terms(question)
    }


def score(entries: Sequence[Entry], weights: Weights) -> list[float]:
    lengths = [entry.length for entry in entries if isinstance(entry.block, Passage)]
    usual = max(sum(lengths) / len(lengths), 1) if lengths else 100
    return [
        _score_table(entry, weights)
        if isinstance(entry.block, Table)
        else _score_prose(entry, weights, usual)
        for entry in entries
    ]


def score_rows(entry: Entry, question: Collection[str]) -> list[float]:
    """Each row's score by the terms that set it apart from the table's other rows."""
    scores = [0.0] * len(entry.lines)
    for term in question:
        if term in entry.counts:
            rows = [row for row, held in enumerate(entry.row_terms) if term in held]
            for row in rows:
                scores[row] += _rarity(len(rows), len(scores))
    return scores


def _score_prose(entry: Entry, weights: Weights, usual: float) -> float:
    dilution = 1 - P["b"] + P["b"] * entry.length / usual
    return sum(
        weight
        * _saturate(
            entry.counts.get(term, 0) / dilution
            + P["section"] * (term in entry.section)
            + P["title"] * (term in entry.title)
        )
        for term, weight in weights.items()
    )


def _score_table(entry: Entry, weights: Weights) -> float:
    dilution = 1 - P["tb"] + P["tb"] * entry.length / 200
    whole = sum(
        weight
        * _saturate(
            entry.counts.get(term, 0) / dilution
            + P["column"] * (term in entry.columns)
            + P["tsection"] * (term in entry.section)
            + P["title"] * (term in entry.title)
        )
        for term, weight in weights.items()
    )
    in_cells = [term for term in weights if term in entry.counts]
    best_row = sum(weights[term] for term in in_cells)
    if len(in_cells) > 1:
        best_row = max(sum(weights[term] for term in in_cells if term in row) for row in entry.row_terms)
    return (
        (whole + P["row"] * best_row)
        * P["prior"]
        * min(len(entry.lines), 30) ** P["size"]
        * (0.5 if len(entry.block.columns) < 3 else 1)
    )


def _saturate(count: float) -> float:
    return count * (P["k1"] + 1) / (count + P["k1"])


def _rarity(holders: int, total: int) -> float:
    return math.log(1 + (total - holders + 0.5) / (holders + 0.5))
