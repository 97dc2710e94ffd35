"""From the model's draft to a checked answer with its files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from headway.answers.answer import Answer, AnswerStatus, Problem
from headway.answers.check import Checker
from headway.answers.claims import ClaimChecker
from headway.answers.deliverables import Deliverables, check_contents
from headway.answers.draft import Draft
from headway.answers.export.file_bytes import export
from headway.answers.export.file_names import ANSWER, safe_name, suffix
from headway.answers.labels import Labels, labels_for
from headway.answers.markdown.citation_markers import take_markers
from headway.answers.markdown.inline import defuse, escape_line, label
from headway.answers.markdown.parser import Block
from headway.answers.markdown.source_list import SourceList, noted, with_sources
from headway.answers.prose import Part, as_markdown
from headway.answers.requirements import length, unmet
from headway.evidence import Evidence
from headway.state import Brief
from headway.text.language import language_code, language_of
from headway.text.sanitize import one_line

_LONGEST_APOLOGY = 120


def compose(
    draft: Draft, brief: Brief, evidence: Evidence, *, given: str, knowledge: bool, notes: Sequence[str] = ()
) -> Answer:
    """Check a draft against evidence and brief. `given` is what the user said, which needs no source."""
    wanted = list(dict.fromkeys(map(safe_name, brief["files"])))
    checked = brief["needs_sources"] or _cites(draft, evidence)
    checker = Checker(evidence, given=given, names=draft.names) if checked else None
    own = [
        *wanted,
        *draft.files,
        *(each.file for each in draft.tables),
        *(each.file for each in draft.charts),
    ]
    audit = ClaimChecker(
        checker, evidence, given=given, knowledge=knowledge, names=draft.names, file_names=own
    )
    contents = check_contents(draft, wanted, audit)
    language = language_code(brief["language"]) or language_of(draft.text or given)
    gaps = [text for gap in draft.gaps if (text := audit.read(one_line(gap)).text)]
    faults = unmet(brief, contents, audit, wanted, given)
    status, reason, objection = _status(contents, audit, gaps, faults, language)
    problems = list(dict.fromkeys([*audit.problems, *([Problem(objection)] if objection else []), *faults]))
    labels = labels_for(language)
    if status == "failed":
        body = _join(f"**{labels.nothing}**", _closing(gaps or [reason], notes, labels))
        text = with_sources(body, SourceList(evidence), labels)
        return Answer(
            text, status, reason, problems, files={ANSWER: text.encode()}, language=language, body=body
        )

    banner = "" if status != "unverified" else f"> **⚠ {labels.unbacked if checker else labels.unsourced}**"
    closing = _closing([*gaps, *(fault.text for fault in faults)], notes, labels)
    body = _join(banner, _main(contents, labels), closing)
    sources = SourceList(evidence)
    text = with_sources(body, sources, labels, also=list(audit.cited or audit.miscited))
    unbacked = bool(checker) and status == "unverified"
    tables = [sheet.table(labels, unbacked=unbacked) for sheet in audit.sheets]
    answer = Answer(
        text, status, reason, problems, sources.sources, tables, audit.findings, {}, language, body
    )
    return replace(answer, files=export(answer, contents, evidence, banner=banner, unbacked=unbacked))


def _cites(draft: Draft, evidence: Evidence) -> bool:
    texts = [draft.text, *filter(None, draft.files.values())]
    ids = [id_ for text in texts for id_ in take_markers(text, evidence)[1].ids]
    outside_code = take_markers(re.sub(r"```.*?```|`[^`\n]*`", "", draft.text, flags=re.S), evidence)[1].ids
    return bool(draft.tables or draft.charts or outside_code or any(id_ in evidence for id_ in ids))


def _status(
    contents: Deliverables, audit: ClaimChecker, gaps: Sequence[str], faults: Sequence[Problem], language: str
) -> tuple[AnswerStatus, str, str]:
    """The status, its reason, and what to tell the model if no single claim is to blame."""
    missing = "; ".join(gap.rstrip(".。") for gap in gaps) + "."
    alone = all(each is contents.answer for each in contents.files.values())
    empty = alone and not audit.cited and not any(map(_says_something, contents.answer.parts))
    uncited = "" if audit.problems or not audit.evidence else "The answer cites no evidence. Cite it as [E1]."
    if gaps and (empty or (alone and _only_apologises(contents, audit, language))):
        return "failed", missing, ""
    if empty and not audit.withheld:
        return "failed", "The model's answer was empty.", "The answer is empty. Write it, or name the gaps."
    if empty or (audit.checker and not audit.cited and not audit.knowledge):
        return "failed", "No source backs an answer, and the model's memory is not allowed.", uncited
    if not audit.checker:
        reason = "The goal needed no sources, so the answer was not fact-checked"
        return "unverified", f"{reason}; {faults[0].text}" if faults else f"{reason}.", ""
    if not audit.cited and not audit.miscited:
        reason = "No source backs the answer; it comes from the model's memory."
        return "unverified", reason, "" if audit.memory else uncited
    shortfalls = [
        "The model cited no source, so code picked them" if audit.cites_nothing else "",
        _claims(audit.unsupported, "could not be found in the sources"),
        _claims(audit.memory, "came from the model's memory"),
        _claims(audit.withheld, "from the model's memory had to be left out"),
        *(fault.text.rstrip(".") for fault in faults[:1]),
        f"not found or not done: {missing[:-1]}" if gaps else "",
    ]
    if any(shortfalls):
        reason = "; ".join(filter(None, shortfalls))
        return "partial", re.sub("^not ", "Not ", reason) + ".", uncited if audit.cites_nothing else ""
    return "complete", "The brief is met and every check passed.", ""


def _says_something(part: Part) -> bool:
    return not isinstance(part, Block) or (part.kind != "heading" and bool(part.text.strip(" .…-*_\n")))


def _only_apologises(contents: Deliverables, audit: ClaimChecker, language: str) -> bool:
    claims = audit.cited or audit.unsupported or audit.memory or not audit.checker
    return not claims and length(contents.answer, language) <= _LONGEST_APOLOGY


def _claims(count: int, what: str) -> str:
    return f"{count} claim{'s' * (count > 1)} {what}" if count else ""


def _main(contents: Deliverables, labels: Labels) -> str:
    text = as_markdown(contents.answer.parts, labels)
    if renamed := {asked: name for asked, name in contents.renamed.items() if suffix(asked)}:
        mention = rf"(?<![A-Za-z0-9_./-])(?:{'|'.join(map(re.escape, renamed))})(?![A-Za-z0-9])"
        text = re.sub(mention, lambda match: defuse(renamed[match[0]]), text)
    charts = (
        f"![{label(each.title)}]({quote(each.file)})\n{escape_line(each.title)} {each.verdict.tag}"
        for each in contents.figures
    )
    return _join(text, *charts)


def _closing(gaps: Sequence[str], notes: Sequence[str], labels: Labels) -> str:
    listed = "\n".join(f"- {escape_line(gap)}" for gap in dict.fromkeys(gaps))
    return _join(listed and f"## {labels.gaps}\n\n{listed}", noted(notes, labels))


def _join(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))
