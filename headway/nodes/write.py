"""write: one section of a long report, so that no output cap can cut the whole."""

from headway.models.replies import AnswerReply
from headway.research import budget, prompt_context
from headway.research.node_context import NodeContext
from headway.state import Halt, Job, State


def write(job: Job, ctx: NodeContext) -> State:
    if ctx.handle.run_store.entry(job["key"]):  # finished just before a crash
        return {"finished": [job["key"]]}
    model, journal, index, brief = ctx.handle.model, ctx.journal, job["section"], job["brief"]
    if model is None:
        halt = Halt(kind="model_failed", reason="The report needs a model to be finished.")
        return ctx.log_branch(key=job["key"], step=ctx.step("write", halt["reason"]), halt=halt)
    outline = AnswerReply.model_validate(journal.answer).sections
    section, draft = outline[index], journal.sections.get(index, "")
    about = f"{section.heading} {section.covers} {section.heading} {job['goal']}"
    prompt = prompt_context.prompt(
        "section",
        ctx,
        job["goal"],
        brief,
        prompt_context.best_for(
            ctx,
            about,
            ctx.settings.evidence_chars / 2,
            citing=f"{section.covers} {draft}",
            unmatched=journal.evidence,
        ),
        calls=[],
        sql_hint="",
        outline=outline,
        number=index + 1,
        words=(brief["words"] or 0) // len(outline),
        draft=draft,
        problems=[problem["text"] for problem in journal.problems if draft and problem["claim"] in draft],
    )
    ctx.announce(f"Writing '{section.heading}' with {model.name}")
    asked = ctx.handle.wait(model.ask(prompt, None, budget.for_writing(ctx, job["share"]), ctx.notify))
    if asked.failure:
        step = ctx.step("write", f"'{section.heading}' was not written. {asked.failure.message}", asked.usage)
        return ctx.log_branch(key=job["key"], step=step, halt=budget.halt_for(asked.failure, ctx))
    step = ctx.step("write", f"Wrote '{section.heading}'.", asked.usage)
    return ctx.log_branch(key=job["key"], step=step, section={"index": index, "text": asked.value})
