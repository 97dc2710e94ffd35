"""The requests in which the model writes a part of a report, or mends its claims."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from headway.checkpoints.journal import SUMMARY, Journal
from headway.checkpoints.journal_events import RepairRequest, WrittenSection
from headway.evidence import Passage
from headway.models.client import ModelResult
from headway.models.parsing import Malformed, read_reply
from headway.models.prompt import shortened
from headway.models.replies import AnswerReply, RepairReply, Reply, TaskReply
from headway.models.reply_schema import MOST_CALCULATIONS
from headway.research import budget, repair
from headway.research.available_tools import all_tools
from headway.research.evidence_selection import best_evidence
from headway.research.node_context import NodeContext
from headway.research.prompt_context import build_prompt
from headway.research.report import section_evidence
from headway.research.report.assembly import section_texts
from headway.research.report.lengths import words_for, written_words
from headway.research.report.parts import is_to_be_revised, without_summary
from headway.research.report.reply_text import split_reply
from headway.state import SectionJob
from headway.tools.signature import signature

_CALCULATION = re.compile(r"^CALC: *(.+)$", re.MULTILINE)
_LOOKUP = re.compile(r"^LOOKUP: *(.+)$", re.MULTILINE)
_REVIEW = re.compile(r"<review>(?:.*?</review>|.*?(?=^#|\Z))", re.DOTALL | re.MULTILINE)
_GAP = re.compile(r"^GAP: *(.+)$", re.MULTILINE)
WORDS_IN_A_TIMEOUT = 1000  # A longer text gets more time, unless --model-timeout is set.


@dataclass(frozen=True)
class Written:
    sections: list[WrittenSection] = field(default_factory=list)
    calculations: list[str] = field(default_factory=list)
    tasks: list[TaskReply] = field(default_factory=list)  # look-ups for more evidence
    is_draft: bool = False


def ask_for_text(
    job: SectionJob, ctx: NodeContext, outline: AnswerReply, part: Sequence[int]
) -> ModelResult[Written]:
    """A reply with no usable text has neither a value nor a failure."""
    problems = ctx.journal.problems_in(part)
    is_fixable = repair.can_be_fixed(problems, _drafts(ctx.journal, part))
    return (_ask_for_fixes if is_fixable else _ask_for_sections)(job, ctx, outline, part, problems)


def _ask_for_sections(
    job: SectionJob,
    ctx: NodeContext,
    outline: AnswerReply,
    part: Sequence[int],
    problems: Sequence[RepairRequest],
) -> ModelResult[Written]:
    assert ctx.model
    journal, sections = ctx.journal, without_summary(part)
    offered = job.get("lookups", []) if section_evidence.may_ask_for_more(ctx, sections) else []
    tools = {name: tool for name, tool in all_tools(ctx).items() if name in offered}
    evidence = section_evidence.evidence_for(ctx, sections, outline, job["goal"])
    calls = [call for index in sections for call in section_evidence.calls_for(journal, index)]
    tables = [table for index in sections if (table := section_evidence.table_for(journal, index))]
    others = {index: text for index, text in journal.sections.items() if index not in part}
    words = {index: words_for(index, outline, job["brief"], journal) for index in part}
    is_draft = is_to_be_revised(part, outline, job["goal"], job["brief"], ctx)
    lengths = written_words(outline, job["brief"], journal)
    prompt = build_prompt(
        "sections",
        ctx,
        job["goal"],
        job["brief"],
        evidence,
        assembled=section_evidence.assembled_rows(ctx, sections, outline, evidence),
        sections=max(len(sections), 1),
        outline=outline,
        words=words,
        is_draft=is_draft,
        revising=bool(journal.drafted_sections),
        draft_words=sum(lengths.get(index, 0) for index in part),
        total=sum(words.values()) if all(words.values()) else 0,
        writes_summary=SUMMARY in part,
        summary_words=words.get(SUMMARY),
        written=others,
        so_far=_shortened(section_texts(outline, others), ctx, 1 + (SUMMARY in part)),
        with_table=[index for index in sections if section_evidence.shows_table(journal, index, outline)],
        draft=_draft(journal, part, outline),
        problems=list(map(repair.describe, problems)),
        tools=list(map(signature, tools.values())),
        calls=[
            *(table.problem for table in tables if table.problem),
            *(shortened(call.summary, 300) for call in calls if call.kind != "ok"),
        ],
        notes=list(dict.fromkeys(call.note for call in calls if call.note)),
        findings=section_evidence.findings_about(journal, evidence),
        sql_hint="",
        **({} if tools else {"documents": ""}),
    )
    limits, timeouts = budget.for_writing(ctx, job["share"]), sum(words.values()) / WORDS_IN_A_TIMEOUT
    result = ctx.handle.wait(ctx.model.ask(prompt, None, limits, ctx.notify, timeouts=timeouts))
    written = _read(result.value or "", part, outline)
    if journal.drafted_sections and _is_stub(written, journal):
        written = Written()
    tasks = written.tasks if tools else []
    written = replace(written, tasks=tasks, is_draft=is_draft or bool(tasks))
    return ModelResult(written if written.sections or tasks else None, result.failure, result.usage)


def _is_stub(revision: Written, journal: Journal) -> bool:
    """Tell whether a revision is under half as long as the draft, as one that says "no changes" is."""
    before = sum(len(journal.sections.get(each["index"], "")) for each in revision.sections)
    return 2 * sum(len(each["text"]) for each in revision.sections) < before


def _read(text: str, part: Sequence[int], outline: AnswerReply) -> Written:
    if reply := _as_json(text):
        if reply.tasks:
            return Written(tasks=reply.tasks)
        text = reply.answer.text if reply.answer else text
    text = _REVIEW.sub("", text, count=1)
    texts = split_reply(_LOOKUP.sub("", _GAP.sub("", _CALCULATION.sub("", text))), part, outline)
    lookups = (_as_json(f'{{"tasks": [{line}]}}') for line in _LOOKUP.findall(text))
    tasks = [task for reply in lookups if reply for task in reply.tasks]
    sections = [WrittenSection(index=index, text=each, gaps=[]) for index, each in texts.items()]
    for first in sections[:1]:
        first["gaps"] = _GAP.findall(text)
    return Written(sections, _CALCULATION.findall(text)[: MOST_CALCULATIONS * len(part)], tasks)


def _ask_for_fixes(
    job: SectionJob,
    ctx: NodeContext,
    outline: AnswerReply,
    part: Sequence[int],
    problems: Sequence[RepairRequest],
) -> ModelResult[Written]:
    assert ctx.model
    journal, evidence = ctx.journal, dict[str, Passage]()
    for index in part:
        found = journal.problems_in([index])
        claims, chars = " ".join(each["claim"] for each in found), ctx.settings.evidence_chars / 4
        evidence |= best_evidence(journal.evidence, claims, chars, citing=f"{found}", unmatched=[])
    prompt = build_prompt(
        "section_fixes",
        ctx,
        job["goal"],
        job["brief"],
        evidence,
        assembled={},
        sections=len(part),
        draft=_draft(journal, part, outline),
        problems=list(map(repair.describe, problems)),
        **dict.fromkeys(["calls", "notes", "findings", "documents", "sql_hint"], ""),
    )
    limits = budget.for_writing(ctx, job["share"])
    result = ctx.handle.wait(ctx.model.ask(prompt, RepairReply, limits, ctx.notify))
    if (reply := result.value) is None:
        return ModelResult(None, result.failure, result.usage)
    sections = []
    for index in part:
        text, *gaps = (repair.fixed_text(each, problems, reply.fixes) for each in _drafts(journal, [index]))
        sections.append(WrittenSection(index=index, text=text, gaps=list(filter(None, gaps))))
    return ModelResult(Written(sections, reply.calculations), None, result.usage)


def _drafts(journal: Journal, part: Sequence[int]) -> list[str]:
    return [text for index in part for text in journal.section_claims(index)]


def _draft(journal: Journal, part: Sequence[int], outline: AnswerReply) -> str:
    """The part as it was first written, if it has been, in the form in which it was asked for."""
    texts = {index: text for index, text in journal.sections.items() if index in part}
    gaps = [f"GAP: {gap}" for index in part for gap in journal.section_claims(index)[1:]]
    return "\n\n".join([texts.get(SUMMARY, ""), *section_texts(outline, texts), *gaps]).strip()


def _shortened(sections: Sequence[str], ctx: NodeContext, times: int) -> str:
    """Fit the sections in `times` --evidence-chars, or less in a small window, by cutting their middles."""
    assert ctx.model
    chars = min(ctx.settings.evidence_chars, ctx.model.prompt_tokens // 2) * times
    if sum(map(len, sections)) > chars:
        sections = [shortened(text, chars // len(sections)) for text in sections]
    return "\n\n".join(sections)


def _as_json(text: str) -> Reply | None:
    if text.removeprefix("```json").lstrip().startswith("{"):
        with suppress(Malformed):
            return read_reply([text], Reply, None)
    return None
