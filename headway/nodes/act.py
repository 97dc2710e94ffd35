"""act: make one tool call. Each call is a branch of its own, so that finished ones survive a crash."""

import json
from dataclasses import asdict, replace
from typing import cast

from headway.caveats import distinct
from headway.checkpoints.journal_events import FileDraft, Resumed, ToolCalled
from headway.guard import fingerprint
from headway.models.tokens import CHARS_PER_TOKEN
from headway.reading import Document
from headway.research import budget
from headway.research.available_tools import all_tools, find_document
from headway.research.coverage import source_size
from headway.research.for_each.listing import ItemsListed
from headway.research.node_context import NodeContext
from headway.research.seen_addresses import was_seen
from headway.state import Task, ToolJob, no_usage
from headway.text.language import language_of
from headway.tools import circuit_breaker
from headway.tools.tool import Context, Outcome, Tool

EXCERPT_CHARS = 3000  # the size of a result that a person reads, in a run with no model
SMALLEST_SHARE = 2000
LONG_ANSWER_WORDS = 200
FRAME_TOKENS = 2500  # about what a prompt and its reply's schema take without evidence


def act(job: ToolJob, ctx: NodeContext) -> ToolCalled:
    task, tools = job["task"], all_tools(ctx)
    tool = tools.get(task["tool"])
    if tool is None:
        outcome = Outcome("bad_arguments", f"There is no such tool. The tools are {', '.join(tools)}.")
        return _event(job, ctx, outcome)
    if job["refusal"]:
        return replace(_event(job, ctx, Outcome("blocked", f"Not run. {job['refusal']}")), refused=True)
    if tool.read_only and (earlier := _same_call(task, ctx)):
        outcome = Outcome(earlier.kind, "The same call was made before; this is its result again.")
        return replace(_event(job, ctx, outcome), repeats=earlier.key)
    has_effects = tool.name in ctx.resources.custom_tools and not tool.read_only
    if has_effects and ctx.run_store.get("started", job["key"]):
        outcome = Outcome("broken", "It was cut off midway, and may or may not have had its effect.")
        return replace(_event(job, ctx, outcome, called=True), cut_off=True)
    if budget.research_seconds(ctx) <= 0:
        outcome = Outcome("timed_out", "Not run: the time budget is spent.")
        return replace(_event(job, ctx, outcome), refused=True)
    if job["share"] > budget.tool_calls_left(ctx):  # The round was edited, or the budget was lowered.
        outcome = Outcome("blocked", "Not run: the round has more calls than --max-tool-calls leaves.")
        return replace(_event(job, ctx, outcome), refused=True)
    if has_effects:
        ctx.run_store.put("started", job["key"], {"tool": tool.name})
    return _event(job, ctx, _run(tool, job, ctx), called=True)


def _same_call(task: Task, ctx: NodeContext) -> ToolCalled | None:
    """Find an earlier call whose result still answers this task."""
    wanted = fingerprint(task["tool"], task["args"] or {})
    # A call that found nothing before the run was reopened may find something now.
    recent = {call.key for call in ctx.journal.since_last(Resumed).all(ToolCalled)}
    outdated = ctx.journal.outdated_calls
    for call in ctx.journal.all(ToolCalled):
        is_valid = call.kind == "ok" or (call.kind == "empty" and call.key in recent)
        is_valid = is_valid and call.key not in outdated
        if is_valid and call.tool == task["tool"] and fingerprint(call.tool, call.args) == wanted:
            return call
    return None


def _run(tool: Tool, job: ToolJob, ctx: NodeContext) -> Outcome:
    task, settings = job["task"], ctx.settings
    chars, for_section = settings.evidence_chars, bool(ctx.journal.unwritten_sections)
    share = chars // max(job["share"], 2)
    if ctx.model:  # What a tool returns should all fit in the next prompt.
        share = min(share, (ctx.model.prompt_tokens - FRAME_TOKENS) * CHARS_PER_TOKEN // job["share"])
    share = max(share, min(SMALLEST_SHARE, chars))
    context = Context(
        # Only an address that the user gave is read in spite of robots.txt, and never one of the model's.
        goal=ctx.assignment.goal if ctx.assignment else job["goal"],
        purpose=task["purpose"],
        language=language_of(job["goal"]),
        budget=share if ctx.model else min(EXCERPT_CHARS, chars),
        has_model=ctx.model is not None,
        focused=job["words"] < LONG_ANSWER_WORDS and not for_section,
        document=lambda url: find_document(ctx, url),
        was_seen=lambda url: was_seen(ctx, job["goal"], url),
        notify=ctx.notify,
    )
    circuit_breaker.restore(settings, job["health"])
    ctx.announce(_describe(task), task)
    left = max(0.0, budget.research_seconds(ctx))
    seconds = left if tool.keeps_time else settings.tool_timeout
    return ctx.handle.wait(ctx.handle.cool_downs.call(tool, task["args"] or {}, context, seconds, left))


def _describe(task: Task) -> str:
    args = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in (task["args"] or {}).items())
    return f"{task['id']} {task['tool']}({args if len(args) <= 200 else args[:200] + '…'})"


def _event(job: ToolJob, ctx: NodeContext, outcome: Outcome, *, called: bool = False) -> ToolCalled:
    task, write = job["task"], outcome.write
    detail = f". {outcome.detail}" if outcome.detail else ""
    text = f"{_describe(task)}: {outcome.kind.replace('_', ' ')}{detail}"
    step = ctx.step("act", text[:1500], no_usage() | {"tool_calls": int(called)})
    step["kind"] = outcome.kind
    if failures := [attempt for attempt in outcome.attempts if attempt.kind not in ("ok", "empty")]:
        step["failures"] = [attempt.detail or f"{attempt.provider}: {attempt.kind}" for attempt in failures]
    return ToolCalled(
        step=step,
        task=task["id"],
        tool=task["tool"],
        args=task["args"] or {},
        kind=outcome.kind,
        failed=[[attempt.provider, attempt.kind] for attempt in failures],
        host=outcome.host,
        tool_down=outcome.tool_down,
        note=outcome.note,
        write=cast(FileDraft, asdict(write)) if write else None,
        plan=outcome.plan if isinstance(outcome, ItemsListed) else None,
        passages=outcome.passages,
        documents=_save_pages(outcome, ctx),
        tables=_table_urls(outcome),
        sizes={page.url: source_size(page) for page in outcome.documents},
        caveats=distinct([*outcome.caveats, *(each for page in outcome.documents for each in page.caveats)]),
    )


def _table_urls(outcome: Outcome) -> dict[str, str]:
    """Map each table that was shown to its document's URL. A custom tool's passages have the tool's URL."""
    held_in = {table.name: page.url for page in outcome.documents for table in page.tables}
    return {each.table: held_in.get(each.table, each.url) for each in outcome.passages if each.table}


def _save_pages(outcome: Outcome, ctx: NodeContext) -> list[str]:
    """Store each new page and return its URL. A local file, or a page quoted whole, needs no copy."""
    known = ctx.journal.documents
    is_shared = ctx.assignment or ctx.settings.deep  # A sub-researcher cannot see what another has quoted.

    def needs_copy(page: Document) -> bool:
        held = sum(len(passage.text) + 1 for passage in outcome.passages if passage.url == page.url)
        is_whole = held >= page.length and not page.tables and not page.links
        return not (page.url.startswith("file:") or page.url in known or (is_whole and not is_shared))

    pages = list(filter(needs_copy, outcome.documents))
    for page in pages:
        ctx.run_store.save_document(page.url, page.to_json())
    return [page.url for page in pages]
