"""The checked content of an answer and of its files: prose, tables, charts, lines of data and JSON."""

from dataclasses import dataclass, field
from typing import Any

from headway.answers.answer import AnswerTable, Problem
from headway.answers.claims import ClaimVerdict, Flag
from headway.answers.draft import Chart
from headway.answers.labels import Labels
from headway.answers.markdown.parser import Block
from headway.answers.source_column import free_column, source_cells
from headway.evidence import Evidence, Span
from headway.text.normalize import alphanumeric

DELIMITERS = {".csv": ",", ".tsv": "\t"}
WORKBOOK = ".xlsx"

_SAME_CELLS = 0.75  # the share of each typed column that must be in a copied table for the two to be the same


@dataclass(eq=False)
class CheckedTable:
    """A table with a verdict on each row."""

    columns: list[str]
    rows: list[list[str]]
    verdicts: list[ClaimVerdict]  # one for each row
    copied: bool = False  # whether code copied it from its source, rather than the model typing it
    caption: ClaimVerdict = field(default_factory=ClaimVerdict)  # the verdict on the table as a whole
    file: str = ""
    cited: dict[tuple[int, int], list[Span]] = field(default_factory=dict)  # as in `CopiedTable`
    cell_verdicts: dict[tuple[int, int], ClaimVerdict] = field(default_factory=dict)
    typed_ids: list[list[tuple[str, ...]]] = field(default_factory=list)  # those in each cell of a typed row

    def as_answer_table(self, labels: Labels, evidence: Evidence, *, unbacked: bool = False) -> AnswerTable:
        """The table as users get it. Columns are added for its cells' sources, and for any row's warning."""
        columns, rows = self.columns, self.rows
        if self.cited:
            columns = [*columns, free_column(labels.sources, columns)]
            cells = source_cells(self.columns, len(rows), self.cited, evidence)
            rows = [[*row, cell] for row, cell in zip(rows, cells, strict=True)]
        flags = [each.flag or self.caption.flag or ("memory" if unbacked else "") for each in self.verdicts]
        warnings = [flag and getattr(labels, flag) for flag in flags]
        by_cell: dict[int, list[str]] = {}
        for (row, column), verdict in self.cell_verdicts.items():
            if verdict.flag:
                by_cell.setdefault(row, []).append(f"{self.columns[column]}: {getattr(labels, verdict.flag)}")
        for row, named in by_cell.items():
            whole = [getattr(labels, self.caption.flag)] if self.caption.flag else []
            warnings[row] = "; ".join(named + whole)
        if not any(warnings):
            return AnswerTable(self.file, columns, rows)
        note = labels.note if labels.note not in columns else f"{labels.note} (unverified)"
        rows = [[*row, warning] for row, warning in zip(rows, warnings, strict=True)]
        return AnswerTable(self.file, [*columns, note], rows)

    def repeats(self, other: "CheckedTable") -> bool:
        """Whether this duplicates `other`. A typed table may differ a little from a copied one."""
        if len(self.rows) != len(other.rows):
            return False
        if self.copied or not other.copied:
            # With few rows, equal cells may be chance, such as "yes" under two different headings.
            has_same_header = [*map(alphanumeric, self.columns)] == [*map(alphanumeric, other.columns)]
            return sorted(self.rows) == sorted(other.rows) and (has_same_header or len(self.rows) > 2)
        theirs = [{alphanumeric(cell) for cell in column} for column in zip(*other.rows, strict=True)]
        for column in zip(*self.rows, strict=True):
            best = max(sum(alphanumeric(cell) in cells for cell in column) for cells in theirs)
            if best < _SAME_CELLS * len(column):
                return False
        return True


Part = Block | CheckedTable


@dataclass(eq=False)
class Prose:
    """A text as a list of blocks and tables. In a block, each claim is followed by the tag of its verdict."""

    parts: list[Part]
    raw: str  # as the model wrote it
    is_report: bool = False  # it is shown with a list of contents


@dataclass(eq=False)
class CheckedChart:
    chart: Chart
    title: str  # without Markdown or citation markers
    verdict: ClaimVerdict
    file: str = ""


@dataclass(eq=False)
class CheckedLines:
    """Code or bare values, with a verdict on each line."""

    lines: list[tuple[str, ClaimVerdict]]
    suffix: str  # of the file's name, which decides how a comment is written


@dataclass(frozen=True)
class Flagged:
    """A value or record of a JSON file that needs a warning."""

    value: Any
    flag: Flag


@dataclass(eq=False)
class CheckedJson:
    data: Any  # JSON values, with `Flagged` around those that need a warning


Content = Prose | CheckedTable | CheckedChart | CheckedLines | CheckedJson


@dataclass
class Deliverables:
    """Everything that a draft delivers, under the file names that it will have."""

    answer: Prose
    tables: list[CheckedTable] = field(default_factory=list)
    charts: list[CheckedChart] = field(default_factory=list)
    files: dict[str, Content] = field(default_factory=dict)
    sheets: dict[str, list[CheckedTable]] = field(default_factory=dict)  # each workbook's further tables
    bibliographies: list[str] = field(default_factory=list)  # the .bib files, which code writes
    renamed: dict[str, str] = field(default_factory=dict)  # maps the model's name for a file to its real name
    problems: list[Problem] = field(default_factory=list)  # why a table or a file could not be made

    def texts(self) -> list[Prose]:
        """The answer and each distinct prose file."""
        files = (each for each in self.files.values() if isinstance(each, Prose))
        return list(dict.fromkeys([self.answer, *files]))
