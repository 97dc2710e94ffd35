"""A plain second opinion on a finished answer. It shares no code with Headway's own check."""

import csv
import re

CITATION = re.compile(r"\[+[\d, ]+\]+(\([^)]*\))?")
NOTE = re.compile(r"^> \*\*.*", re.MULTILINE)
FILE_LINK = re.compile(r"\[`[^`]*`\]\([^)]*\)")
LIST_NUMBER = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
FIGURE = re.compile(r"\d+(?:[.,:–-]\d+)*")
RULE = re.compile(r"[\s|:-]+")


def figures(text):
    return {figure.replace(",", "").replace("–", "-") for figure in FIGURE.findall(text)}


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def claims(markdown):
    """An answer less its source list, citations, list numbers, file links and Headway's notes."""
    body = re.split(r"^#+ .*\n+(?=(?:- )?\\?\[?1\\?[].])", markdown, flags=re.MULTILINE)[0]
    return LIST_NUMBER.sub("", CITATION.sub("", NOTE.sub("", FILE_LINK.sub("", body)).replace("\\", "")))


def rows(markdown):
    """The rows below each table's header."""
    in_table = False
    for line in markdown.splitlines():
        if in_table and "|" in line:
            yield line
        else:
            in_table = "|" in line and bool(RULE.fullmatch(line))


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            marked = "unverified" in str(row)
            yield " | ".join(cell for name, cell in row.items() if marked or "source" not in name.lower())


def evidence_lines(passages):
    """What the model wrote into a query or a calculation is no evidence when it comes back out."""
    for passage in passages:
        typed = figures(re.split(r"(?i)\bfrom\b", passage.computation)[0])
        yield from (line for line in passage.text.splitlines() if not figures(line) & typed)
        yield f"{passage.title} {passage.section} {passage.url}" if not passage.computation else ""


def unsupported(texts, table_rows, lines, goal):
    """The figures that no line holds, and the rows that no single line holds."""
    known = figures("\n".join([goal, *lines]))
    known |= {part for figure in known for part in re.split("[-:]", figure)}
    found = [figure for text in [*texts, *table_rows] for figure in sorted(figures(text) - known)]
    return found + [row for row in table_rows if not any(words(row) <= words(line) for line in lines)]


def unsupported_in(run):
    """What the run's files pass off as sourced."""
    texts = [claims(path.read_text(encoding="utf-8")) for path in run.files if path.suffix in (".md", ".txt")]
    table_rows = [row for text in texts for row in rows(text)]
    table_rows += [row for path in run.files if path.suffix == ".csv" for row in csv_rows(path)]
    return unsupported(texts, table_rows, list(evidence_lines(run.journal.evidence.values())), run.goal)
