"""Selects the passages and table rows that are relevant to a question, within a budget of characters."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from headway.reading.blocks import pieces
from headway.reading.ranking import Entry, Weights, rank, score, score_phrases, score_rows, weigh, weigh_terms
from headway.reading.render import Chunk, excerpt_overhead, line, part_of
from headway.reading.table import Table
from headway.reading.terms import terms

_SMALL_TABLE_CHARS = 6_000  # a table of up to this size may be shown whole
_LARGE_TABLE_CHARS = 4_000  # how much is shown of a larger one
_OPENING_ROWS = 5
_SHORT_BLOCK_CHARS = 100
_MIRROR = 0.9  # a web page that has this share of its text from one earlier page is a mirror of it
_WHOLE_AT_ONCE = 0.5  # a table that needs more than this share of the remaining budget is added row by row

# Whatever scores below these shares of the best score is left out. Tables have lower thresholds, because a
# question seldom uses a table's own words.
_OFF_TOPIC = 0.4  # for a document, scored by how many of the question's terms it contains
_WEAK = (0.25, 0.15)  # for a passage, and for a table
_WEAK_IF_FOCUSED = (0.4, 0.25)
_WEAK_DOCUMENT = 0.5  # for a document in a focused selection, scored by its best block
# If a focused selection is very small, weaker matches may fill this share of the budget. They cost little,
# and may answer a second part of the question. They are not added once `_subjects` finds a full match.
_WEAK_MATCH_BUDGET = 0.2

_TITLE_MATCH = 0.6  # a question that contains this share of a title's terms is taken to name that document
_TITLE_TERM_WEIGHT = 0.3

# Ranking favours tables, which suits a page with a few. A collection may have hundreds, and they would crowd
# out its prose without this factor.
_AMONG_TABLES = 1.5
_BLOCKS_TO_TELL_RARITY = 30
_NAMED = 0.75  # A document with at least this prior is taken to be one that the question is about.
_NAME_SHARE = 0.2  # the most that the terms in their names weigh together, as a share of the other terms
_PRIOR_POWER = 1.4  # With its name discounted, such a document needs a greater lead over the others.
# These match many questions and answer few, so they come after other passages that match as well.
_FRAGMENT = 0.7  # a short passage, such as a running head or a chart's labels, which BM25 favours
_REFERENCE_LIST = 0.5
_BETWEEN_REFERENCES = re.compile(r"\b(?:19|20)\d\d\b[^\[]{0,60}\.\s\[\d+\] \w")  # as in "May 1998. [7] Lee"

_FROM_NEIGHBOUR = 0.15  # the share of an adjacent block's lead in score that a block gains
# Every row gets at least this share of its table's score, because a question with "most", "first" or "next"
# is answered by rows that match none of its terms.
_ANY_ROW = 0.6
_NEXT_ROW = 0.6  # the share of an adjacent row's relevance that a row gets
_END_ROW = 0.3  # the least relevance of a table's first two rows and its last

_Content = tuple[str, ...]
_Candidate = tuple[float, int, int]
"""A line that may be selected: its priority, the index of its entry, and its row (0 for prose)."""


class _Selection:
    """The lines selected so far, and the remaining budget.

    With `for_excerpt`, the headings and row counts that an excerpt adds are charged to the budget too.
    """

    def __init__(self, entries: Sequence[Entry], budget: int, *, for_excerpt: bool = False) -> None:
        self._entries = entries
        self._for_excerpt = for_excerpt
        self._rows: dict[int, set[int]] = {}
        self.left = budget

    def add(self, index: int, rows: Iterable[int]) -> bool:
        """Add these lines of an entry if they all fit, and return whether they did."""
        entry = self._entries[index]
        new = set(rows).difference(self._rows.get(index, ()))
        is_table = isinstance(entry.block, Table)
        cost = sum(len(entry.lines[row]) + is_table for row in new)
        if index not in self._rows:
            cost += excerpt_overhead(entry.block) if self._for_excerpt else 0
            cost += len(line(entry.block.columns)) if isinstance(entry.block, Table) else 0
        if cost > self.left:
            return False
        self.left -= cost
        self._rows.setdefault(index, set()).update(new)
        return True

    def add_whole(self, index: int) -> bool:
        return self.add(index, range(len(self._entries[index].lines)))

    def chunks(self) -> list[Chunk]:
        return [Chunk(self._entries[index].block, sorted(rows)) for index, rows in sorted(self._rows.items())]


def from_one(
    entries: Sequence[Entry], question: str, budget: int, *, for_excerpt: bool = False
) -> list[Chunk]:
    """Select from one document: all of it if it fits, else what is relevant, else its beginning."""
    entries = _distinct(entries, question)
    selection = _Selection(entries, budget, for_excerpt=for_excerpt)
    if all(selection.add_whole(index) for index in range(len(entries))):
        return selection.chunks()
    weights = weigh(entries, question)
    candidates = _candidates(entries, weights) or _opening(entries, budget)
    return _fill_budget(entries, candidates, question, budget, for_excerpt)


def from_many(
    documents: Sequence[Sequence[Entry]], question: str, budget: int, *, focused: bool
) -> list[Chunk]:
    """Select what is relevant from several documents, leaving out those that are off topic."""
    weights = weigh([entry for document in documents for entry in document], question)
    covered = [_coverage(document, weights) for document in documents]
    if not any(covered):
        return []
    if len(documents) == 1:
        return from_one(documents[0], question, budget)
    least = _OFF_TOPIC * max(covered)
    entries = _distinct(
        (e for document, share in zip(documents, covered, strict=True) if share >= least for e in document),
        question,
    )
    if focused:
        strong = _of_strong_documents(on_same_subject(entries, weights), weights)
        candidates = _candidates(strong, _discount_title_terms(strong, weights), _WEAK_IF_FOCUSED)
        weak_budget = int(budget * _WEAK_MATCH_BUDGET)
        size = sum(strong[index].size for index in {index for _, index, _ in candidates})
        if _subjects(strong, weights) or size > weak_budget / 2:
            return _fill_budget(strong, candidates, question, budget, for_excerpt=False)
        budget = weak_budget
    return _fill_budget(entries, _candidates(entries, weights), question, budget, for_excerpt=False)


def from_collection(
    documents: Sequence[Sequence[Entry]],
    question: str,
    wanted: Sequence[str],
    priors: Mapping[str, float],
    budget: int,
) -> list[Chunk]:
    """Select by the `wanted` terms and the question's phrases. `priors` weighs each document, by address.

    Terms that name a document have counted in its prior, and say little about where in it to look.
    """
    entries = _distinct((entry for document in documents for entry in document), question)
    selection = _Selection(entries, budget)
    if len(documents) == 1 and all(selection.add_whole(index) for index in range(len(entries))):
        return selection.chunks()
    weights = _weigh_in_collection(entries, wanted, priors)
    factors = _name_factors([entry for entry in entries if priors[entry.block.url] >= _NAMED], weights)
    weights = {term: weight * factors.get(term, 1) for term, weight in weights.items()}
    both = zip(
        entries, score(entries, weights), score_phrases(entries, question, weights, factors), strict=True
    )
    scores = [
        (words + phrases) * priors[entry.block.url] ** _PRIOR_POWER * _worth(entry) if words else 0
        for entry, words, phrases in both
    ]
    # Headings are charged to the budget, or its end would fill with single rows under long headings.
    return _fill_budget(entries, _by_score(entries, scores, weights), question, budget, for_excerpt=True)


def _weigh_in_collection(
    entries: Sequence[Entry], wanted: Sequence[str], priors: Mapping[str, float]
) -> Weights:
    """Weigh terms by how rare they are in the best document, as far as it is long enough to tell.

    Most other documents give only the parts that match, among which the deciding term would seem common.
    """
    best = max((priors[entry.block.url] for entry in entries), default=0)
    of_best = [entry for entry in entries if priors[entry.block.url] == best]
    trust = min(1, len(of_best) / _BLOCKS_TO_TELL_RARITY)
    in_best, in_all = weigh_terms(of_best, wanted), weigh_terms(entries, wanted)
    return {term: trust * in_best[term] + (1 - trust) * in_all[term] for term in wanted}


def _name_factors(entries: Sequence[Entry], weights: Weights) -> dict[str, float]:
    """The factor for each term that names one of these documents, so that the others pick the passage."""
    naming = [term for term in weights if any(term in entry.title for entry in entries)]
    in_names = sum(weights[term] for term in naming)
    others = sum(weight for term, weight in weights.items() if term not in naming)
    return dict.fromkeys(naming, min(1, _NAME_SHARE * others / in_names)) if naming and others else {}


def _worth(entry: Entry) -> float:
    """The factor for the score of this kind of block in a collection."""
    if isinstance(entry.block, Table):
        return 1
    if len(_BETWEEN_REFERENCES.findall(entry.block.text)) > 1:
        return _AMONG_TABLES * _REFERENCE_LIST
    return _AMONG_TABLES * (_FRAGMENT if entry.size < _SHORT_BLOCK_CHARS else 1)


def on_same_subject(entries: list[Entry], weights: Weights) -> list[Entry]:
    """If a block has all of the question's terms, keep only the documents that name its subject.

    The subject is what its title shares with the question. A page on another company lacks it, however
    well the rest of the question fits that page.
    """
    if not (subjects := _subjects(entries, weights)):
        return entries
    used: defaultdict[str, set[str]] = defaultdict(set)
    for entry in entries:
        used[entry.block.url] |= _terms_in(entry, weights)
    return [entry for entry in entries if any(subject <= used[entry.block.url] for subject in subjects)]


def _subjects(entries: Sequence[Entry], weights: Weights) -> set[frozenset[str]]:
    """For the blocks that have all of the question's terms, those terms that are in their titles."""
    complete = (entry for entry in entries if len(_terms_in(entry, weights)) == len(weights))
    return {subject for entry in complete if (subject := frozenset(weights.keys() & entry.title))}


def _terms_in(entry: Entry, weights: Weights) -> set[str]:
    return {term for term in weights if entry.holds(term) or term in entry.title}


def _of_strong_documents(entries: Sequence[Entry], weights: Weights) -> list[Entry]:
    best: dict[str, float] = {}
    for entry, value in zip(entries, score(entries, weights), strict=True):
        best[entry.block.url] = max(best.get(entry.block.url, 0), value)
    least = _WEAK_DOCUMENT * max(best.values())
    return [entry for entry in entries if best[entry.block.url] >= least]


def _discount_title_terms(entries: Sequence[Entry], weights: Weights) -> Weights:
    """Lower the weight of terms that name a document, as they say little about where in it to look."""
    titles = {frozenset(entry.title) for entry in entries}
    naming = {
        term for title in titles if len(title & weights.keys()) >= _TITLE_MATCH * len(title) for term in title
    }
    return {term: weight * (_TITLE_TERM_WEIGHT if term in naming else 1) for term, weight in weights.items()}


def _coverage(document: Sequence[Entry], weights: Weights) -> int:
    """The number of the question's terms that occur in the document or its title."""
    return sum(any(entry.holds(term) or term in entry.title for entry in document) for term in weights)


def _distinct(entries: Iterable[Entry], question: str) -> list[Entry]:
    """The entries without what one page repeats, and without what a mirror copies.

    Any other text that two sources or pages share is kept for both, since a comparison has to cite each.
    The user's own files are never mirrors, nor is a page that the question names by its title.
    """
    sources: defaultdict[str, dict[tuple[int | None, _Content], Entry]] = defaultdict(dict)
    for entry in entries:
        sources[entry.block.url].setdefault((entry.block.page, _content(entry)), entry)
    asked = set(terms(question))
    kept: list[Entry] = []
    earlier: list[tuple[set[str], set[_Content]]] = []
    for url, own in sources.items():
        copied: set[_Content] = set()
        if not url.startswith("file:"):
            sizes = {content: entry.size for (_, content), entry in own.items()}
            named = asked.intersection(next(iter(own.values())).title)
            shared = (contents & sizes.keys() for names, contents in earlier if named <= names)
            least = _MIRROR * sum(sizes.values())
            copied = next((each for each in shared if sum(sizes[c] for c in each) >= least), copied)
            earlier.append((named, set(sizes)))
        kept += [entry for (_, content), entry in own.items() if content not in copied]
    return kept


def _content(entry: Entry) -> _Content:
    header = entry.block.columns if isinstance(entry.block, Table) else []
    # A short text, such as "Closed" or "None", means something different under each heading.
    section = entry.block.section if header or entry.size < _SHORT_BLOCK_CHARS else ""
    return section, *header, *entry.lines


def _candidates(
    entries: Sequence[Entry], weights: Weights, weak: tuple[float, float] = _WEAK
) -> list[_Candidate]:
    return _by_score(entries, score(entries, weights), weights, weak)


def _by_score(
    entries: Sequence[Entry], scores: list[float], weights: Weights, weak: tuple[float, float] = _WEAK
) -> list[_Candidate]:
    """The lines that are relevant enough to be selected, best first."""
    weak_passage, weak_table = weak
    scores = _with_neighbours(entries, scores)
    best = max(scores, default=0)
    candidates: list[_Candidate] = []
    for index, (entry, value) in enumerate(zip(entries, scores, strict=True)):
        if isinstance(entry.block, Table):
            if value > weak_table * best:
                candidates += [(value * share, index, row) for row, share in _row_priorities(entry, weights)]
        elif value > weak_passage * best:
            candidates.append((value, index, 0))
    return sorted(candidates, key=lambda candidate: -candidate[0])


def _with_neighbours(entries: Sequence[Entry], scores: list[float]) -> list[float]:
    """Raise each score towards that of an adjacent block in the same section.

    A block often says only "it" for something that its neighbour names.
    """
    shared = scores.copy()
    for _, group in groupby(range(len(entries)), lambda i: (entries[i].block.url, entries[i].block.section)):
        section = list(group)
        for i in section:
            beside = [scores[j] for j in (i - 1, i + 1) if section[0] <= j <= section[-1]]
            shared[i] += _FROM_NEIGHBOUR * max(0, max(beside, default=0) - scores[i])
    return shared


def _row_priorities(entry: Entry, weights: Weights) -> Iterator[tuple[int, float]]:
    """Each row worth showing, with its share of the table's score.

    Matching rows come first, then their neighbours and the table's first and last rows, then the rest.
    """
    scores = score_rows(entry, weights)
    best = max(scores, default=0) or 1
    padded = [0, *scores, 0]
    last = len(scores) - 1
    interest = [
        max(
            value / best,
            _NEXT_ROW * max(padded[row], padded[row + 2]) / best,
            _END_ROW * (row in (0, 1, last)),
        )
        for row, value in enumerate(scores)
    ]
    room = _SMALL_TABLE_CHARS if entry.size <= _SMALL_TABLE_CHARS else _LARGE_TABLE_CHARS
    for row in sorted(range(len(scores)), key=lambda row: -interest[row]):
        yield row, _ANY_ROW + (1 - _ANY_ROW) * interest[row]
        room -= len(entry.lines[row]) + 1
        if room < 0:
            return


def _opening(entries: Sequence[Entry], budget: int) -> list[_Candidate]:
    """The candidates for a question that matches nothing.

    First comes half a budget of the opening prose, then the first rows of each table, then the rest in order.
    """
    candidates: list[_Candidate] = []
    for index, entry in enumerate(entries):
        if isinstance(entry.block, Table):
            rows = (
                len(entry.lines)
                if entry.size <= _SMALL_TABLE_CHARS
                else min(len(entry.lines), 10 * _OPENING_ROWS)
            )
            candidates += [(2 if row < _OPENING_ROWS else 1, index, row) for row in range(rows)]
        else:
            candidates.append((3 if budget > 0 else 1, index, 0))
            budget -= 2 * len(entry.lines[0])
    return sorted(candidates, key=lambda candidate: -candidate[0])


def _fill_budget(
    entries: Sequence[Entry], candidates: list[_Candidate], question: str, budget: int, for_excerpt: bool
) -> list[Chunk]:
    """Select candidates in order while they fit. If none does, select the best part of the first."""
    selection = _Selection(entries, budget, for_excerpt=for_excerpt)
    tried: set[int] = set()
    for _, index, row in candidates:
        if index not in tried and entries[index].size <= min(
            _SMALL_TABLE_CHARS, _WHOLE_AT_ONCE * selection.left
        ):
            selection.add_whole(index)
        tried.add(index)
        selection.add(index, [row])
    if not (chunks := selection.chunks()) and candidates:
        _, index, row = candidates[0]
        return _best_part(
            entries[index], row, question, budget - for_excerpt * excerpt_overhead(entries[index].block)
        )
    return chunks


def _best_part(entry: Entry, row: int, question: str, budget: int) -> list[Chunk]:
    if budget < 1:
        return []
    parts = list(pieces(entry.lines[row], budget))
    scores = rank(parts, question)
    return [part_of(entry.block, parts[scores.index(max(scores))])]
