"""The words that code adds to an answer, in the answer's language."""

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
    memory: str  # on a claim or a row
    unsupported: str
    unbacked: str  # above a whole text
    unsourced: str
    nothing: str
    excerpts: str


def labels_for(language: str) -> Labels:
    return translations().get(language) or translations()["en"]


@cache
def translations() -> dict[str, Labels]:
    data = tomllib.loads(files(__package__).joinpath("labels.toml").read_text(encoding="utf-8"))
    return {code: Labels(**words) for code, words in data.items()}
