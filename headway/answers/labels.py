"""Loads the headings and warnings that code adds to an answer, in the answer's language."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Labels:
    sources: str
    source_sheet: list[str]  # the columns of a workbook's sheet of sources
    summary: str
    contents: str
    gaps: str
    failed: str  # the heading above the claims that failed, each with its reason
    caveats: str
    note: str
    read: str
    snippet: str
    computed: str
    rows: str  # with {shown}, {total} and {file}
    memory: str  # the warning on a claim or row that comes from the model's memory
    unsupported: str  # the warning on a claim or row that its sources do not back
    contradicted: str
    unchecked: str
    inferred: str  # the report's light mark on a judgement that follows from supported claims
    none_checked: str  # the warning above an answer of which no claim was verified
    unbacked: str  # the warning above an answer that needed sources and has none
    unsourced: str  # the warning above an answer that needed no sources
    nothing: str
    excerpts: str
    # For author-year citations.
    conjunction: str  # before the last author
    et_al: str
    no_date: str
    page: str  # with {} for its number
    pages: str  # with {} for their range


def labels_for(language: str) -> Labels:
    return translations().get(language) or translations()["en"]


@cache
def translations() -> dict[str, Labels]:
    data = tomllib.loads(files(__package__).joinpath("labels.toml").read_text(encoding="utf-8"))
    return {code: Labels(**words) for code, words in data.items()}
