"""Gathers the bounded account of a run that every prompt gives the model."""

import json
from datetime import date
from typing import Any

from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import FilesChanged, ToolCalled, UserReplied
from headway.evidence import Evidence
from headway.models.prompt import Prompt
from headway.reading.data.sql import SQL_HINT
from headway.research.evidence_selection import FINDINGS_SHOWN, unseen_events
from headway.research.node_context import NodeContext
from headway.state import Brief

TASKS_SHOWN = 14
OVERVIEW_CHARS = 2000


def build_prompt(
    template: str, ctx: NodeContext, goal: str, brief: Brief | None, evidence: Evidence, **values: Any
) -> Prompt:
    """Fill a template with the run's situation. `values` add to that, or replace parts of it."""
    journal, corpus = ctx.journal, ctx.resources.corpus
    situation = {
        "today": f"{date.today():%A %Y-%m-%d}",
        "goal": goal,
        "brief": brief and json.dumps(_requirements(brief), ensure_ascii=False),
        "earlier": [turn | {"answer": turn["answer"][:2000]} for turn in journal.earlier_turns[-3:]],
        "exchanges": journal.all(UserReplied)[-5:],
        "documents": corpus.overview(OVERVIEW_CHARS) if corpus else "",
        "has_data": bool(corpus and corpus.has_data_files),
        "calls": _task_history(journal),
        "findings": [finding[:400] for finding in journal.findings[-FINDINGS_SHOWN:]],
        "notes": [
            *(change.step["text"] for change in journal.all(FilesChanged)[-3:] if change.step),
            *(call.note for call in unseen_events(journal).all(ToolCalled) if call.note),
        ],
        "knowledge": ctx.settings.knowledge,
        "sql_hint": SQL_HINT,
        "tools": [],
        "problems": [],
        "draft": "",
    }
    values = situation | values
    # The history comes out of the evidence's budget, so that prompts do not grow as a run goes on.
    history = sum(map(len, [*values["calls"], *values["findings"]]))
    chars = max(ctx.settings.evidence_chars - history, ctx.settings.evidence_chars // 2)
    ctx.prompt = Prompt(template, ctx.settings.persona, values, evidence, chars)
    return ctx.prompt


def _requirements(brief: Brief) -> dict[str, object]:
    return {name: value for name, value in brief.items() if value and name != "needs_sources"}


def _task_history(journal: Journal) -> list[str]:
    """Return a line for each of the latest tasks, however many times it called its tool."""
    by_task: dict[str, list[ToolCalled]] = {}
    for call in journal.all(ToolCalled):
        by_task.setdefault(call.task, []).append(call)
    lines = []
    for calls in list(by_task.values())[-TASKS_SHOWN:]:
        ids = list(dict.fromkeys(id for call in calls for id in journal.evidence_ids(call)))
        shown = next((call for call in calls if call.kind != "ok"), calls[-1])
        found = f" → {ids[0]}…{ids[-1]}" if len(ids) > 3 else f" → {', '.join(ids)}" if ids else ""
        times = f" ({len(calls)} calls)" if len(calls) > 1 else ""
        lines.append(shown.summary[:700] + times + found)
    older = len(by_task) - len(lines)
    return [f"({older} earlier tasks)", *lines] if older else lines
