"""What the model is shown of a run: a bounded account, and the evidence that matters most."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from itertools import zip_longest
from typing import Any

from headway.checkpoints.journal import Entry, Journal
from headway.evidence import Evidence
from headway.models.prompt import Prompt
from headway.reading import rank
from headway.reading.data.sql import SQL_HINT
from headway.research.node_context import NodeContext
from headway.state import Brief

CALLS_SHOWN = 14
FINDINGS_SHOWN = 24
OVERVIEW_CHARS = 2000
OLDER_WEIGHED = 500  # passages; before these, only what a finding cites comes back
_ID = re.compile(r"\bE\d+\b")


def prompt(
    template: str, ctx: NodeContext, goal: str, brief: Brief | None, evidence: Evidence, **values: Any
) -> Prompt:
    journal, corpus = ctx.journal, ctx.handle.corpus
    calls = journal.having("call")
    earlier = [past for entry in journal.having("earlier") for past in entry["earlier"]]
    situation = {
        "today": f"{date.today():%A %Y-%m-%d}",
        "goal": goal,
        "brief": brief and json.dumps(_stated(brief), ensure_ascii=False),
        "earlier": [past | {"answer": past["answer"][:2000]} for past in earlier[-3:]],
        "exchanges": [entry["exchange"] for entry in journal.having("exchange")][-5:],
        "documents": corpus.overview(OVERVIEW_CHARS) if corpus else "",
        "has_data": bool(corpus),
        "calls": _account(journal, calls),
        "findings": [finding[:400] for finding in journal.findings[-FINDINGS_SHOWN:]],
        "notes": [e["call"]["note"] for e in _unseen(journal) if e.get("call", {}).get("note")],
        "knowledge": ctx.settings.knowledge,
        "sql_hint": SQL_HINT,
        "sections": 0,
        "tools": [],
        "problems": [],
        "draft": "",
    }
    values = situation | values
    # A long run's own account comes out of the budget, so that its prompts are no larger than a short one's.
    account = sum(map(len, [*values["calls"], *values["findings"]]))
    chars = max(ctx.settings.evidence_chars - account, ctx.settings.evidence_chars // 2)
    return Prompt(template, ctx.settings.persona, values, evidence, chars)


def _stated(brief: Brief) -> dict[str, object]:
    return {name: value for name, value in brief.items() if value and name != "needs_sources"}


def _account(journal: Journal, calls: list[Entry]) -> list[str]:
    """A line per task, however many times it called its tool."""
    by_task: dict[str, list[Entry]] = {}
    for entry in calls:
        by_task.setdefault(entry["call"]["task"], []).append(entry)
    lines = []
    for entries in list(by_task.values())[-CALLS_SHOWN:]:
        ids = list(dict.fromkeys(id for entry in entries for id in journal.brought_by(entry)))
        shown = next((entry for entry in entries if entry["call"]["kind"] != "ok"), entries[-1])
        found = f" → {ids[0]}…{ids[-1]}" if len(ids) > 3 else f" → {', '.join(ids)}" if ids else ""
        times = f" ({len(entries)} calls)" if len(entries) > 1 else ""
        lines.append(shown["step"]["text"][:700] + times + found)
    older = len(by_task) - len(lines)
    return [f"({older} earlier tasks)", *lines] if older else lines


def _unseen(journal: Journal) -> list[Entry]:
    """What came after the model last asked for tasks, or answered."""
    asked = [
        n for n, entry in enumerate(journal.entries) if {"tasks", "answer"} & entry.get("reply", {}).keys()
    ]
    return journal.entries[asked[-1] + 1 :] if asked else journal.entries


def _ranked(evidence: Evidence, ids: Iterable[str], about: str, *, relevant_only: bool = False) -> list[str]:
    ids = list(dict.fromkeys(ids))
    scores = rank([f"{evidence[id].title} {evidence[id].section} {evidence[id].text}" for id in ids], about)
    order = sorted(zip(ids, scores, strict=True), key=lambda pair: -pair[1])
    return [id for id, score in order if score > 0 or not relevant_only]


def _within(evidence: Evidence, ids: list[str], chars: float) -> list[str]:
    taken = []
    for id in ids:
        if len(evidence[id].text) <= chars:
            taken.append(id)
            chars -= len(evidence[id].text)
    return taken


def chosen_evidence(ctx: NodeContext, about: str, *, citing: str = "", everything: bool = False) -> Evidence:
    """Most wanted first: what findings cite, each new result's best in turn, then the best of the rest."""
    journal, budget = ctx.journal, ctx.settings.evidence_chars
    evidence = journal.evidence
    cited = _cited(evidence, " ".join([citing, *reversed(journal.findings[-FINDINGS_SHOWN:])]))
    each = [
        _ranked(evidence, journal.brought_by(entry), f"{about} {entry.get('call', {}).get('args', '')}")
        for entry in _unseen(journal)
        if "step" in entry or "earlier" in entry  # not what the model's own answer had computed
    ]
    new = [id for ids in zip_longest(*each) for id in ids if id]
    placed = {*cited, *new}
    rest = [id for id in reversed([*evidence]) if id not in placed][:OLDER_WEIGHED]
    # Computed and tool results are small and were asked for by name, so words need not match.
    asked = [id for id in rest if evidence[id].form in ("result", "computation")]
    older = list(
        dict.fromkeys(asked + _ranked(evidence, rest, about, relevant_only=not everything and bool(new)))
    )
    room = budget if everything else budget / 6 if journal.problems else budget / 3 if new else budget / 2
    ids = [*_within(evidence, cited, budget / 2), *new, *cited, *_within(evidence, older, room)]
    return _distinct(evidence, ids)


def _distinct(evidence: Evidence, ids: list[str]) -> Evidence:
    """A paragraph that two pages share is shown once. A tool's equal results are separate events."""
    first: dict[str, str] = {}
    shown = {}
    for id in ids:
        passage = evidence[id]
        same = first.setdefault(passage.text if passage.form == "passage" else id, id)
        shown[id] = passage if same == id else replace(passage, text=f"(The same text as {same}.)")
    return shown


def best_for(
    ctx: NodeContext, about: str, chars: float, *, citing: str = "", unmatched: Iterable[str]
) -> Evidence:
    """What `citing` cites, then the passages that best fit `about`, then those of `unmatched` that do not."""
    evidence = ctx.journal.evidence
    matching = _ranked(evidence, evidence, about, relevant_only=True)
    ids = list(dict.fromkeys([*_cited(evidence, citing), *matching, *unmatched]))
    return {id: evidence[id] for id in _within(evidence, ids, chars) or ids[:1]}


def _cited(evidence: Evidence, text: str) -> list[str]:
    return [id for id in dict.fromkeys(_ID.findall(text)) if id in evidence]
