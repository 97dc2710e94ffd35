"""Chosen blocks as passages for the model, or as plain text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from headway.evidence import Passage
from headway.reading.blocks import Block
from headway.reading.table import Table


def line(cells: Sequence[str]) -> str:
    """A row as one line, in which every " | " is a border between cells."""
    text = " | ".join(cells)
    if text.count("|") < len(cells) and text.isprintable():
        return text
    return " | ".join(" ".join(cell.split()).replace("|", "¦") for cell in cells)


def heading(block: Block) -> str:
    """The line that stands above a block in an excerpt, or nothing."""
    place = ", ".join(filter(None, [block.section, f"page {block.page}" if block.page else ""]))
    return f"## {place}\n" if place else ""


def rows_shown(count: int, table: Table) -> str:
    return f"{count:,} of {table.row_count:,} rows shown"


@dataclass(frozen=True)
class Pick:
    """A block, and for a table the rows that were chosen."""

    block: Block
    rows: Sequence[int] = ()

    @property
    def text(self) -> str:
        if isinstance(self.block, Passage):
            return self.block.text
        return "\n".join(map(line, [self.block.columns, *(self.block.rows[row] for row in self.rows)]))

    def passage(self) -> Passage:
        if isinstance(table := self.block, Passage):
            return table
        from headway.reading.data.columns import describe

        shown = "whole" if len(self.rows) == table.row_count else rows_shown(len(self.rows), table)
        about = f"{shown}. {describe(table)}"
        return Passage(
            self.text,
            table.title,
            table.url,
            "table",
            table.section,
            table.page,
            table=table.name,
            about=about,
        )


def part_of(block: Block, text: str) -> Pick:
    """Part of a passage or of a row, for a budget that cannot hold the whole of it."""
    return Pick(Passage(text, block.title, block.url, section=block.section, page=block.page))


def lay_out(picks: Iterable[Pick]) -> str:
    parts = []
    above = ""
    for pick in picks:
        here = heading(pick.block)
        text = pick.text if here == above else here + pick.text
        if isinstance(pick.block, Table) and len(pick.rows) < pick.block.row_count:
            text += f"\n({rows_shown(len(pick.rows), pick.block)})"
        parts.append(text)
        above = here
    return "\n\n".join(parts)


def frame_size(block: Block) -> int:
    """The most characters that `lay_out` puts around a block's text."""
    note = len(rows_shown(block.row_count, block)) + 3 if isinstance(block, Table) else 0
    return len(heading(block)) + note + 2
