"""Makes one reading: shows the model an item's passages, and keeps its values with the passages cited."""

import re
from dataclasses import replace
from functools import partial

from headway.assembly import FoundValue, Reading, TablePlan
from headway.caveats import distinct
from headway.checkpoints.journal_events import ItemRead
from headway.evidence import EVIDENCE_ID, Evidence
from headway.models.client import UsageLimits
from headway.models.item_reply import ItemReply, ValueReply, item_reply_type
from headway.models.prompt import lay_out, render_whole
from headway.research import budget
from headway.research.coverage import source_size
from headway.research.for_each.passages import digest, without_table_names
from headway.research.for_each.sources import ItemSource, Shown, search_tool_for
from headway.research.node_context import NodeContext
from headway.state import Halt, Usage, no_usage
from headway.text.sanitize import one_line
from headway.tools.web.pages import with_page_details

GOAL_CHARS = 600
# These failures of the model may be due to one item. Any other is an outage.
ITEM_FAILURES = ("cut", "malformed", "refused", "rejected", "overflow")


def read(plan: TablePlan, reading: Reading, goal: str, limits: UsageLimits, ctx: NodeContext) -> ItemRead:
    label = plan["items"][reading["item"]]["label"]
    event = ItemRead(
        item=reading["item"], kind=reading["kind"], part=reading["part"], fields=reading["fields"]
    )
    if limits.seconds <= 0:
        return _logged(replace(event, halt=budget.out_of("max_seconds", ctx)), label, ctx)
    earlier = [each for each in map(ctx.run_store.event, reading["earlier"]) if isinstance(each, ItemRead)]
    source = ItemSource(plan, reading, earlier, goal, ctx)
    event = _read_source(event, source, plan, reading, goal, limits, ctx)
    found = {value["field"] for row in event.rows for value in row if value["text"]}
    return replace(event, sources=source.versions(lacks_values=len(found) < len(event.fields)))


def _read_source(
    event: ItemRead,
    source: ItemSource,
    plan: TablePlan,
    reading: Reading,
    goal: str,
    limits: UsageLimits,
    ctx: NodeContext,
) -> ItemRead:
    assert ctx.model
    label = plan["items"][reading["item"]]["label"]
    outcome, usage = source.outcome, no_usage() | {"tool_calls": source.tool_calls}
    if outcome.kind != "ok":
        problem = outcome.detail or outcome.kind.replace("_", " ")
        return _logged(replace(event, failure=outcome.kind, problem=problem), label, ctx, usage)
    shown = ctx.handle.offload(source.shown)
    pages = [each for each in outcome.documents if source.tool_calls and not each.url.startswith("file:")]
    for page in pages:
        ctx.run_store.save_document(page.url, page.to_json())
    event = replace(
        event,
        parts=shown.parts,
        pages=shown.pages,
        is_all=shown.is_all,
        shares=shown.shares,
        seen=[] if plan["whole"] else list(map(digest, shown.passages)),
        documents=[page.url for page in pages],
        sizes={each.url: source_size(each) for each in outcome.documents},
        caveats=distinct(caveat for each in outcome.documents for caveat in each.caveats),
    )
    if not shown.passages:
        return _logged(event, label, ctx, usage)

    passages = with_page_details(without_table_names(shown.passages), outcome.documents)
    evidence = {f"E{n}": passage for n, passage in enumerate(passages, 1)}
    names = tuple(plan["fields"][n]["name"] for n in reading["fields"])
    prompt = partial(render_whole, "item_system", "item", _values(plan, reading, shown, evidence, goal, ctx))
    reply_type = item_reply_type(names, many=plan["kind"] == "parts")
    limits = replace(limits, seconds=limits.seconds - ctx.elapsed)
    result = ctx.handle.wait(ctx.model.ask(prompt, reply_type, limits, ctx.notify))
    if failure := result.failure:
        halt: Halt | None = None if failure.kind in ITEM_FAILURES else budget.halt_for(failure, ctx)
        event = replace(event, failure="broken", problem=failure.message, halt=halt)
    else:
        assert result.value
        event = _with_values(event, result.value, names, evidence, given=label)
    return _logged(event, label, ctx, result.usage | {"tool_calls": source.tool_calls})


def _values(
    plan: TablePlan, reading: Reading, shown: Shown, evidence: Evidence, goal: str, ctx: NodeContext
) -> dict[str, object]:
    item = plan["items"][reading["item"]]
    return {
        "persona": ctx.settings.persona,
        "goal": goal if len(goal) <= GOAL_CHARS else f"{goal[:GOAL_CHARS]}…",
        "many": plan["kind"] == "parts",
        "searches": reading["kind"] == "best" and not shown.is_all,
        "search_tool": search_tool_for(plan, ctx) if plan["kind"] == "rows" and not item["url"] else "",
        "fields": [plan["fields"][n] for n in reading["fields"]],
        "item": item["label"],
        "part": reading["part"] + 1,
        "parts": shown.parts,
        "first": f"E{shown.before + 1}",
        "last": f"E{len(evidence) - shown.after}",
        "evidence": lay_out(evidence, with_headings=plan["kind"] == "parts"),
        "rejected": reading["rejected"],
    }


def _with_values(
    event: ItemRead, reply: ItemReply, names: tuple[str, ...], evidence: Evidence, given: str
) -> ItemRead:
    """Keep only the passages that a value cites, and note what code objects to in each value."""
    from headway.answers.check import Checker  # This is slow to import.

    by_name = dict(zip(names, event.fields, strict=True))
    cited = {id: evidence[id] for row in reply.rows for v in row.cells for id in _cited(v, evidence)}
    checker, places = Checker(cited, given=given), {id: at for at, id in enumerate(cited)}

    def found(value: ValueReply) -> FoundValue:
        text, ids = _text(value), _cited(value, evidence)
        problems = checker.claim(text, ids).problems if ids else ["it cites no passage"] * bool(text)
        # The ids are this prompt's own, and would mean other passages anywhere else.
        veto = re.sub(r"\bE\d+(?:(?:,| or| and) E\d+)*", "the cited text", "; ".join(problems))
        at, words = [places[id] for id in ids], "" if text else one_line(value.search)[:300]
        return FoundValue(field=by_name[value.field], text=text, at=at, words=words, veto=veto)

    rows = [[found(value) for value in row.cells] for row in reply.rows]
    return replace(event, rows=rows, passages=list(cited.values()))


def _text(value: ValueReply) -> str:
    return one_line(re.sub(r" ?\[E\d+(?:, ?E\d+)*\]", "", value.value))


def _cited(value: ValueReply, evidence: Evidence) -> list[str]:
    ids = EVIDENCE_ID.findall(" ".join([*value.at, *re.findall(r"\[E\d[^\]]*\]", value.value)]))
    return [id for id in dict.fromkeys(ids) if id in evidence] if _text(value) else []


def _logged(event: ItemRead, label: str, ctx: NodeContext, usage: Usage | None = None) -> ItemRead:
    values = sum(bool(value["text"]) for row in event.rows for value in row)
    what = f"{label}, part {event.part + 1} of {event.parts}" if event.parts > 1 else label
    problem = event.problem or (event.halt["reason"] if event.halt else "")
    step = ctx.step("read_item", f"{what}: {problem or f'{values} found.'}"[:500], usage)
    step["kind"] = event.failure or "ok"
    return replace(event, step=step)
