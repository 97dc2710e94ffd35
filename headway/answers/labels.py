"""Loads the headings and warnings that code adds to an answer, in the answer's language."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Labels:
    sources: str
    gaps: str
    note: str
    read: str
    snippet: str
    computed: str
    rows: str  # with {shown}, {total} and {file}
    memory: str  # the warning on a claim or row that comes from the model's memory
    unsupported: str  # the warning on a claim or row that failed the check
    unbacked: str  # the warning above an answer that needed sources and has none
    unsourced: str  # the warning above an answer that needed no sources
    nothing: str
    excerpts: str


def labels_for(language: str) -> Labels:
    return translations().get(language) or translations()["en"]


@cache
def translations() -> dict[str, Labels]:
    data = tomllib.loads(files(__package__).joinpath("labels.toml").read_text(encoding="utf-8"))
    return {code: Labels(**words) for code, words in data.items()}
