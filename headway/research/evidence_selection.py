"""Chooses which of a run's passages a prompt shows, and in which order of priority."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest

from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import Computed, Decided, EvidenceEvent, ToolCalled
from headway.evidence import Evidence
from headway.reading import rank

FINDINGS_SHOWN = 24
OLDER_RANKED = 500  # Passages older than this many come back only if a finding cites them.
_ID = re.compile(r"\bE\d+\b")


def unseen_events(journal: Journal) -> Journal:
    """Return what has happened since the model last asked for tasks or gave an answer."""
    by_model = [each for each in journal.all(Decided) if each.step and each.step["usage"]["model_calls"]]
    return journal.after(next((each for each in reversed(by_model) if not each.question), None))


def evidence_for_planning(
    journal: Journal, about: str, budget: int, *, citing: str = "", everything: bool = False
) -> Evidence:
    """Return what findings cite, then each new result's best passages in turn, then the best of the rest.

    `everything` gives older passages the whole budget, for a prompt from which the answer must be written.
    """
    evidence = journal.evidence
    cited = _cited(evidence, " ".join([citing, *reversed(journal.findings[-FINDINGS_SHOWN:])]))
    results = [
        _ranked(evidence, journal.evidence_ids(event), f"{about} {_arguments(event)}")
        for event in unseen_events(journal).all(EvidenceEvent)
        if not isinstance(event, Computed)
    ]
    new = [id for ids in zip_longest(*results) for id in ids if id]
    placed = {*cited, *new}
    rest = [id for id in reversed([*evidence]) if id not in placed][:OLDER_RANKED]
    # Computed and tool results are small and were asked for by name, so their words need not match.
    asked = [id for id in rest if evidence[id].form in ("result", "computation")]
    ranked = _ranked(evidence, rest, about, relevant_only=not everything and bool(new))
    room = budget if everything else budget / 6 if journal.problems else budget / 3 if new else budget / 2
    older = _within(evidence, list(dict.fromkeys(asked + ranked)), room)
    return _without_repeated_text(evidence, [*_within(evidence, cited, budget / 2), *new, *cited, *older])


def best_evidence(
    evidence: Evidence, about: str, chars: float, *, citing: str = "", unmatched: Iterable[str]
) -> Evidence:
    """Return what `citing` cites, then the passages that best fit `about`, then the others of `unmatched`."""
    matching = _ranked(evidence, evidence, about, relevant_only=True)
    ids = list(dict.fromkeys([*_cited(evidence, citing), *matching, *unmatched]))
    return {id: evidence[id] for id in _within(evidence, ids, chars) or ids[:1]}


def _arguments(event: EvidenceEvent) -> object:
    return event.args if isinstance(event, ToolCalled) else ""


def _cited(evidence: Evidence, text: str) -> list[str]:
    return [id for id in dict.fromkeys(_ID.findall(text)) if id in evidence]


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


def _without_repeated_text(evidence: Evidence, ids: list[str]) -> Evidence:
    """Show once a paragraph that two pages share. A tool's equal results are separate events, and stay."""
    first: dict[str, str] = {}
    shown = {}
    for id in ids:
        passage = evidence[id]
        same = first.setdefault(passage.text if passage.form == "passage" else id, id)
        shown[id] = passage if same == id else replace(passage, text=f"(The same text as {same}.)")
    return shown
