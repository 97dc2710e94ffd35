"""Judges a draft against the evidence and the brief, without rendering it or making any file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from headway.answers.answer import AnswerStatus, Problem
from headway.answers.check import Checker
from headway.answers.claim_checker import ClaimChecker
from headway.answers.claims import JudgedClaim
from headway.answers.deliverables import (
    Deliverables,
    Part,
)
from headway.answers.draft import Draft
from headway.answers.export.file_names import safe_name
from headway.answers.file_checks import check_deliverables
from headway.answers.markdown.citation_markers import take_markers
from headway.answers.markdown.parser import Block
from headway.answers.requirements import length, unmet
from headway.evidence import Evidence
from headway.state import Brief
from headway.text.language import language_code, language_of
from headway.text.sanitize import one_line

_LONGEST_APOLOGY = 120


@dataclass(frozen=True)
class Judgement:
    """What the checks found in a draft: enough to send it back for repair, or to render and export it."""

    status: AnswerStatus
    reason: str
    problems: tuple[Problem, ...]  # what the model should repair
    claims: tuple[JudgedClaim, ...]  # every claim of the answer and its files, in the order checked
    deliverables: Deliverables
    gaps: tuple[str, ...]  # what the model says that it did not find or do
    unmet: tuple[str, ...]  # the ways in which the draft falls short of the brief
    language: str
    fact_checked: bool  # false if the goal needed no sources and the draft cited none
    evidence: Evidence = field(repr=False)

    @property
    def unbacked(self) -> bool:
        """Whether the answer needed sources and has none, so that each of its files must carry a warning."""
        return self.fact_checked and self.status == "unverified"


def judge(draft: Draft, brief: Brief, evidence: Evidence, *, given: str, knowledge: bool) -> Judgement:
    """Give each claim a verdict, compare the draft with the brief, and derive the status from both.

    `given` is what the user said, which needs no source. `knowledge` allows claims from the model's memory.
    """
    wanted = list(dict.fromkeys(map(safe_name, brief["files"])))
    fact_checked = brief["needs_sources"] or _cites(draft, evidence)
    file_names = [
        *wanted,
        *draft.files,
        *(each.file for each in draft.tables),
        *(each.file for each in draft.charts),
    ]
    checker = ClaimChecker(
        Checker(evidence, given=given, names=draft.names) if fact_checked else None,
        evidence,
        given=given,
        knowledge=knowledge,
        names=draft.names,
        file_names=file_names,
    )
    deliverables = check_deliverables(draft, wanted, checker)
    language = language_code(brief["language"]) or language_of(draft.text or given)
    gaps = [text for gap in draft.gaps if (text := checker.read(one_line(gap)).text)]
    shortfalls = unmet(brief, deliverables, checker, wanted, given)
    status, reason, advice = _status(deliverables, checker, gaps, shortfalls, language)
    problems = [
        *(Problem(each.verdict.problem, each.claim.raw) for each in checker.claims if each.verdict.problem),
        *([Problem(advice)] if advice else []),
        *shortfalls,
    ]
    return Judgement(
        status=status,
        reason=reason,
        problems=tuple(dict.fromkeys(problems)),
        claims=tuple(checker.claims),
        deliverables=deliverables,
        gaps=tuple(gaps),
        unmet=tuple(shortfall.text for shortfall in shortfalls),
        language=language,
        fact_checked=fact_checked,
        evidence=evidence,
    )


def _cites(draft: Draft, evidence: Evidence) -> bool:
    """Whether the draft cites evidence or has a computed table or chart, and so must be fact-checked."""
    texts = [draft.text, *filter(None, draft.files.values())]
    ids = [id_ for text in texts for id_ in take_markers(text, evidence)[1].ids]
    outside_code = take_markers(re.sub(r"```.*?```|`[^`\n]*`", "", draft.text, flags=re.S), evidence)[1].ids
    return bool(draft.tables or draft.charts or outside_code or any(id_ in evidence for id_ in ids))


def _status(
    deliverables: Deliverables,
    checker: ClaimChecker,
    gaps: Sequence[str],
    shortfalls: Sequence[Problem],
    language: str,
) -> tuple[AnswerStatus, str, str]:
    """The status, its reason, and advice for the model when no single claim is at fault."""
    verdicts = [each.verdict for each in checker.claims]
    unsupported = sum(each.flag == "unsupported" for each in verdicts)
    memory = sum(each.flag == "memory" for each in verdicts)
    withheld = sum(each.withheld for each in verdicts)
    missing = "; ".join(gap.rstrip(".。") for gap in gaps) + "."
    alone = all(each is deliverables.answer for each in deliverables.files.values())
    empty = alone and not checker.cited and not any(map(_has_content, deliverables.answer.parts))
    has_problems = unsupported or withheld
    uncited = "" if has_problems or not checker.evidence else "The answer cites no evidence. Cite it as [E1]."
    has_claims = checker.cited or unsupported or memory or not checker.fact_checker
    only_apologises = alone and not has_claims and length(deliverables.answer, language) <= _LONGEST_APOLOGY
    if gaps and (empty or only_apologises):
        return "failed", missing, ""
    if empty and not withheld:
        return "failed", "The model's answer was empty.", "The answer is empty. Write it, or name the gaps."
    if empty or (checker.fact_checker and not checker.cited and not checker.knowledge):
        return "failed", "No source backs an answer, and the model's memory is not allowed.", uncited
    if not checker.fact_checker:
        reason = "The goal needed no sources, so the answer was not fact-checked"
        return "unverified", f"{reason}; {shortfalls[0].text}" if shortfalls else f"{reason}.", ""
    if not checker.cited and not any(each.miscited for each in verdicts):
        reason = "No source backs the answer; it comes from the model's memory."
        return "unverified", reason, "" if memory else uncited
    reasons = [
        "The model cited no source, so code picked them" if checker.cites_nothing else "",
        _count_of_claims(unsupported, "could not be found in the sources"),
        _count_of_claims(memory, "came from the model's memory"),
        _count_of_claims(withheld, "from the model's memory had to be left out"),
        *(shortfall.text.rstrip(".") for shortfall in shortfalls[:1]),
        f"not found or not done: {missing[:-1]}" if gaps else "",
    ]
    if any(reasons):
        reason = "; ".join(filter(None, reasons))
        return "partial", re.sub("^not ", "Not ", reason) + ".", uncited if checker.cites_nothing else ""
    return "complete", "The brief is met and every check passed.", ""


def _has_content(part: Part) -> bool:
    return not isinstance(part, Block) or (part.kind != "heading" and bool(part.text.strip(" .…-*_\n")))


def _count_of_claims(count: int, what: str) -> str:
    return f"{count} claim{'s' * (count > 1)} {what}" if count else ""
