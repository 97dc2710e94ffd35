"""The rows of a batch: from a text file of goals, or from a table and a goal template."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from headway.errors import UsageError
from headway.reading.data.files import tables_in_file
from headway.reading.failure import Unreadable
from headway.reading.formats.text import decode
from headway.state import checked_goal

Goals = str | os.PathLike[str] | Iterable[str] | Iterable[Mapping[str, object]]

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm")
GOAL_COLUMNS = ("goal", "goals", "question", "questions")
LARGEST_FILE = 30 * 2**20
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class Row:
    cells: list[str]
    goal: str = ""
    fault: str = ""  # why it has no goal


def read_goals(goals: Goals, template: str | None) -> tuple[list[str], list[Row]]:
    """The input's columns, and its rows in order."""
    if isinstance(goals, str | os.PathLike):
        columns, rows = _from_file(Path(goals))
    else:
        columns, rows = _from_items(list(goals))
    if not rows:
        raise UsageError("There are no goals. Give one to a line, or one to a row under a header.")
    names = _PLACEHOLDER.findall(template or "")
    if columns is None:
        columns = [names[0] if names else "goal"]
    template = template or _plain_template(columns)
    places = _places(template, columns)
    return columns, [_row(cells, template, places) for cells in rows]


def _from_file(path: Path) -> tuple[list[str] | None, list[list[str]]]:
    if not path.is_file():
        raise UsageError(f"There is no file {path}. Give a text file of goals, a CSV or an XLSX.")
    if path.stat().st_size > LARGEST_FILE:
        raise UsageError(f"{path} is larger than {LARGEST_FILE // 2**20} MB. Split it.")
    try:
        if path.suffix.lower() not in TABLES:
            return _from_items(decode(path.read_bytes(), "", "It").splitlines())
        table, *others = tables_in_file(path, whole=True)
    except Unreadable as error:
        raise UsageError(f"Cannot read {path}. {error}") from None
    if others:
        sheets = ", ".join(each.sheet for each in (table, *others))
        raise UsageError(f"{path} has several sheets ({sheets}). Save the one with the goals by itself.")
    return table.columns, table.rows


def _from_items(items: Sequence[str | Mapping[str, object]]) -> tuple[list[str] | None, list[list[str]]]:
    records = [item for item in items if not isinstance(item, str)]
    if not records:
        return None, [[line.strip()] for line in map(str, items) if line.strip()]
    columns = list(dict.fromkeys(name for record in records for name in record))
    cells = [[record.get(name) for name in columns] for record in records]
    # Only NaN, which is how pandas says "empty", differs from itself.
    return columns, [["" if cell is None or cell != cell else str(cell) for cell in row] for row in cells]


def _folded(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _plain_template(columns: list[str]) -> str:
    if name := next((name for name in columns if _folded(name) in GOAL_COLUMNS), None):
        return f"{{{name}}}"
    raise UsageError(
        f"No column is headed 'goal' (there are: {', '.join(columns)}). "
        f'Add that header, or give a --template such as "Who founded {{{columns[0]}}}?"'
    )


def _places(template: str, columns: list[str]) -> dict[str, int]:
    positions = {_folded(name): at for at, name in reversed(list(enumerate(columns)))}
    names = _PLACEHOLDER.findall(template)
    if not names or any(_folded(name) not in positions for name in names):
        known = ", ".join(f"{{{name}}}" for name in columns)
        raise UsageError(f"The template must name at least one column, and no other: {known}.")
    return {name: positions[_folded(name)] for name in names}


def _row(cells: list[str], template: str, places: dict[str, int]) -> Row:
    if empty := [name for name, at in places.items() if not cells[at].strip()]:
        return Row(cells, fault=f"Its {empty[0]} is empty. Fill it in and run the batch again.")
    try:
        return Row(cells, checked_goal(_PLACEHOLDER.sub(lambda m: cells[places[m[1]]].strip(), template)))
    except UsageError as error:
        return Row(cells, fault=str(error))
