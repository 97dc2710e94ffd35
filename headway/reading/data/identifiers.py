"""Names for tables and columns, and their quoting in SQL."""

import re
import unicodedata
from collections.abc import Iterable

RESERVED = frozenset(
    """all analyse analyze and anti any array as asc asof asymmetric at authorization binary both by case cast
    check collate collation column columns concurrently constraint create cross default deferrable desc
    describe distinct do else end except false fetch for foreign freeze from full generated glob group having
    ilike in initially inner intersect into is isnull join lambda lateral leading left like limit map natural
    not notnull null offset on only or order outer overlaps pivot pivot_longer pivot_wider placing positional
    primary qualify references returning right select semi show similar some struct summarize symmetric table
    tablesample then to trailing true try_cast tuple union unique unpack unpivot using variadic verbose when
    where window with""".split()  # noqa: SIM905 - a list literal would take a line a word
)


def identifier(text: str) -> str:
    """A lower-case name that needs no quotes. Letters of any script stay, with their marks."""
    text = unicodedata.normalize("NFKC", text).lower()
    kept = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    name = "_".join(kept.split()) or "data"
    return f"t_{name}" if name[0].isdigit() or name in RESERVED else name


def unique(names: Iterable[str]) -> list[str]:
    """Names that are never empty and, as SQL ignores case, differ by more than case."""
    taken: dict[str, str] = {}
    repeats: dict[str, int] = {}
    for position, given in enumerate(names, 1):
        name = stem = given or f"column_{position}"
        while name.lower() in taken:
            repeats[stem] = repeats.get(stem, 1) + 1
            name = f"{stem}_{repeats[stem]}"
        taken[name.lower()] = name
    return list(taken.values())


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted_if_needed(name: str) -> str:
    """A column's name as a query has to write it."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in RESERVED else quoted(name)


def string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
