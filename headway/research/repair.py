"""Applies the model's replacements for failed claims, so that a repair leaves the rest as it is."""

import re
from collections.abc import Sequence
from typing import Any

from headway.checkpoints.journal_events import RepairRequest
from headway.models.replies import AnswerReply, FixReply, RepairReply
from headway.text.sanitize import one_line


def describe(problem: RepairRequest) -> str:
    """State a problem for the model, after the claim that has it."""
    return f"“{one_line(problem['claim'])}”: {problem['text']}" if problem["claim"] else problem["text"]


def can_be_fixed(problems: Sequence[RepairRequest], texts: Sequence[str]) -> bool:
    """Tell whether each problem is that of a claim which stands exactly once in the texts."""
    return bool(problems) and all(
        each["claim"] and sum(text.count(each["claim"]) for text in texts) == 1 for each in problems
    )


def texts_of(answer: dict[str, Any]) -> list[str]:
    reply = AnswerReply.model_validate(answer)
    return [reply.text, *reply.gaps, *(file.text or "" for file in reply.files)]


def fixed_text(text: str, problems: Sequence[RepairRequest], fixes: Sequence[FixReply]) -> str:
    """Replace the claim of each numbered problem. An empty fix removes the claim, and its line if alone."""
    new = {
        problems[fix.problem - 1]["claim"]: fix.text.strip()
        for fix in fixes
        if 0 < fix.problem <= len(problems)
    }
    if not new:
        return text
    claims = "|".join(map(re.escape, sorted(new, key=len, reverse=True)))

    def replacement(match: re.Match[str]) -> str:
        if match["line"] is not None:
            return new[match["line"]] and new[match["line"]] + match["end"]
        return new[match["claim"]] and new[match["claim"]] + match["space"]

    pattern = rf"^(?P<line>{claims})(?P<end>[ \t]*\n)|(?P<claim>{claims})(?P<space> *)"
    return re.sub(pattern, replacement, text, flags=re.M)


def fixed_answer(
    answer: dict[str, Any], problems: Sequence[RepairRequest], repair: RepairReply
) -> AnswerReply:
    reply, fixes = AnswerReply.model_validate(answer), repair.fixes
    reply.text = fixed_text(reply.text, problems, fixes)
    reply.gaps = [text for gap in reply.gaps if (text := fixed_text(gap, problems, fixes))]
    for file in reply.files:
        file.text = file.text and fixed_text(file.text, problems, fixes)
    reply.calculations += repair.calculations
    return reply
