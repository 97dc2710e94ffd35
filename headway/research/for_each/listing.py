"""The `for_each` tool. Its call only lists the items; the nodes that follow read them."""

import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, cast

from pydantic import Field

from headway.assembly import Item, ItemKind, TablePlan, WantedField
from headway.background import in_thread
from headway.models.replies import Many
from headway.models.tokens import CHARS_PER_TOKEN
from headway.reading.corpus import Corpus
from headway.reading.data.identifiers import unique
from headway.reading.data.sql import QueryError, query
from headway.reading.document import Document
from headway.reading.table import Table
from headway.reading.unreadable import Unreadable
from headway.research.for_each.passages import narrowed
from headway.research.for_each.tables import URL
from headway.research.node_context import NodeContext
from headway.text.sanitize import one_line
from headway.text.urls import url_pattern
from headway.tools.arguments import Arguments
from headway.tools.builtin.sql_query import FindTable
from headway.tools.tool import Context, Outcome, Tool

NAME = "for_each"
MOST_ITEMS = 10_000
MOST_FIELDS = 20
LONGEST_LABEL = 200
PROMPT_CHARS = 12_000
FRAME_TOKENS = 1000  # about what an item's prompt and its reply's schema take without passages
SCHEMA = {
    "type": "object",
    "properties": {
        "items": {"type": "string"},
        "fields": {"type": "array", "items": {"type": "string"}},
        "whole": {"type": "boolean"},
    },
    "required": ["items", "fields"],
}
# For each kind of items: its form in the tool's description, and its explanation in an error.
FORMS: dict[ItemKind, tuple[str, str]] = {
    "documents": ("documents [NAMES]", '"documents" for all of them, or "documents a.pdf; 2022" for some'),
    "parts": (
        "parts DOC [> SECTION]",
        '"parts a.pdf", "parts a.pdf > Heading" or "parts a.pdf > 8-19" to read all of that text and get a '
        "row for each entry in it",
    ),
    "links": ("links URL", '"links URL", or "links URL > x; y" for those with x or y in text or address'),
    "search": ("search A; B", '"search A; B; C" to search the web for each entry'),
    "search_docs": ("search_docs A; B", '"search_docs A; B; C" to search the documents for each entry'),
    "rows": ("SELECT …", '"SELECT ..." for each row, or for the address or document that the row names'),
}


class ForEachArguments(Arguments):
    items: str = Field(min_length=1)
    fields: Many[str] = Field(min_length=1, max_length=MOST_FIELDS)
    whole: bool = False


@dataclass(frozen=True)
class ItemsListed(Outcome):
    plan: TablePlan | None = None


@dataclass(frozen=True)
class _Items:
    about: str
    columns: list[str]
    items: list[Item]
    within: str = ""
    origin: list[str] = field(default_factory=list)
    outcome: Outcome = field(default_factory=lambda: Outcome("ok"))  # of the reading that listed them


class _Failed(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def usable_kinds(ctx: NodeContext, *, has_tables: bool) -> list[ItemKind]:
    corpus, tools = ctx.resources.corpus, ctx.resources.tools
    has_web = ctx.settings.uses_web and "read" in tools
    usable = {
        "documents": corpus,
        "parts": corpus or has_web,
        "links": has_web,
        "search": "search" in tools,
        "search_docs": corpus,
        "rows": has_tables,
    }
    return [kind for kind in FORMS if usable[kind]] if ctx.model else []


def for_each_tool(ctx: NodeContext, kinds: list[ItemKind], find_table: FindTable) -> Tool:
    async def run(args: dict[str, Any], context: Context) -> Outcome:
        given = ForEachArguments.model_validate(args)
        kind, rest = _kind(given.items, kinds)
        if kind is None:
            return Outcome("bad_arguments", f"items must be {'; or '.join(FORMS[k][1] for k in kinds)}.")
        try:
            listed = await _list(kind, rest, ctx, context, find_table)
        except _Failed as failed:
            return failed.outcome
        except Unreadable as error:
            return Outcome(error.kind, str(error))
        except QueryError as error:
            return Outcome("bad_arguments", str(error))
        return _planned(kind, listed, given, ctx)

    # A search of the documents for each entry is seldom wanted beside the other forms, and errors name it.
    shown = " | ".join(FORMS[kind][0] for kind in kinds if kind != "search_docs" or "search" not in kinds)
    description = f'A cited table of many items, or of all entries in a text. items: {shown}. Field: "name: meaning | search words".'  # noqa: E501
    return Tool(NAME, description, SCHEMA, run, keeps_time=True)


def _kind(items: str, kinds: list[ItemKind]) -> tuple[ItemKind | None, str]:
    word, rest = [*re.split(r"[\s:]+", items, maxsplit=1), ""][:2]
    if word.lower() in ("select", "with", "from"):
        word, rest = "rows", items
    if word.lower() == "list":
        word = "search" if "search" in kinds else "search_docs"
    return (cast(ItemKind, word.lower()) if word.lower() in kinds else None), rest


def _entries(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (each.strip() for each in re.split(r"[;\n]", text)))))


async def _list(
    kind: ItemKind, rest: str, ctx: NodeContext, context: Context, find_table: FindTable
) -> _Items:
    corpus = ctx.resources.corpus
    if kind == "rows":
        return await in_thread(_rows, rest, ctx, context, find_table)
    if kind in ("search", "search_docs"):
        items = [Item(label=entry, cells=[entry], url="") for entry in _entries(rest)]
        return _Items(f"entries, each searched for with {kind}", ["item"], items)
    source, _, within = (each.strip() for each in rest.partition(">"))
    if kind == "links":
        return await _links(source, _entries(within), ctx, context)
    if corpus and not url_pattern().match(source):
        items = await in_thread(_documents, corpus, _entries(source))
        if within and len(items) == 1:  # A wrong heading is worth an error before any model call.
            await in_thread(lambda: narrowed(corpus.open(items[0]["url"]), within))
    else:
        items = [Item(label=url, cells=[url], url=url) for url in _entries(source)]
        items = await in_thread(_mark_composed, items, [], ctx, context)
    about = ("document" if len(items) == 1 else "documents") + (f" (only {within!r})" if within else "")
    return _Items(about, ["document"], items, within)


def _documents(corpus: Corpus, names: list[str]) -> list[Item]:
    listings = {each.url: each for name in names or [""] for each in corpus.listings(name)}
    ordered = sorted(listings.values(), key=lambda each: each.name) if not names else listings.values()
    return [Item(label=each.name, cells=[each.name], url=each.url) for each in ordered]


async def _links(url: str, wanted: list[str], ctx: NodeContext, context: Context) -> _Items:
    """Take the links of the main content or, given words, any link that has one of them."""
    read = ctx.resources.tools["read"]
    seconds = ctx.settings.tool_timeout
    outcome = await ctx.handle.cool_downs.call(read, {"url": url, "start": 0}, context, seconds, seconds)
    if not outcome.documents:
        raise _Failed(outcome if outcome.kind != "ok" else Outcome("empty", f"{url} has no links."))
    page: Document = outcome.documents[0]
    links = [link for link in page.links if link.is_main] or page.links
    if wanted:
        words = [each.casefold() for each in wanted]
        links = [k for k in page.links if any(word in f"{k.text} {k.url}".casefold() for word in words)]
    items = [Item(label=link.text or link.url, cells=[link.text, link.url], url=link.url) for link in links]
    which = f"that match {'; '.join(wanted)!r}" if wanted else "outside its navigation"
    return _Items(f"links of {page.url} {which}", ["link", "url"], items, outcome=outcome)


def _rows(sql: str, ctx: NodeContext, context: Context, find_table: FindTable) -> _Items:
    selection = query(sql, find_table, seconds=ctx.settings.tool_timeout, most_rows=MOST_ITEMS + 1)
    source_of = _source_finder(ctx)
    items = [
        Item(
            label=one_line(", ".join(filter(None, row)))[:LONGEST_LABEL],
            cells=row,
            url=next(filter(None, map(source_of, row)), ""),
        )
        for row in selection.rows
    ]
    if not selection.tables:
        raise QueryError("The rows must come from a table. Give entries of your own as a list to search for.")
    items = _mark_composed(items, selection.tables, ctx, context)
    origin = [selection.tables[0].title, selection.tables[0].url]
    outcome = Outcome("ok", caveats=selection.caveats)
    return _Items(f"rows of {sql}", selection.columns, items, origin=origin, outcome=outcome)


def _mark_composed(items: list[Item], tables: list[Table], ctx: NodeContext, context: Context) -> list[Item]:
    """Mark the addresses that could carry text from the user's documents, so that `read` can refuse them."""
    urls = {item["url"] for item in items if url_pattern().match(item["url"])}
    if not (urls and ctx.resources.corpus):
        return items
    from headway.reading.data.files import all_rows  # This is slow to import.

    # An assembled table's cells may be the model's own.
    urls.difference_update(cell for t in tables if t.url != URL for row in all_rows(t) for cell in row)
    composed = {url for url in urls if not context.was_seen(url)}
    return [item | {"composed": True} if item["url"] in composed else item for item in items]


def _source_finder(ctx: NodeContext) -> Callable[[str], str]:
    """Return a function from a cell to the address of the document or page that it names, or to ""."""
    corpus = ctx.resources.corpus
    names = {each.name: each.url for each in corpus.listings()} if corpus else {}
    return lambda cell: (
        names.get(cell) or (cell if ctx.settings.uses_web and url_pattern().fullmatch(cell) else "")
    )


def _planned(kind: ItemKind, listed: _Items, given: ForEachArguments, ctx: NodeContext) -> Outcome:
    assert ctx.model
    count = len(listed.items)
    if not count:
        return Outcome("empty", f"There are no {listed.about}. Give items as {FORMS[kind][1]}.")
    if count > MOST_ITEMS:
        return Outcome("bad_arguments", f"One table takes at most {MOST_ITEMS:,} items. Choose fewer.")
    fields = list(map(_field, given.fields))
    names = unique([*listed.columns, *(each["name"] for each in fields)])
    checksum = zlib.crc32(json.dumps(given.model_dump()).encode())
    room = (ctx.model.prompt_tokens - FRAME_TOKENS) * CHARS_PER_TOKEN
    plan = TablePlan(
        name=f"{kind}_{checksum & 0xFFFFFF:06x}",
        about=f"{count:,} {listed.about}",
        kind=kind,
        columns=names[: len(listed.columns)],
        items=listed.items,
        fields=[each | {"name": name} for each, name in zip(fields, names[-len(fields) :], strict=True)],
        whole=given.whole or kind == "parts",
        within=listed.within,
        origin=listed.origin,
        chars=max(500, min(PROMPT_CHARS, ctx.settings.evidence_chars, room)),
    )
    detail = f"Table {plan['name']} is made from {plan['about']}."
    return ItemsListed(
        "ok", detail, documents=listed.outcome.documents, caveats=listed.outcome.caveats, plan=plan
    )


def _field(text: str) -> WantedField:
    described, _, words = one_line(text).partition("|")
    name, _, meaning = described.partition(":")
    return WantedField(name=name.strip()[:100], meaning=meaning.strip(), words=words.strip())
