"""write: one section of a long report, so that no output cap can cut the whole."""

from headway.models.replies import AnswerReply
from headway.research import budget, prompt_context
from headway.research.node_context import Turn
from headway.state import Halt, Job, State


def write(job: Job, turn: Turn) -> State:
    if turn.session.shelf.entry(job["key"]):  # finished just before a crash
        return {"finished": [job["key"]]}
    model, journal, index, brief = turn.session.model, turn.journal, job["section"], job["brief"]
    if model is None:
        halt = Halt(kind="model_failed", reason="The report needs a model to be finished.")
        return turn.log_branch(key=job["key"], step=turn.step("write", halt["reason"]), halt=halt)
    outline = AnswerReply.model_validate(journal.answer).sections
    section, draft = outline[index], journal.sections.get(index, "")
    about = f"{section.heading} {section.covers} {section.heading} {job['goal']}"
    prompt = prompt_context.prompt(
        "section",
        turn,
        job["goal"],
        brief,
        prompt_context.best_for(
            turn,
            about,
            turn.settings.evidence_chars / 2,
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
    turn.announce(f"Writing '{section.heading}' with {model.name}")
    asked = turn.session.wait(model.ask(prompt, None, budget.for_writing(turn, job["share"]), turn.notify))
    if asked.failure:
        step = turn.step(
            "write", f"'{section.heading}' was not written. {asked.failure.message}", asked.usage
        )
        return turn.log_branch(key=job["key"], step=step, halt=budget.halt_for(asked.failure, turn))
    step = turn.step("write", f"Wrote '{section.heading}'.", asked.usage)
    return turn.log_branch(key=job["key"], step=step, section={"index": index, "text": asked.value})
