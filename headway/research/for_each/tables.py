"""The tables that a run has assembled: for SQL, for prompts, as caveats, and for a follow-up."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from headway.assembly import AssembledTable, Cell, CellState
from headway.caveats import Caveat
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import FilesChanged, FollowedUp, ItemRead, TableAssembled
from headway.evidence import Span
from headway.models.prompt import quoted
from headway.reading.data.ingest.profile import TableProfile
from headway.reading.data.ingest.type_inference import ColumnType, type_of
from headway.reading.render import line
from headway.reading.table import Table
from headway.verdicts import FAILED

URL = "tool:for_each"
EMPTY_TEXTS: dict[CellState, str] = {
    "not_stated": "not stated",
    "unreadable": "could not be read",
    "unread": "not read yet",
}
FILES_CHANGED = "Files have changed since they were read."
TABLES_SHOWN = 3
MOST_ROWS_SHOWN = 200
PREVIEW_ROWS = 10  # of a table that has more
NAMES_SHOWN = 5
LONGEST_CELL_SHOWN = 600


def assembled_tables(journal: Journal) -> dict[str, AssembledTable]:
    """Return the tables by name, oldest first. A cell has its `text`, and `evidence_ids` gives its evidence.

    A cell whose file has changed since it was read counts as not read yet.
    """
    tables: dict[str, AssembledTable] = {}
    for event in journal.events:
        if isinstance(event, TableAssembled):
            tables[event.table["name"]] = event.table
        elif isinstance(event, FollowedUp):
            tables |= {table["name"]: table for table in event.assembled}
        elif isinstance(event, FilesChanged):
            changed = {*event.evidence, *event.sources}
            tables = {name: _without(changed, table) for name, table in tables.items()}
    return tables


def sources_read(journal: Journal) -> list[str]:
    """Return the versions of local files on which the tables rest, including those that gave no value."""
    sources: dict[str, None] = {}
    for event in journal.events:
        if isinstance(event, ItemRead):
            sources |= dict.fromkeys(event.sources)
        elif isinstance(event, FollowedUp):
            cells = (cell for table in event.assembled for row in table["rows"] for cell in row)
            sources |= dict.fromkeys(source for cell in cells for source in cell.get("sources", []))
        elif isinstance(event, FilesChanged):
            for source in event.sources:
                del sources[source]
    return list(sources)


def evidence_ids(cell: Cell) -> list[str]:
    return list(dict.fromkeys(Span.parse(span).id for span in cell["spans"]))


def empty_cell(state: CellState) -> Cell:
    return Cell(
        state=state, text=EMPTY_TEXTS.get(state, ""), claim="", spans=[], verdict="no_claim", reason=""
    )


def _without(outdated: set[str], table: AssembledTable) -> AssembledTable:
    def is_outdated(cell: Cell) -> bool:
        return not outdated.isdisjoint([*evidence_ids(cell), *cell.get("sources", [])])

    if not (changed := [row[0]["text"] for row in table["rows"] if any(map(is_outdated, row))]):
        return table
    rows = [[empty_cell("unread") if is_outdated(cell) else cell for cell in row] for row in table["rows"]]
    stopped = f"{table['stopped'].removesuffix(FILES_CHANGED).rstrip()} {FILES_CHANGED}".lstrip()
    return table | {
        "rows": rows,
        "unread": [*dict.fromkeys([*table["unread"], *changed])],
        "stopped": stopped,
    }


def inherited_tables(journal: Journal) -> list[AssembledTable]:
    """Return the tables with the ids that their evidence has in a follow-up, which numbers it anew."""
    ids = {id: f"E{n}" for n, id in enumerate(journal.evidence, 1)}

    def renumbered(cell: Cell) -> Cell:
        return cell | {
            "spans": [str(span._replace(id=ids[span.id])) for span in map(Span.parse, cell["spans"])]
        }

    return [
        table | {"rows": [list(map(renumbered, row)) for row in table["rows"]]}
        for table in assembled_tables(journal).values()
    ]


def sql_table(table: AssembledTable) -> Table:
    """Only the values decide a column's type, and no row is taken for a total of the others."""
    rows = [[cell["text"] for cell in row] for row in table["rows"]]
    types = [_column_type([row[at] for row in table["rows"]]) for at in range(len(table["columns"]))]
    title = f"Table of {table['about']}"
    profile = TableProfile(types, len(rows)).dumps()
    return Table(table["name"], table["columns"], rows, len(rows), title, URL, profile=profile)


def _column_type(cells: Sequence[Cell]) -> ColumnType:
    found = type_of([cell["text"] for cell in cells if cell["state"] not in EMPTY_TEXTS])
    empty = [cell["text"] for cell in cells if cell["state"] in EMPTY_TEXTS]
    if found.kind == "text" or not empty:
        return found
    examples = (*found.examples, *dict.fromkeys(empty))
    return replace(found, plain=False, misfits=found.misfits + len(empty), examples=examples)


def summary(table: AssembledTable) -> str:
    cells = [cell for row in table["rows"] for cell in row if cell["state"] != "name"]
    counts = Counter(EMPTY_TEXTS.get(cell["state"], "found") for cell in cells)
    counted = ", ".join(f"{count:,} {what}" for what, count in counts.items())
    size = f"{len(table['rows']):,} row{'s' * (len(table['rows']) != 1)}"
    return f"Table {table['name']}, of {table['about']}: {size}" + (f"; cells: {counted}." if cells else ".")


def prompt_view(tables: Mapping[str, AssembledTable], chars: int) -> str:
    """Show the latest tables with each cell's ids: whole if they fit, and otherwise their first rows."""
    shown, views = list(tables.values())[-TABLES_SHOWN:], []
    for table in shown:
        rows = table["rows"] if len(table["rows"]) <= MOST_ROWS_SHOWN else table["rows"][:PREVIEW_ROWS]
        lines = [" | ".join(map(_cell_view, row)) for row in rows]
        room = chars // len(shown)
        lines = [text for text in lines if (room := room - len(text)) > 0]
        if rest := len(table["rows"]) - len(lines):
            lines.append(f"({rest:,} more rows, which SQL reaches)")
        views += [f"<source> {quoted(summary(table))}", quoted(line(table["columns"])), *lines, "</source>"]
    older = [name for name in tables if name not in {table["name"] for table in shown}]
    return "\n".join([*views, *([f"Earlier tables: {', '.join(older[-20:])}."] if older else [])])


def _cell_view(cell: Cell) -> str:
    text = line([cell["text"]])
    text = quoted(text if len(text) <= LONGEST_CELL_SHOWN else f"{text[:LONGEST_CELL_SHOWN]}…")
    if cell["verdict"] in FAILED:
        return f"{text} (failed its check)"
    return f"{text} [{', '.join(evidence_ids(cell))}]" if cell["spans"] else text


def table_caveats(table: AssembledTable) -> list[Caveat]:
    return [*shortfalls(table), *skimming(table)]


def material_caveats(named: Sequence[str], cited: Collection[str], journal: Journal) -> list[str]:
    """Correct the verifier's list of the caveats that could change an answer which cites these passages."""
    material, queries = list(named), " ".join(journal.evidence[id].computation for id in cited).lower()
    for name, table in assembled_tables(journal).items():
        material = [text for text in material if text not in [each["text"] for each in skimming(table)]]
        ids = {id for row in table["rows"] for cell in row for id in evidence_ids(cell)}
        if name in queries or not ids.isdisjoint(cited):
            material[:0] = [each["text"] for each in shortfalls(table)]
    return material


def skimming(table: AssembledTable) -> list[Caveat]:
    """The caveat on "not stated". An honest table is complete in spite of it."""
    text = (
        f'In the table of {table["about"]}, {_cells(table["skimmed"])} "not stated" after only the best '
        "passages were read. The rest of the source may state it."
    )
    return [Caveat(kind="assumed", source=URL, text=text)] if table["skimmed"] else []


def shortfalls(table: AssembledTable) -> Iterator[Caveat]:
    """The caveats that keep an answer which rests on the table from being complete."""
    name, cells = f"table of {table['about']}", [cell for row in table["rows"] for cell in row]
    if unread := table["unread"]:
        text = f"The {name} lacks {len(unread):,} of its items, or part of them: {_some(unread, ', ')}."
        yield Caveat(kind="cut", source=URL, text=f"{text} {table['stopped']}")
    if unreadable := table["unreadable"]:
        text = f"For the {name}, {len(unreadable):,} could not be read. {_some(unreadable, ' ')}"
        yield Caveat(kind="unread", source=URL, text=text)
    if failed := [f"{cell['claim']} ({cell['reason']})" for cell in cells if cell["verdict"] in FAILED]:
        text = f"In the {name}, {_cells(len(failed))} not backed by the sources: {_some(failed, '; ')}."
        yield Caveat(kind="assumed", source=URL, text=text)
    if unchecked := sum(cell["verdict"] == "unchecked" for cell in cells):
        yield Caveat(kind="assumed", source=URL, text=f"In the {name}, {_cells(unchecked)} not verified.")


def _cells(count: int) -> str:
    return "1 cell is" if count == 1 else f"{count:,} cells are"


def _some(texts: Sequence[str], separator: str) -> str:
    more = f" (and {len(texts) - NAMES_SHOWN:,} more)" if len(texts) > NAMES_SHOWN else ""
    return separator.join(texts[:NAMES_SHOWN]) + more
