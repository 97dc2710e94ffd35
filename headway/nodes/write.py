"""write: write, revise or repair one part of a long report, which is most often all of it."""

from collections.abc import Sequence

from headway.checkpoints.journal import SUMMARY
from headway.checkpoints.journal_events import (
    DraftKept,
    SectionDeferred,
    SectionFailed,
    SectionWritten,
    WritingDivided,
)
from headway.models.replies import AnswerReply
from headway.research import budget
from headway.research.coverage import newly_shown
from headway.research.node_context import NodeContext
from headway.state import Halt, SectionJob

_TOO_MUCH_AT_ONCE = ("timeout", "cut", "overflow")


def write(
    job: SectionJob, ctx: NodeContext
) -> SectionWritten | SectionDeferred | DraftKept | WritingDivided | SectionFailed:
    from headway.research.report.requests import ask_for_text

    if ctx.model is None:
        halt = Halt(kind="model_failed", reason="The report needs a model to be finished.")
        return SectionFailed(step=ctx.step("write", halt["reason"]), halt=halt)
    outline = AnswerReply.model_validate(ctx.journal.answer)
    part = [job["section"], *job.get("further", [])]
    name = _name(part, outline)
    is_revision = bool(ctx.journal.drafted_sections)
    ctx.announce(f"{'Revising' if is_revision else 'Writing'} {name} with {ctx.model.name}")
    result = ask_for_text(job, ctx, outline, part)
    written, usage = result.value, result.usage
    if written is None and is_revision:
        why = result.failure.message if result.failure else "The model gave too little text."
        return DraftKept(
            step=ctx.step("write", f"Could not revise {name}, so the draft stands. {why}", usage)
        )
    if result.failure:
        text = f"Could not write {name}. {result.failure.message}"
        if len(part) > 1 and result.failure.kind in _TOO_MUCH_AT_ONCE:
            return WritingDivided(step=ctx.step("write", f"{text} Each section is now written alone.", usage))
        return SectionFailed(step=ctx.step("write", text, usage), halt=budget.halt_for(result.failure, ctx))
    if written is None:
        halt = Halt(kind="model_failed", reason=f"The model gave no text for {name}.")
        return SectionFailed(step=ctx.step("write", halt["reason"], usage), halt=halt)
    tasks = [task.model_dump(exclude_defaults=True) for task in written.tasks]
    if not written.sections:
        step = ctx.step("write", f"More evidence is needed for {name}.", usage)
        first = next(index for index in part if index != SUMMARY)
        return SectionDeferred(step=step, index=first, tasks=tasks, shown=newly_shown(ctx))
    name = _name([each["index"] for each in written.sections], outline)
    did = "Revised" if is_revision else "Drafted" if written.is_draft else "Wrote"
    return SectionWritten(
        step=ctx.step("write", f"{did} {name}.", usage),
        **written.sections[0],
        further=written.sections[1:],
        calculations=written.calculations,
        is_draft=written.is_draft,
        tasks=tasks,
        shown=newly_shown(ctx),
    )


def _name(part: Sequence[int], outline: AnswerReply) -> str:
    headings = [outline.sections[index].heading for index in part if index != SUMMARY]
    sections = [f"{len(headings)} sections"] if headings[1:] else [f"'{each}'" for each in headings]
    return " and ".join(["the summary"] * (SUMMARY in part) + sections)
