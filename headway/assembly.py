"""The stored records of `for_each`, which assembles a table from many items. All of them are plain JSON."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from headway.verdicts import Verdict

ItemKind = Literal["documents", "parts", "links", "rows", "search", "search_docs"]

# One model call on one item is a reading.
# best: the best passages for each field. again: other passages, for the fields that are still missing.
# part: one part of a source that is read whole. merge: the passages from which its parts gave other values.
# retry: the cells that failed their check.
ReadingKind = Literal["best", "again", "part", "merge", "retry"]

# name: the cell names its item. unreadable: its source or the model failed. unread: the work ended first.
CellState = Literal["name", "value", "not_stated", "unreadable", "unread"]


class WantedField(TypedDict):
    name: str
    meaning: str
    words: str  # with which to search for it


class Item(TypedDict):
    label: str
    cells: list[str]  # its first cells in the table
    url: str  # of the document or page to read; "" if it has to be searched for
    composed: NotRequired[bool]  # set if the model wrote that address, and neither the user nor a source


class TablePlan(TypedDict):
    name: str  # by which SQL reaches the table
    about: str  # what the items are, such as "18 documents"
    kind: ItemKind
    columns: list[str]  # those of the items' own cells
    items: list[Item]
    fields: list[WantedField]
    whole: bool  # whether all of each source is read
    within: str  # the heading or the pages to which the reading keeps
    origin: list[str]  # for rows, the title and address of their table
    chars: int  # of passages in one prompt


class Reading(TypedDict):
    """A reading that is to be made."""

    item: int
    kind: ReadingKind
    part: int
    fields: list[int]
    earlier: list[str]  # the journal keys of the item's readings on which it builds
    rejected: list[str]  # for a retry, each value that failed and why


class FoundValue(TypedDict):
    field: int
    text: str  # "" if the passages do not state it
    at: list[int]  # the places of its passages among those of its event
    words: str  # with which to search again
    veto: str  # what code objects to


class CellClaim(TypedDict):
    """A cell as the verifier gets it."""

    key: str
    text: str
    cited: list[str]


class Cell(TypedDict):
    state: CellState
    text: str
    claim: str  # the cell as a statement that can be read by itself
    spans: list[str]  # its evidence, each as `Span` writes it
    verdict: Verdict
    reason: str
    sources: NotRequired[list[str]]  # of an empty cell: what was read in vain, as in `ItemRead`


class AssembledTable(TypedDict):
    name: str
    about: str
    columns: list[str]
    rows: list[list[Cell]]
    unreadable: list[str]  # each item or part that could not be read, and why
    unread: list[str]  # the items that have yet to be read, or read to the end
    stopped: str  # why those were not
    skimmed: int  # the "not stated" cells of items of which only the best passages were read
    coverage: dict[str, float]  # the share of each source that was read, by its address
