"""Everything that a draft delivers, checked, under the file names that it will have."""

import csv
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from headway.answers.answer import Problem
from headway.answers.checked_table import CheckedTable
from headway.answers.claims import Claim, ClaimChecker
from headway.answers.data_files import Json, Lines, is_bare
from headway.answers.draft import Chart, CopiedTable, Draft
from headway.answers.export.file_names import ANSWER, REPORT, free_name, safe_name, suffix
from headway.answers.markdown.citation_markers import CitationMarkers, ClaimVerdict, take_markers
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
    figures: list[Figure] = field(default_factory=list)
    files: dict[str, Content] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # the model's name for a file, to the one it got
    problems: list[Problem] = field(default_factory=list)

    def texts(self) -> list[Prose]:
        return list(
            dict.fromkeys([self.answer, *(each for each in self.files.values() if isinstance(each, Prose))])
        )


def check_contents(draft: Draft, wanted: list[str], audit: ClaimChecker) -> Deliverables:
    text = plain(draft.text)
    named: list[tuple[str, Content]] = [
        (table.file, _copied(table, audit)) for table in draft.tables if table.rows
    ]
    contents = Deliverables(Prose(check_prose(text, audit), text))
    if not all(table.rows for table in draft.tables):
        contents.problems.append(Problem("A table's query returned no rows."))
    for chart in draft.charts:
        figure = next((each for each in contents.figures if each.png == chart.png), None)
        if not figure:
            contents.figures.append(figure := _figure(chart, audit))
        named.append((chart.file, figure))
    named += _written(draft, contents, audit)
    contents.answer.parts += [each for _, each in named if isinstance(each, CheckedTable)]
    _name(contents, [*named, *(("", sheet) for sheet in audit.sheets)], wanted)
    return contents


def _copied(table: CopiedTable, audit: ClaimChecker) -> CheckedTable:
    columns = [one_line(name) for name in table.columns]
    header = " | ".join(columns)
    verdict = _computed(table.evidence, Claim(header, "", header, CitationMarkers()), audit)
    rows = [[plain(cell) for cell in row] for row in table.rows]
    return audit.keep(CheckedTable(columns, rows, [ClaimVerdict()] * len(rows), copied=True, caption=verdict))


def _figure(chart: Chart, audit: ClaimChecker) -> Figure:
    title = audit.read(one_line(chart.title))
    return Figure(chart.png, title.text, _computed(chart.evidence, title, audit))


def _computed(id_: str, title: Claim, audit: ClaimChecker) -> ClaimVerdict:
    verdict, titled = audit.computation(id_), audit.title(title, CitationMarkers())
    return titled if titled.flag else verdict


def _written(draft: Draft, contents: Deliverables, audit: ClaimChecker) -> list[tuple[str, Content]]:
    marks = take_markers(contents.answer.raw, audit.evidence)[1]
    around = CitationMarkers(memory=marks.memory and not marks.ids)
    checked: dict[tuple[str, str], Content | str] = {}
    named: list[tuple[str, Content]] = []
    for name, written in draft.files.items():
        ending, text = suffix(safe_name(name)), plain(written or "").strip("\n")
        if written is None or (ending in PROSE and text.strip() == contents.answer.raw.strip()):
            text = contents.answer.raw.strip()
            content = contents.answer if ending in PROSE else audit.sheets[0] if audit.sheets else None
            if content and _fits(content, ending) and not (ending == ".txt" and is_bare(text, audit)):
                named.append((name, content))
                continue
            if ending in DELIMITERS or ending in _BINARY:
                continue
        key = (ending, text)
        if key not in checked:
            checked[key] = _check_file(ending, text, audit, around)
        result = checked[key]
        if isinstance(result, str):
            contents.problems.append(Problem(f"{safe_name(name)} was not written: {result}"))
        else:
            named.append((name, result))
    return named


def _check_file(ending: str, text: str, audit: ClaimChecker, around: CitationMarkers) -> Content | str:
    """The file's checked content, or the reason that there is none."""
    empty = "it has no content."
    if ending in _BINARY:
        return f"a {ending} file cannot be made from text. Use .md, .txt, .docx, .html, .csv or .json."
    markup = ending in (".html", ".htm") and text.lstrip().startswith("<")
    if markup and audit.checker:
        return "give its content as Markdown, from which the page is made."
    if ending in PROSE and not markup and not (ending in (".txt", "") and is_bare(text, audit)):
        parts = check_prose(text, audit)
        return Prose(parts, text) if parts else empty
    text = fenced[1] if (fenced := _FENCED.fullmatch(text)) else text
    try:
        if ending in DELIMITERS:
            sheet = check_csv(text, audit, around, DELIMITERS[ending])
            return sheet if sheet.rows else "it needs a header and at least one row."
        if ending == ".json":
            return Json(text, audit, around)
    except (ValueError, RecursionError, csv.Error) as error:
        return f"it is not valid {ending[1:].upper()} ({error})."
    lines = check_lines(text, audit, around)
    return Lines(lines, ending) if any(line.strip() for line, _ in lines) else empty


def _name(contents: Deliverables, named: list[tuple[str, Content]], wanted: list[str]) -> None:
    """Give each wanted name its content, and then one name to each content that has none."""
    proposals = [(_proposal(name, content), content) for name, content in named]
    files = contents.files
    _grant([name for name in wanted if name.casefold() not in (ANSWER, REPORT)], proposals, contents)
    for (asked, _), (proposed, content) in zip(named, proposals, strict=True):
        if content is contents.answer and proposed.casefold() in (ANSWER, REPORT):
            continue
        granted = [name for name, each in files.items() if each is content]
        name = granted[0] if granted else free_name(proposed, [*files, ANSWER, REPORT])
        files[name] = content
        if isinstance(content, CheckedTable | Figure):
            content.file = name
        if asked and asked not in files:
            contents.renamed[asked] = name


def _grant(wanted: list[str], proposals: list[tuple[str, Content]], contents: Deliverables) -> None:
    """A wanted name goes to what the model gave that name, or else to the likeliest content of its kind."""
    files = contents.files
    by_name = {proposed.casefold(): content for proposed, content in reversed(proposals)}
    files |= {name: by_name[name.casefold()] for name in wanted if name.casefold() in by_name}

    def unlikely(content: Content) -> float:
        if isinstance(content, Prose):
            return 1 / (2 + len(content.raw))  # an essay rather than the line that says it was saved
        return content in files.values()

    for name in (name for name in wanted if name not in files):
        offers = [*proposals, (ANSWER, contents.answer)]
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
