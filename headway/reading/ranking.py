"""Ranks passages and tables by BM25, with extra weight for headings and column names."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from headway.evidence import Passage
from headway.reading.blocks import Block
from headway.reading.render import line
from headway.reading.table import Table
from headway.reading.terms import question_terms, terms

_K1 = 0.9
_MIN_WEIGHT = 0.5  # A question's subject may be in every passage, and must still count for something.
# What a term outside the body is worth, in occurrences inside it.
_IN_TITLE = 0.15
_IN_HEADING = 0.7
_IN_CAPTION = 2.0
_IN_COLUMN = 3.0
# BM25's b, the penalty for length. It is low for tables, where more rows do not blur the topic.
_PROSE_B = 0.4
_TABLE_B = 0.1
_TYPICAL_TABLE_LENGTH = 200  # terms
_IN_ONE_ROW = 0.4  # the bonus for the question's terms that occur together in one row
_IN_PHRASE = 0.7  # the weight of two adjacent terms, as a share of that of one term that is as rare

Weights = Mapping[str, float]
"""The weight of each term of a question: the rarer the term, the higher."""


class Entry:
    """A block with its terms counted, which is done once however many questions are asked."""

    def __init__(self, block: Block, title: Collection[str] = ()) -> None:
        self.block = block
        self.title = title
        self.section = set(terms(block.section))
        if isinstance(block, Table):
            self.columns = set(terms(" ".join(block.columns)))
            self.lines = [line(row) for row in block.rows]
        else:
            self.columns = set()
            self.lines = [block.text]
        self.counts = Counter(terms(" ".join(self.lines)))
        self.size = sum(map(len, self.lines)) + len(self.lines)
        self.length = self.counts.total()

    @cached_property
    def row_terms(self) -> list[set[str]]:
        return [set(terms(text)) for text in self.lines]

    @cached_property
    def _in_order(self) -> str:
        """The terms of the heading and of each line, each with a space of its own on both sides."""
        return "\n".join(f" {'  '.join(terms(text))} " for text in (self.block.section, *self.lines))

    def times_adjacent(self, first: str, second: str) -> int:
        return self._in_order.count(f" {first}  {second} ")

    def holds(self, term: str) -> bool:
        return term in self.counts or term in self.columns or term in self.section


def rank(texts: Sequence[str], question: str) -> list[float]:
    """Each text's BM25 score for the question; 0 where they share no content word."""
    entries = list(map(_entry, texts))
    return score(entries, weigh(entries, question))


@lru_cache(maxsize=1024)
def _entry(text: str) -> Entry:
    """A run ranks much the same evidence in every round."""
    return Entry(Passage(text, "", ""))


def weigh(entries: Sequence[Entry], question: str) -> Weights:
    return weigh_terms(entries, question_terms(question))


def weigh_terms(entries: Sequence[Entry], wanted: Sequence[str]) -> Weights:
    return {
        term: max(idf(sum(entry.holds(term) for entry in entries), len(entries)), _MIN_WEIGHT)
        for term in wanted
    }


def score(entries: Sequence[Entry], weights: Weights) -> list[float]:
    lengths = [entry.length for entry in entries if isinstance(entry.block, Passage)]
    mean_length = max(sum(lengths) / len(lengths), 1) if lengths else 100
    return [
        _score_table(entry, len(entry.block.columns), weights)
        if isinstance(entry.block, Table)
        else _score_prose(entry, weights, mean_length)
        for entry in entries
    ]


def score_phrases(
    entries: Sequence[Entry], question: str, weights: Weights, factors: Mapping[str, float] | None = None
) -> list[float]:
    """Each entry's score for the pairs of words that are adjacent in it as they are in the question.

    `factors` discounts some terms, and so the pairs that have one of them.
    """
    scores = [0.0] * len(entries)
    for first, second in dict.fromkeys(pairwise(terms(question))):
        if first in weights and second in weights:
            counts = {
                index: count
                for index, entry in enumerate(entries)
                if entry.holds(first)
                and entry.holds(second)
                and (count := entry.times_adjacent(first, second))
            }
            factor = min(factors.get(first, 1), factors.get(second, 1)) if factors else 1
            weight = factor * _IN_PHRASE * idf(len(counts), len(entries))
            for index, count in counts.items():
                scores[index] += weight * count * (_K1 + 1) / (count + _K1)
    return scores


def score_rows(entry: Entry, question: Collection[str]) -> list[float]:
    """Each row's score by the terms that set it apart from the table's other rows."""
    scores = [0.0] * len(entry.lines)
    for term in question:
        if term in entry.counts:
            rows = [row for row, row_terms in enumerate(entry.row_terms) if term in row_terms]
            for row in rows:
                scores[row] += idf(len(rows), len(scores))
    return scores


def _score_prose(entry: Entry, weights: Weights, mean_length: float) -> float:
    return _bm25(entry, weights, 1 + _PROSE_B * (entry.length / mean_length - 1), _IN_HEADING)


def _score_table(entry: Entry, columns: int, weights: Weights) -> float:
    whole = _bm25(entry, weights, 1 + _TABLE_B * (entry.length / _TYPICAL_TABLE_LENGTH - 1), _IN_CAPTION)
    in_cells = [term for term in weights if term in entry.counts]
    best_row = sum(weights[term] for term in in_cells)
    if len(in_cells) > 1:
        best_row = max(sum(weights[term] for term in in_cells if term in row) for row in entry.row_terms)
    # A large table answers more questions than a legend or an infobox does.
    size_factor = math.pow(min(len(entry.lines), 30), 0.15) * (0.85 if columns > 2 else 0.5)
    return (whole + _IN_ONE_ROW * best_row) * size_factor


def _bm25(entry: Entry, weights: Weights, length_norm: float, in_section: float) -> float:
    total = 0.0
    for term, weight in weights.items():
        count = (
            entry.counts.get(term, 0) / length_norm
            + _IN_COLUMN * (term in entry.columns)
            + in_section * (term in entry.section)
            + _IN_TITLE * (term in entry.title)
        )
        total += weight * count * (_K1 + 1) / (count + _K1)
    return total


def idf(matching: int, total: int) -> float:
    """BM25's weight for a term that `matching` of `total` texts hold."""
    return math.log(1 + (total - matching + 0.5) / (matching + 0.5))
