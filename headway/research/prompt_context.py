"""Gathers the bounded account of a run that every prompt gives the model."""

import json
from collections.abc import Mapping
from datetime import date
from functools import partial
from typing import Any

from headway.assembly import AssembledTable
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import EarlierTurn, FilesChanged, ToolCalled, UserReplied
from headway.evidence import Evidence
from headway.models.prompt import Prompt, shortened
from headway.reading.data.sql import SQL_HINT
from headway.research.coverage import describe_unseen
from headway.research.evidence_selection import room_for_results, shown_findings, unseen_events
from headway.research.for_each.tables import assembled_tables, prompt_view
from headway.research.node_context import NodeContext
from headway.research.run_caveats import recorded_caveats
from headway.research.task_list import MOST_OPEN
from headway.state import Brief

TASKS_SHOWN = 14
OVERVIEW_CHARS = 2000
CAVEATS_SHOWN = 8
CAVEAT_CHARS = 300
TURNS_SHOWN = 3
OLDER_TURN_CHARS = 2000
EXCHANGES_SHOWN = 5
PARENT_GOAL_CHARS = 1000
SECTION_SHARE = (
    1.75  # of --evidence-chars: the results of a section's look-ups, what it names, and their labels
)


def build_prompt(
    template: str,
    ctx: NodeContext,
    goal: str,
    brief: Brief | None,
    evidence: Evidence,
    *,
    assembled: Mapping[str, AssembledTable] | None = None,
    sections: int = 0,
    **values: Any,
) -> Prompt:
    """Fill a template with the run's situation. `values` add to that, or replace parts of it.

    `assembled` is shown in place of all the run's assembled tables. A prompt from which some `sections` of a
    report are written has room for the evidence of each.
    """
    journal, corpus = ctx.journal, ctx.resources.corpus
    caveats = recorded_caveats(ctx)[::-1]  # The latest are the likeliest to bear on the next step.
    for_report = bool(sections or ("options" in values and values["options"].sections))
    tables = assembled_tables(journal) if assembled is None else assembled
    situation = {
        "today": f"{date.today():%A %Y-%m-%d}",
        "goal": goal,
        "part_of": shortened(ctx.assignment.goal, PARENT_GOAL_CHARS) if ctx.assignment else "",
        "brief": brief and json.dumps(_requirements(brief), ensure_ascii=False),
        "earlier": _earlier_turns(journal, ctx.settings.evidence_chars),
        "exchanges": journal.all(UserReplied)[-EXCHANGES_SHOWN:],
        "documents": corpus.overview(OVERVIEW_CHARS) if corpus else "",
        "assembled": _view_of_tables(tables, ctx, for_report=for_report),
        "has_data": bool(tables or (corpus and corpus.has_data_files)),
        "calls": _task_history(journal),
        "findings": shown_findings(journal),
        "notes": [
            *(change.step["text"] for change in journal.all(FilesChanged)[-3:] if change.step),
            *(call.note for call in unseen_events(journal).all(ToolCalled) if call.note),
        ],
        "caveat_lines": [shortened(caveat["text"], CAVEAT_CHARS) for caveat in caveats[:CAVEATS_SHOWN]],
        "more_caveats": len(caveats[CAVEATS_SHOWN:]),
        "knowledge": ctx.settings.knowledge,
        "sql_hint": SQL_HINT,
        "most_tasks": MOST_OPEN,
        "tools": [],
        "problems": [],
        "draft": "",
    }
    values = situation | values
    # The history comes out of the evidence's budget, so that prompts do not grow as a run goes on.
    history = sum(map(len, [*values["calls"], *values["findings"]]))
    budget = ctx.settings.evidence_chars
    chars = max(budget - history, budget // 2, room_for_results(journal, budget))
    chars = max(chars, int(budget * SECTION_SHARE * sections))
    unseen = partial(describe_unseen, journal)
    ctx.prompt = Prompt(template, ctx.settings.persona, values, evidence, chars, unseen)
    return ctx.prompt


def _view_of_tables(tables: Mapping[str, AssembledTable], ctx: NodeContext, *, for_report: bool) -> str:
    """Assembled tables take at most half of the evidence's budget, and a quarter of a small window.

    A report is planned and written from them, so there they may take all of that budget.
    """
    chars = ctx.settings.evidence_chars // (1 if for_report else 2)
    return prompt_view(tables, min(chars, ctx.model.prompt_tokens if ctx.model else 0))


def _earlier_turns(journal: Journal, chars: int) -> list[EarlierTurn]:
    """The latest turn is the one that a follow-up refers to, so it may be as long as the evidence."""
    turns = journal.earlier_turns[-TURNS_SHOWN:]
    limits = [OLDER_TURN_CHARS] * (len(turns) - 1) + [max(chars, OLDER_TURN_CHARS)]
    return [
        EarlierTurn(goal=shortened(turn["goal"], limit), answer=shortened(turn["answer"], limit))
        for turn, limit in zip(turns, limits, strict=False)
    ]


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
        lines.append(shortened(shown.summary, 700) + times + found)
    older = len(by_task) - len(lines)
    return [f"({older} earlier tasks)", *lines] if older else lines
