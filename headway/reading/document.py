"""A page or file that has been read, and the ways to look into it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from headway.evidence import Passage
from headway.reading import paging, selection
from headway.reading.blocks import Block
from headway.reading.ranking import Entry
from headway.reading.render import lay_out
from headway.reading.table import Table
from headway.reading.terms import terms


@dataclass(frozen=True)
class Document:
    title: str
    url: str
    blocks: list[Block] = field(repr=False)

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @cached_property
    def length(self) -> int:
        """In characters, as `read_on` counts them."""
        return sum(len(text) for block in self.blocks for text in paging.lines_of(block))

    @cached_property
    def entries(self) -> list[Entry]:
        title = set(terms(self.title))
        return [Entry(block, title) for block in self.blocks]

    def select(self, question: str, budget: int) -> list[Passage]:
        """All of the document if it fits; else what bears on the question; else its beginning and tables."""
        return [pick.passage() for pick in selection.from_one(self.entries, question, budget)]

    def excerpt(self, question: str = "", budget: int = 2000) -> str:
        """The selection as text under its headings, in at most `budget` characters."""
        return lay_out(selection.from_one(self.entries, question, budget, framed=True))

    def find(self, term: str, budget: int) -> list[Passage]:
        """The first passages and rows that hold the term, in any case."""
        return [pick.passage() for pick in paging.find(self.blocks, term, budget)]

    def read_on(self, start: int, budget: int) -> tuple[list[Passage], int | None]:
        """What follows a position, and the position after that (None at the end)."""
        picks, position = paging.read_on(self.blocks, start, budget)
        return [pick.passage() for pick in picks], position

    def to_json(self) -> dict[str, Any]:
        blocks = [
            dict(vars(block)) if isinstance(block, Table) else [block.text, block.section, block.page]
            for block in self.blocks
        ]
        return {"title": self.title, "url": self.url, "blocks": blocks}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        title, url = data["title"], data["url"]
        blocks: list[Block] = [
            Table(**item)
            if isinstance(item, dict)
            else Passage(item[0], title, url, section=item[1], page=item[2])
            for item in data["blocks"]
        ]
        return cls(title, url, blocks)


def select(
    documents: Sequence[Document], question: str, budget: int, *, focused: bool = False
) -> list[Passage]:
    """The best passages of several documents, in their order. Nothing, if none bears on the question.

    `focused` is for a question with a short answer, and leaves out more.
    """
    picks = selection.from_many(
        [document.entries for document in documents], question, budget, focused=focused
    )
    return [pick.passage() for pick in picks]
