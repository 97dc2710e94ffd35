"""act: make one tool call. Each runs as its own branch, so that finished siblings survive a crash."""

import json
from dataclasses import asdict
from typing import Any

from headway.checkpoints.journal import CallRecord, Entry, to_stored
from headway.guard import fingerprint
from headway.reading import Document
from headway.research import budget
from headway.research.available_tools import find_document, tools_of
from headway.research.node_context import NodeContext
from headway.state import Job, State, Task, no_usage
from headway.text.language import language_of
from headway.tools import circuit_breaker, runner
from headway.tools.tool import Context, Outcome, Tool

EXCERPT_CHARS = 3000  # what a person will read, where no model does
SMALLEST_SHARE = 2000
LONG_ANSWER_WORDS = 200


def act(job: Job, ctx: NodeContext) -> State:
    task, run_store = job["task"], ctx.handle.run_store
    if run_store.entry(job["key"]):  # finished just before a crash
        return {"finished": [job["key"]]}
    tools = tools_of(ctx)
    tool = tools.get(task["tool"])
    if tool is None:
        outcome = Outcome("bad_arguments", f"There is no such tool. The tools are {', '.join(tools)}.")
        return _record(job, ctx, outcome)
    if job["refusal"]:
        return _record(job, ctx, Outcome("blocked", f"Not run. {job['refusal']}"), refused=True)
    if tool.read_only and (earlier := _earlier(task, ctx)):
        outcome = Outcome(earlier["call"]["kind"], "The same call was made before; this is its result again.")
        return _record(job, ctx, outcome, repeats=earlier["key"])
    has_effects = tool.name in ctx.handle.custom_tools and not tool.read_only
    if has_effects and run_store.get("started", job["key"]):
        outcome = Outcome("broken", "It was cut off midway, and may or may not have had its effect.")
        return _record(job, ctx, outcome, cut_off=True, called=True)
    if budget.research_seconds(ctx) <= 0:
        return _record(job, ctx, Outcome("timed_out", "Not run: the time budget is spent."), refused=True)
    if has_effects:
        run_store.put("started", job["key"], {"tool": tool.name})
    return _record(job, ctx, _call(tool, job, ctx), called=True)


def _earlier(task: Task, ctx: NodeContext) -> Entry | None:
    wanted = fingerprint(task["tool"], task["args"] or {})
    # What was empty before the run was taken up again may be there now.
    recent = {entry["key"] for entry in ctx.journal.since_last("resumed")}
    for entry in ctx.journal.having("call"):
        call = entry["call"]
        stands = call["kind"] == "ok" or (call["kind"] == "empty" and entry["key"] in recent)
        answered = call["tool"] == task["tool"] and stands
        if answered and fingerprint(call["tool"], call["args"]) == wanted:
            return entry
    return None


def _call(tool: Tool, job: Job, ctx: NodeContext) -> Outcome:
    task, settings = job["task"], ctx.settings
    chars = settings.evidence_chars
    share = max(min(SMALLEST_SHARE, chars), chars // max(job["share"], 2))
    context = Context(
        goal=job["goal"],
        purpose=task["purpose"],
        language=language_of(job["goal"]),
        budget=share if ctx.handle.model else min(EXCERPT_CHARS, chars),
        focused=job["words"] < LONG_ANSWER_WORDS,
        document=lambda url: find_document(ctx, url),
        notify=ctx.notify,
    )
    circuit_breaker.restore(settings, job["health"])
    ctx.announce(_shown(task), task)
    left = max(0.0, budget.research_seconds(ctx))
    seconds = left if tool.keeps_time else min(settings.tool_timeout, left)
    return ctx.handle.wait(runner.call(tool, task["args"] or {}, context, seconds))


def _shown(task: Task) -> str:
    args = ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in (task["args"] or {}).items())
    return f"{task['id']} {task['tool']}({args if len(args) <= 200 else args[:200] + '…'})"


def _record(job: Job, ctx: NodeContext, outcome: Outcome, *, called: bool = False, **marks: Any) -> State:
    task = job["task"]
    detail = f". {outcome.detail}" if outcome.detail else ""
    text = f"{_shown(task)}: {outcome.kind.replace('_', ' ')}{detail}"
    step = ctx.step("act", text[:1500], no_usage() | {"tool_calls": int(called)})
    step["kind"] = outcome.kind
    if failures := [attempt for attempt in outcome.attempts if attempt.kind not in ("ok", "empty")]:
        step["failures"] = [attempt.detail or f"{attempt.provider}: {attempt.kind}" for attempt in failures]
    extras = _filled(
        host=outcome.host,
        tool_down=outcome.tool_down,
        note=outcome.note,
        write=outcome.write and asdict(outcome.write),
        failed=[[attempt.provider, attempt.kind] for attempt in failures],
        **marks,
    )
    call = CallRecord(task=task["id"], tool=task["tool"], args=task["args"] or {}, kind=outcome.kind)
    return ctx.log_branch(key=job["key"], step=step, call=call | extras, **_keep(outcome, ctx))


def _keep(outcome: Outcome, ctx: NodeContext) -> Any:
    """Store each page once: not the user's own files, nor a short page that its passages already hold."""
    known = ctx.journal.documents

    def is_new(page: Document) -> bool:
        held = sum(len(passage.text) + 1 for passage in outcome.passages if passage.url == page.url)
        return not (
            page.url.startswith("file:") or page.url in known or (held >= page.length and not page.tables)
        )

    pages = list(filter(is_new, outcome.documents))
    for page in pages:
        ctx.handle.run_store.keep_document(page.url, page.to_json())
    return _filled(
        passages=[to_stored(passage) for passage in outcome.passages],
        documents=[page.url for page in pages],
        tables={passage.table: passage.url for passage in outcome.passages if passage.table},
    )


def _filled(**parts: Any) -> Any:
    return {name: part for name, part in parts.items() if part}
