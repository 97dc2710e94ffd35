"""Tracks the columns that an expression can refer to, with their types and origins."""

from dataclasses import dataclass, field

from headway.reading.data.ingest.type_inference import ColumnType, merged
from headway.reading.data.query.syntax import Node

Origin = tuple[str, str]  # (table, column)


@dataclass(frozen=True)
class Cells:
    """Marks an expression whose result is still the text of cells."""

    type: ColumnType
    origins: frozenset[Origin] = frozenset()


@dataclass(frozen=True)
class Field:
    name: str  # in lower case
    cells: Cells | None  # None for a computed value
    table: str = ""
    joined: bool = False  # the second copy of a USING column, which * leaves out


@dataclass(frozen=True)
class Scope:
    fields: list[Field] = field(default_factory=list)
    aliases: list[Field] = field(default_factory=list)  # of the select list
    aliases_first: bool = False  # as in HAVING, outside an aggregate
    outer: "Scope | None" = None
    ctes: dict[str, list[Field]] = field(default_factory=dict)

    def find(self, column: Node) -> Cells | None:
        *path, name = (part.lower() for part in column["column_names"])
        for known in self.aliases + self.fields if self.aliases_first else self.fields + self.aliases:
            if known.name == name and (not path or known.table == path[-1]):
                return known.cells
        return self.outer.find(column) if self.outer else None

    def inner(self, fields: list[Field]) -> "Scope":
        return Scope(fields, outer=self, ctes=self.ctes)


def renamed(fields: list[Field], names: list[str], table: str = "") -> list[Field]:
    """The fields as seen from outside, under `AS table(names)`."""
    given = [name.lower() for name in names] + [known.name for known in fields[len(names) :]]
    padded = fields + [Field("", None)] * (len(names) - len(fields))
    return [Field(name, known.cells, table.lower()) for known, name in zip(padded, given, strict=True)]


def combined(stacked: list[Cells | None]) -> Cells | None:
    """The type and origins of a column that stacks these, as in a UNION. SQL casts computed ones to text."""
    known = [cells for cells in stacked if cells]
    if not known:
        return None
    column = known[0].type
    for cells in known[1:]:
        column = merged(column, cells.type)
    if len(known) < len(stacked):
        column = merged(column, _computed(column))
    return Cells(column, frozenset(origin for cells in known for origin in cells.origins))


def _computed(beside: ColumnType) -> ColumnType:
    if beside.kind == "date":
        return ColumnType("date", ("iso",), timed=beside.timed)
    if beside.kind == "text":
        return beside
    return ColumnType("number", (".",), units=("",), digits=29, decimals=9)
