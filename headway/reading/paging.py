"""Reading in order: on from a position, or wherever a term stands."""

import re
from collections.abc import Iterator, Sequence

from headway.reading.blocks import Block, tidy
from headway.reading.render import Pick, line, part_of
from headway.reading.table import Table
from headway.reading.terms import fold


def lines_of(block: Block) -> list[str]:
    """The text over which positions are counted: a passage, or a table's rows."""
    return [line(row) or " " for row in block.rows] if isinstance(block, Table) else [block.text]


def read_on(blocks: Sequence[Block], start: int, budget: int) -> tuple[list[Pick], int | None]:
    page = _Page(max(budget, 1))
    position = 0
    for block, row, text in _lines(blocks):
        end = position + len(text)
        if position < start < end or (start <= position and not page.add(block, row, text)):
            if page.picks:
                return page.picks, position
            position = max(position, start)
            rest = text[position - end :] if text else ""
            page.add_part(block, rest)
            if len(rest) > page.budget:
                return page.picks, position + page.budget
        position = end
    return page.picks, None


def find(blocks: Sequence[Block], term: str, budget: int) -> list[Pick]:
    """Passages and rows that hold the term: as whole words if any do, else inside words."""
    wanted = fold(tidy(term))
    if not wanted or budget < 1:
        return []
    hits = [
        (block, row, text, around)
        for block, row, text in _lines(blocks)
        if wanted in (around := fold(tidy(f"{_label(block, row)} {text}")))
    ]
    word = re.compile(f"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])")
    hits = [hit for hit in hits if word.search(hit[3])] or hits
    page = _Page(budget)
    for block, row, text, _ in hits:
        if not page.add(block, row, text):
            if not page.picks:
                page.add_part(block, text[max(0, text.casefold().find(wanted) - budget // 3) :])
            break
    return page.picks


def _label(block: Block, row: int) -> str:
    """A term in a heading or column name is found at the top of each block beneath it."""
    if row:
        return ""
    return f"{block.section} {line(block.columns)}" if isinstance(block, Table) else block.section


def _lines(blocks: Sequence[Block]) -> Iterator[tuple[Block, int, str]]:
    for block in blocks:
        for row, text in enumerate(lines_of(block)):
            yield block, row, text


class _Page:
    """Lines in order, with consecutive rows of a table under one header."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.picks: list[Pick] = []
        self._rows: list[int] = []
        self._used = 0

    def add(self, block: Block, row: int, text: str) -> bool:
        continues = bool(self.picks) and self.picks[-1].block is block
        cost = len(text)
        if isinstance(block, Table):
            cost += 1 if continues else 1 + len(line(block.columns))
        if self._used + cost > self.budget:
            return False
        self._used += cost
        if not continues:
            self._rows = []
            self.picks.append(Pick(block, self._rows))
        self._rows.append(row)
        return True

    def add_part(self, block: Block, text: str) -> None:
        self.picks.append(part_of(block, text[: self.budget]))
        self._used += len(text)
