"""Opens or searches for an item's source, and gives what one reading of it shows."""

from dataclasses import dataclass, field, replace

from headway.assembly import Item, Reading, TablePlan
from headway.checkpoints.journal_events import ItemRead
from headway.evidence import Passage, text_size
from headway.reading.document import Document
from headway.reading.file_listing import path_of
from headway.reading.render import line
from headway.reading.unreadable import Unreadable
from headway.research import budget
from headway.research.available_tools import find_document
from headway.research.for_each import passages as choose
from headway.research.node_context import NodeContext
from headway.text.language import language_of
from headway.tools.tool import Context, Outcome

FIELD_SHARE = 0.25  # of a prompt's passages: the most that one field gets at first
SEARCH_SHARE = 0.3  # of a prompt's passages, for those that the search itself chose


@dataclass(frozen=True)
class Shown:
    passages: list[Passage] = field(default_factory=list)
    before: int = 0  # how many of the first passages only lead up to the part that is read
    after: int = 0  # how many of the last ones only follow it
    parts: int = 1
    is_all: bool = False  # whether the item's readings, once made, leave nothing of it unseen
    shares: dict[str, float] = field(default_factory=dict)  # of each source, newly shown
    pages: list[int] = field(default_factory=list)  # the first and last of a part


def search_tool_for(plan: TablePlan, ctx: NodeContext) -> str:
    """The tool that finds the source of an item without an address, or "" if there is none."""
    if plan["kind"] != "rows":
        return plan["kind"]
    corpus = ctx.resources.corpus
    has_texts = corpus and len(corpus.urls) > len({table.url for table in corpus.tables})
    return "search" if "search" in ctx.resources.tools else "search_docs" if has_texts else ""


def needs_tool_call(plan: TablePlan, reading: Reading) -> bool:
    """Whether the reading fetches a page or makes a search. Later ones use what that stored."""
    if url := plan["items"][reading["item"]]["url"]:
        return not reading["earlier"] and not url.startswith("file:")
    return reading["kind"] == "again" if plan["kind"] == "rows" else not reading["earlier"]


class ItemSource:
    """One reading's access to its item. `outcome` says how opening it went."""

    def __init__(
        self, plan: TablePlan, reading: Reading, earlier: list[ItemRead], goal: str, ctx: NodeContext
    ) -> None:
        self._plan, self._reading, self._earlier, self._goal, self._ctx = plan, reading, earlier, goal, ctx
        self._item: Item = plan["items"][reading["item"]]
        self.tool_calls = 0
        try:
            self.outcome = self._open()
            self._documents = [choose.narrowed(each, plan["within"]) for each in self.outcome.documents]
        except Unreadable as error:
            self.outcome = Outcome(error.kind, str(error))

    def shown(self) -> Shown:
        kind, chars = self._reading["kind"], self._plan["chars"]
        if self._item["url"] and (kind == "part" or self._plan["kind"] == "parts"):
            return self._part(self._documents[0])
        cited = choose.distinct(passage for each in self._earlier for passage in self._cited(each))
        if kind == "merge":
            return Shown(cited)
        seen = {digest for each in self._earlier for digest in each.seen}
        start = [*self._own_row(), *cited] if kind == "retry" else self._start()
        if self._item["url"] and self._documents[0].length <= chars:
            document = self._documents[0]
            whole = [*document.read_on(0, 2 * chars)[0], *choose.properties(document)]
            shown = choose.distinct([*self._own_row(), *whole])
            return Shown(shown, is_all=_holds_all(document), shares=self._shares(shown, seen))
        # What a second search misses is "not stated", so it gives each field more room.
        per_field = int(chars * (FIELD_SHARE if kind == "best" else 2 * FIELD_SHARE))
        room = min(max(chars - text_size(start), chars // 2), per_field * len(self._reading["fields"]))
        best = choose.best_for_each(
            self._documents, self._queries(), room, {*seen, *map(choose.digest, start)}
        )
        shown = choose.in_page_order([*start, *best])
        if kind == "again" and seen >= set(map(choose.digest, shown)):
            return Shown()
        # A row that cannot be searched for is all that there is to read of its item.
        is_all = not (self._item["url"] or search_tool_for(self._plan, self._ctx))
        return Shown(shown, is_all=is_all, shares=self._shares(shown, seen))

    def versions(self, *, lacks_values: bool) -> list[str]:
        """The local files that were read, as "URL VERSION". What a search did not find rests on them all."""
        urls = [self._item["url"], *(each.url for each in self.outcome.documents)]
        tool = search_tool_for(self._plan, self._ctx) if self.tool_calls and not self._item["url"] else ""
        if lacks_values and tool == "search_docs" and (corpus := self._ctx.resources.corpus):
            urls += [root.as_uri() for root in corpus.roots]
        local = (url for url in dict.fromkeys(urls) if url.startswith("file:"))
        return [f"{url} {self._ctx.handle.version_read([path_of(url)])}" for url in local]

    def _open(self) -> Outcome:
        ctx, url = self._ctx, self._item["url"]
        corpus = ctx.resources.corpus
        if needs_tool_call(self._plan, self._reading):
            return self._fetch(url) if url else self._search()
        urls = [url] if url.startswith("file:") else [each for e in self._earlier for each in e.sizes]
        documents = [
            corpus.open(each) if corpus and each.startswith("file:") else find_document(ctx, each)
            for each in dict.fromkeys(urls)
        ]
        if url and not any(documents):
            raise Unreadable(f"{self._item['label']} is no longer among the sources.", "not_found")
        return Outcome("ok", documents=[each for each in documents if each])

    def _fetch(self, url: str) -> Outcome:
        outcome = self._call("read", {"url": url, "start": 0})
        if outcome.kind == "ok" and not outcome.documents:  # The user's own `read` gives only passages.
            return replace(outcome, documents=[Document(self._item["label"], url, [*outcome.passages])])
        return outcome

    def _search(self) -> Outcome:
        if self._plan["kind"] == "rows":  # The model has seen the row, and knows which cells name the item.
            query = " ".join(dict.fromkeys(" ".join(self._suggested().values()).split()))
        else:
            names = (self._plan["fields"][n]["name"].replace("_", " ") for n in self._reading["fields"])
            query = f"{self._item['label']} {' '.join(names)}"
        tool = search_tool_for(self._plan, self._ctx)
        outcome = self._call(tool, {"query": query}) if tool and query else Outcome("empty")
        return replace(outcome, kind="ok") if outcome.kind == "empty" else outcome

    def _call(self, name: str, args: dict[str, object]) -> Outcome:
        ctx = self._ctx
        if name not in ctx.resources.tools:
            return Outcome("blocked", f"This run has no {name} tool.")
        context = Context(
            goal=self._goal,
            purpose=" ".join(query for queries in self._queries() for query in queries),
            language=language_of(self._goal),
            budget=int(self._plan["chars"] * SEARCH_SHARE),
            focused=True,
            document=lambda url: find_document(ctx, url),
            was_seen=lambda url: not self._item.get("composed"),
            notify=ctx.notify,
        )
        self.tool_calls += 1
        seconds, left = ctx.settings.tool_timeout, max(0.0, budget.research_seconds(ctx))
        return ctx.handle.wait(
            ctx.handle.cool_downs.call(ctx.resources.tools[name], args, context, seconds, left)
        )

    def _start(self) -> list[Passage]:
        """The passages that are shown whatever the fields are."""
        if not self._item["url"]:
            return [*self._own_row(), *self.outcome.passages]
        opening = choose.opening(self._documents[0], self._plan["chars"])
        return [*self._own_row(), *(opening if self._reading["kind"] == "best" else [])]

    def _own_row(self) -> list[Passage]:
        if self._plan["kind"] != "rows":
            return []
        title, url = self._plan["origin"]
        return [Passage(f"{line(self._plan['columns'])}\n{line(self._item['cells'])}", title, url, "table")]

    def _cited(self, event: ItemRead) -> list[Passage]:
        wanted = (value for row in event.rows for value in row if value["field"] in self._reading["fields"])
        return [event.passages[at] for value in wanted for at in value["at"]]

    def _suggested(self) -> dict[int, str]:
        values = (value for each in self._earlier for row in each.rows for value in row)
        return {
            v["field"]: v["words"] for v in values if v["words"] and v["field"] in self._reading["fields"]
        }

    def _queries(self) -> list[list[str]]:
        """For each field, its search words and its meaning. Words that a reading suggested come first."""
        suggested, subject = self._suggested(), "" if self._item["url"] else self._item["label"]
        queries = []
        for n in self._reading["fields"]:
            wanted = self._plan["fields"][n]
            meaning = f"{wanted['name'].replace('_', ' ')} {wanted['meaning']}"
            texts = [*filter(None, [suggested.get(n), wanted["words"], meaning])][:2]
            queries.append([f"{subject} {text}".strip() for text in texts])
        return queries

    def _part(self, document: Document) -> Shown:
        """A part between the passages next to it, so that an entry which crosses its edge is seen whole."""
        parts, at = choose.parts_of(document, self._plan["chars"]), self._reading["part"]
        if at >= len(parts):  # The file has become shorter.
            return Shown(parts=len(parts))
        before = parts[at - 1][-1:] if at else choose.properties(document)
        after = parts[at + 1][:1] if at + 1 < len(parts) else []
        before, after = ([each for each in side if not each.table] for side in (before, after))
        shares = self._shares(parts[at], set())
        passages = [*self._own_row(), *before, *parts[at], *after]
        pages = [each.page for each in parts[at] if each.page]
        leading = len(passages) - len(parts[at]) - len(after)
        return Shown(
            passages, leading, len(after), len(parts), _holds_all(document), shares, pages[:1] + pages[-1:]
        )

    def _shares(self, passages: list[Passage], seen: set[int]) -> dict[str, float]:
        new = [each for each in passages if choose.digest(each) not in seen]
        return {each.url: choose.share_read(each, new) for each in self.outcome.documents}


def _holds_all(document: Document) -> bool:
    has_gaps = any(caveat["kind"] in ("unread", "cut") for caveat in document.caveats)
    return not has_gaps and all(table.row_count <= len(table.rows) for table in document.tables)
