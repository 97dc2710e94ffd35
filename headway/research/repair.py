"""Applies the model's replacements for failed claims, so that a repair leaves the rest as it is."""

import re
from collections.abc import Sequence
from typing import Any

from headway.checkpoints.journal_events import RepairRequest
from headway.models.replies import AnswerReply, FixReply, RepairReply
from headway.text.sanitize import one_line

_REMOVED = "\0"  # stands for a removed claim until its line has been looked at
# A line with nothing left but the markers of a list item, a heading or a quotation.
_EMPTIED_LINE = re.compile(rf"^(?:[-*+#> \t]|\d+[.)])*{_REMOVED}[{_REMOVED} \t]*(?:\n|\Z)", re.M)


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
        return new[match["claim"]] + match["space"] if new[match["claim"]] else _REMOVED

    text = re.sub(rf"(?P<claim>{claims})(?P<space> *)", replacement, text)
    return _EMPTIED_LINE.sub("", text).replace(_REMOVED, "")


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
