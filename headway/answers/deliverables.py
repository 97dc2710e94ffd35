"""Everything that a draft delivers, checked, under the file names that it will have."""

import csv
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from headway.answers.answer import Problem
from headway.answers.checked_table import CheckedTable
from headway.answers.claim_checker import ClaimChecker
from headway.answers.claims import Claim, ClaimVerdict
from headway.answers.data_files import Json, Lines, is_bare
from headway.answers.draft import Chart, CopiedTable, Draft
from headway.answers.export.file_names import ANSWER, REPORT, free_name, safe_name, suffix
from headway.answers.markdown.citation_markers import CitationMarkers, take_markers
from headway.answers.prose import Part, check_csv, check_lines, check_prose
from headway.text.sanitize import one_line, plain

DELIMITERS = {".csv": ",", ".tsv": "\t"}
PROSE = {".md", ".markdown", ".txt", ".docx", ".html", ".htm", ""}
_BINARY = {".pdf", ".xlsx", ".xls", ".pptx", ".doc", ".png", ".jpg", ".jpeg", ".gif", ".zip"}
_FENCED = re.compile(r"\s*+```\w*+\n(.*)\n```\s*+", re.S)


@dataclass(eq=False)
class Prose:
    parts: list[Part]
    raw: str


@dataclass(eq=False)
class Figure:
    png: bytes
    title: str
    verdict: ClaimVerdict
    file: str = ""


Content = Prose | CheckedTable | Figure | Lines | Json


@dataclass
class Deliverables:
    answer: Prose
    tables: list[CheckedTable] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    files: dict[str, Content] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # the model's name for a file, to the one it got
    problems: list[Problem] = field(default_factory=list)

    def texts(self) -> list[Prose]:
        return list(
            dict.fromkeys([self.answer, *(each for each in self.files.values() if isinstance(each, Prose))])
        )


def check_deliverables(draft: Draft, wanted: list[str], checker: ClaimChecker) -> Deliverables:
    text = plain(draft.text)
    named: list[tuple[str, Content]] = [
        (table.file, _copied(table, checker)) for table in draft.tables if table.rows
    ]
    deliverables = Deliverables(Prose(check_prose(text, checker), text))
    if not all(table.rows for table in draft.tables):
        deliverables.problems.append(Problem("A table's query returned no rows."))
    for chart in draft.charts:
        figure = next((each for each in deliverables.figures if each.png == chart.png), None)
        if not figure:
            deliverables.figures.append(figure := _figure(chart, checker))
        named.append((chart.file, figure))
    named += _written(draft, deliverables, checker)
    deliverables.answer.parts += [each for _, each in named if isinstance(each, CheckedTable)]
    deliverables.tables = checker.tables
    _name(deliverables, [*named, *(("", sheet) for sheet in checker.tables)], wanted)
    return deliverables


def _copied(table: CopiedTable, checker: ClaimChecker) -> CheckedTable:
    columns = [one_line(name) for name in table.columns]
    header = " | ".join(columns)
    verdict = _computed(table.evidence, Claim(header, "", header, CitationMarkers()), checker)
    rows = [[plain(cell) for cell in row] for row in table.rows]
    return checker.keep(
        CheckedTable(columns, rows, [ClaimVerdict()] * len(rows), copied=True, caption=verdict)
    )


def _figure(chart: Chart, checker: ClaimChecker) -> Figure:
    title = checker.read(one_line(chart.title))
    return Figure(chart.png, title.text, _computed(chart.evidence, title, checker))


def _computed(id_: str, title: Claim, checker: ClaimChecker) -> ClaimVerdict:
    verdict, titled = checker.computation(id_), checker.title(title, CitationMarkers())
    return titled if titled.flag else verdict


def _written(draft: Draft, deliverables: Deliverables, checker: ClaimChecker) -> list[tuple[str, Content]]:
    marks = take_markers(deliverables.answer.raw, checker.evidence)[1]
    around = CitationMarkers(memory=marks.memory and not marks.ids)
    checked: dict[tuple[str, str], Content | str] = {}
    named: list[tuple[str, Content]] = []
    for name, written in draft.files.items():
        ending, text = suffix(safe_name(name)), plain(written or "").strip("\n")
        if written is None or (ending in PROSE and text.strip() == deliverables.answer.raw.strip()):
            text = deliverables.answer.raw.strip()
            content = (
                deliverables.answer if ending in PROSE else checker.tables[0] if checker.tables else None
            )
            if content and _fits(content, ending) and not (ending == ".txt" and is_bare(text, checker)):
                named.append((name, content))
                continue
            if ending in DELIMITERS or ending in _BINARY:
                continue
        key = (ending, text)
        if key not in checked:
            checked[key] = _check_file(ending, text, checker, around)
        result = checked[key]
        if isinstance(result, str):
            deliverables.problems.append(Problem(f"{safe_name(name)} was not written: {result}"))
        else:
            named.append((name, result))
    return named


def _check_file(ending: str, text: str, checker: ClaimChecker, around: CitationMarkers) -> Content | str:
    """The file's checked content, or the reason that there is none."""
    empty = "it has no content."
    if ending in _BINARY:
        return f"a {ending} file cannot be made from text. Use .md, .txt, .docx, .html, .csv or .json."
    markup = ending in (".html", ".htm") and text.lstrip().startswith("<")
    if markup and checker.fact_checker:
        return "give its content as Markdown, from which the page is made."
    if ending in PROSE and not markup and not (ending in (".txt", "") and is_bare(text, checker)):
        parts = check_prose(text, checker)
        return Prose(parts, text) if parts else empty
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    try:
        if ending in DELIMITERS:
            sheet = check_csv(text, checker, around, DELIMITERS[ending])
            return sheet if sheet.rows else "it needs a header and at least one row."
        if ending == ".json":
            return Json(text, checker, around)
    except (ValueError, RecursionError, csv.Error) as error:
        return f"it is not valid {ending[1:].upper()} ({error})."
    lines = check_lines(text, checker, around)
    return Lines(lines, ending) if any(line.strip() for line, _ in lines) else empty


def _name(deliverables: Deliverables, named: list[tuple[str, Content]], wanted: list[str]) -> None:
    """Give each wanted name its content, and then one name to each content that has none."""
    proposals = [(_proposal(name, content), content) for name, content in named]
    files = deliverables.files
    _grant([name for name in wanted if name.casefold() not in (ANSWER, REPORT)], proposals, deliverables)
    for (asked, _), (proposed, content) in zip(named, proposals, strict=True):
        if content is deliverables.answer and proposed.casefold() in (ANSWER, REPORT):
            continue
        granted = [name for name, each in files.items() if each is content]
        name = granted[0] if granted else free_name(proposed, [*files, ANSWER, REPORT])
        files[name] = content
        if isinstance(content, CheckedTable | Figure):
            content.file = name
        if asked and asked not in files:
            deliverables.renamed[asked] = name


def _grant(wanted: list[str], proposals: list[tuple[str, Content]], deliverables: Deliverables) -> None:
    """A wanted name goes to what the model gave that name, or else to the likeliest content of its kind."""
    files = deliverables.files
    by_name = {proposed.casefold(): content for proposed, content in reversed(proposals)}
    files |= {name: by_name[name.casefold()] for name in wanted if name.casefold() in by_name}

    def unlikely(content: Content) -> float:
        if isinstance(content, Prose):
            return 1 / (2 + len(content.raw))  # an essay rather than the line that says it was saved
        return content in files.values()

    for name in (name for name in wanted if name not in files):
        offers = [*proposals, (ANSWER, deliverables.answer)]
        fitting = [
            each for offered, each in offers if suffix(offered) == suffix(name) or _fits(each, suffix(name))
        ]
        if fitting:
            files[name] = min(fitting, key=unlikely)


def _proposal(name: str, content: Content) -> str:
    default = "table.csv" if isinstance(content, CheckedTable) else "chart.png"
    safe = safe_name(name or default)
    if isinstance(content, CheckedTable | Figure) and not _fits(content, suffix(safe)):
        return PurePosixPath(safe).stem + suffix(default)
    return safe


def _fits(content: Content, ending: str) -> bool:
    if isinstance(content, CheckedTable):
        return ending in DELIMITERS or ending == ".json"
    return ending == ".png" if isinstance(content, Figure) else isinstance(content, Prose) and ending in PROSE
