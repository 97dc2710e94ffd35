"""A table of an answer, whoever made it: how it is shown, and how it is saved."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from headway.answers.answer import AnswerTable
from headway.answers.claims import ClaimVerdict
from headway.answers.labels import Labels
from headway.answers.markdown.inline import code_span, escape
from headway.answers.markdown.parser import Block
from headway.evidence import Passage
from headway.text.sanitize import plain

_LONGEST_SHOWN = 60
_SHOWN_OF_LONGER = 25
_SAME_CELLS = 0.75


@dataclass(eq=False)
class CheckedTable:
    columns: list[str]
    rows: list[list[str]]
    verdicts: list[ClaimVerdict]  # one for each row
    copied: bool = False  # by code from its source, rather than typed by the model
    caption: ClaimVerdict = field(default_factory=ClaimVerdict)  # on the table as a whole
    file: str = ""

    def blocks(self, labels: Labels) -> list[Block]:
        count = len(self.rows) if len(self.rows) <= _LONGEST_SHOWN or not self.file else _SHOWN_OF_LONGER
        cells = [[escape(cell) for cell in row] for row in (self.columns, *self.rows[:count])]
        for row, verdict in zip(cells[1:], self.verdicts, strict=False):
            if verdict.flag or not self.copied:
                row[-1] = f"{row[-1]} {verdict.tag}".strip()
        link = f"[{code_span(self.file)}]({quote(self.file)})" if self.file else ""
        if count < len(self.rows):
            link = labels.rows.format(shown=count, total=f"{len(self.rows):,}", file=link)
        caption = f"{link} {self.caption.tag}".strip()
        return [Block("table", cells=cells), *([Block("paragraph", caption)] if caption else [])]

    def table(self, labels: Labels, *, unbacked: bool = False) -> AnswerTable:
        """The cells alone, with one more column if any row must carry a warning."""
        flags = [each.flag or self.caption.flag or ("memory" if unbacked else "") for each in self.verdicts]
        if not any(flags):
            return AnswerTable(self.file, self.columns, self.rows)
        note = labels.note if labels.note not in self.columns else f"{labels.note} (unverified)"
        rows = [[*row, flag and getattr(labels, flag)] for row, flag in zip(self.rows, flags, strict=True)]
        return AnswerTable(self.file, [*self.columns, note], rows)

    def repeats(self, other: "CheckedTable", names: Mapping[str, str]) -> bool:
        """Whether `other` says all that this does. A typed table may differ a little from a copied one."""
        if len(self.rows) != len(other.rows):
            return False
        if self.copied or not other.copied:
            return sorted(self.rows) == sorted(other.rows)
        theirs = [{fold(cell) for cell in column} for column in zip(*other.rows, strict=True)]
        for column in zip(*self.rows, strict=True):
            spellings = [{fold(cell), fold(names.get(cell, cell))} for cell in column]
            best = max(sum(bool(cell & cells) for cell in spellings) for cells in theirs)
            if best < _SAME_CELLS * len(column):
                return False
        return True


def passage_cells(passage: Passage) -> list[list[str]]:
    """The header and rows of a passage that is laid out as a table; otherwise nothing."""
    if passage.form not in ("table", "computation"):
        return []
    lines = [line for line in plain(passage.text).split("\n") if line.strip()]
    rows = [[cell.strip() for cell in re.split(r"(?<!\S)\|(?!\S)", line)] for line in lines]
    if len(rows) < 2 or max(map(len, rows)) > len(rows[0]) or (passage.form != "table" and len(rows[0]) < 2):
        return []
    return [row + [""] * (len(rows[0]) - len(row)) for row in rows]


def fold(cell: str) -> str:
    return "".join(filter(str.isalnum, cell.casefold()))
