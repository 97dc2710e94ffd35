"""write: write one section of a long report, so that no limit on output can cut the whole report short."""

from typing import Any

from headway.checkpoints.journal_events import SectionFailed, SectionWritten
from headway.models.client import ModelResult
from headway.models.replies import AnswerReply, RepairReply
from headway.research import budget, repair
from headway.research.coverage import newly_shown
from headway.research.evidence_selection import best_evidence
from headway.research.node_context import NodeContext
from headway.research.prompt_context import build_prompt
from headway.state import Halt, SectionJob


def write(job: SectionJob, ctx: NodeContext) -> SectionWritten | SectionFailed:
    model, journal, index = ctx.model, ctx.journal, job["section"]
    if model is None:
        halt = Halt(kind="model_failed", reason="The report needs a model to be finished.")
        return SectionFailed(step=ctx.step("write", halt["reason"]), halt=halt)
    outline = AnswerReply.model_validate(journal.answer).sections
    section, draft = outline[index], journal.sections.get(index, "")
    evidence = best_evidence(
        journal.evidence,
        f"{section.heading} {section.covers} {section.heading} {job['goal']}",
        ctx.settings.evidence_chars / 2,
        citing=f"{section.covers} {draft}",
        unmatched=journal.evidence,
    )
    problems = [problem for problem in journal.problems if draft and problem["claim"] in draft]
    wants_fixes = repair.can_be_fixed(problems, [draft])
    prompt = build_prompt(
        "section",
        ctx,
        job["goal"],
        job["brief"],
        evidence,
        calls=[],
        sql_hint="",
        outline=outline,
        number=index + 1,
        words=(job["brief"]["words"] or 0) // len(outline),
        draft=draft,
        problems=list(map(repair.describe, problems)),
        wants_fixes=wants_fixes,
    )
    ctx.announce(f"Writing '{section.heading}' with {model.name}")
    limits = budget.for_writing(ctx, job["share"])
    result: ModelResult[Any] = ctx.handle.wait(
        model.ask(prompt, RepairReply if wants_fixes else None, limits, ctx.notify)
    )
    if result.failure:
        step = ctx.step(
            "write", f"'{section.heading}' was not written. {result.failure.message}", result.usage
        )
        return SectionFailed(step=step, halt=budget.halt_for(result.failure, ctx))
    step = ctx.step("write", f"Wrote '{section.heading}'.", result.usage)
    text = (
        repair.fixed_text(draft, problems, result.value.fixes)
        if wants_fixes and result.value
        else result.value
    )
    return SectionWritten(step=step, index=index, text=text or "", shown=newly_shown(ctx))
