"""finish: check the answer against the evidence and the brief, allow one repair, then publish."""

from dataclasses import asdict, replace
from datetime import date
from typing import TYPE_CHECKING

from headway.answers.answer import Answer, Problem
from headway.answers.excerpts import excerpts, export_excerpts
from headway.checkpoints.journal import Entry
from headway.research import budget, prompt_context
from headway.research.available_tools import find_table
from headway.research.delivery import deliver
from headway.research.drafting import draft_of
from headway.research.node_context import NodeContext
from headway.state import AFRESH, Halt, State

if TYPE_CHECKING:
    from headway.answers.judging import Judgement

EXCERPT_CHARS = 6000
FILE_TOOLS = ("write_file", "read_file")
ADD_A_MODEL = (
    "For a written answer, add a model: set OPENAI_API_KEY, or pass --model (such as --model local)."
)


def finish(state: State, ctx: NodeContext) -> State:
    written = ctx.gather(sorted(state["finished"])) if state.get("finished") else []
    halt = next((entry["halt"] for entry in written if "halt" in entry), state["halt"])
    if ctx.journal.unwritten and not halt:
        halt = budget.out_of("max_calls", ctx)
    update: State = {"drafted": False, "sections": [], "finished": [AFRESH], "halt": halt}
    if direct := [id for entry in ctx.journal.since_last("reply") for id in entry.get("direct", [])]:
        return update | deliver(state, ctx, *_verbatim(ctx, direct))
    if ctx.journal.answer is None:
        assert halt
        answer = _handed_over(state, ctx, halt)
        return update | deliver(state, ctx, answer, export_excerpts(answer))

    ctx.announce("Checking the answer")
    judgement, needs_sources = _judged(state, ctx)
    if judgement.problems and not (halt or state["repaired"] or budget.spent(state, ctx)):
        return update | _send_back(list(judgement.problems), ctx)
    return update | deliver(state, ctx, *_written_out(judgement, ctx, halt), needs_sources=needs_sources)


def _written_out(
    judgement: "Judgement", ctx: NodeContext, halt: Halt | None
) -> tuple[Answer, dict[str, bytes]]:
    from headway.answers.export.file_bytes import export
    from headway.answers.rendering import render

    answer = render(judgement, notes=_notes(ctx, halt))
    if halt:
        status = "partial" if answer.status == "complete" else answer.status
        cause = "" if answer.status == "complete" else f"{answer.reason} "
        answer = replace(answer, status=status, reason=cause + halt["reason"])
    return answer, export(answer, judgement)


def _judged(state: State, ctx: NodeContext) -> tuple["Judgement", bool]:
    from headway.answers.judging import judge

    assert state["brief"]
    draft, errors = draft_of(ctx)
    journal, settings = ctx.journal, ctx.settings
    # A run that went looking for sources cannot then say that it needed none.
    looked = any(entry["call"]["tool"] not in FILE_TOOLS for entry in journal.having("call"))
    brief = state["brief"] | {"needs_sources": state["brief"]["needs_sources"] or looked}
    said = [entry["exchange"]["answer"] for entry in journal.having("exchange")]
    earlier = [past["goal"] for entry in journal.having("earlier") for past in entry["earlier"]]
    given = "\n".join([*earlier, state["goal"], *said, settings.persona, date.today().isoformat()])
    knowledge = settings.knowledge and state["knowledge"]
    judgement = judge(draft, brief, journal.evidence, given=given, knowledge=knowledge)
    problems = (*(Problem(error, "") for error in errors), *judgement.problems)
    return replace(judgement, problems=problems), brief["needs_sources"]


def _send_back(problems: list[Problem], ctx: NodeContext) -> State:
    text = "Sent back for repair: " + " ".join(problem.text for problem in problems[:5])
    ctx.log(step=ctx.step("finish", text[:1500]), problems=[asdict(problem) for problem in problems])
    sections = ctx.journal.sections
    faulty = [n for n, section in sections.items() if any(problem.claim in section for problem in problems)]
    return {"repaired": True, "sections": faulty[: budget.calls_left(ctx)]}


def _notes(ctx: NodeContext, halt: Halt | None) -> list[str]:
    calls = [entry["call"] for entry in ctx.journal.having("call")]
    failed = {
        provider: kind for call in calls for provider, kind in call.get("failed", []) if kind != "not_found"
    }
    down = ", ".join(f"{name} ({kind.replace('_', ' ')})" for name, kind in list(failed.items())[:8])
    notes = [f"Failed during the run: {down}."] if down else []
    if halt:
        notes.append(ADD_A_MODEL if halt["kind"] == "no_model" else halt["reason"])
    return notes


def _verbatim(ctx: NodeContext, ids: list[str]) -> tuple[Answer, dict[str, bytes]]:
    passages = {id: ctx.journal.evidence[id] for id in ids}
    text = "\n\n".join(passage.text for passage in passages.values())
    cited = excerpts(passages)  # as which it is saved
    answer = replace(cited, text=text, status="complete", reason="A tool's result is the answer.")
    return answer, export_excerpts(cited)


def _handed_over(state: State, ctx: NodeContext, halt: Halt) -> Answer:
    """With no model to write, the best passages stand for the answer."""
    journal = ctx.journal
    chars = EXCERPT_CHARS if ctx.handle.model else ctx.settings.evidence_chars
    calls = journal.having("call")
    asked_for = [id for entry in calls for id in journal.brought_by(entry)]
    best = prompt_context.best_for(ctx, state["goal"], chars, unmatched=asked_for)
    fruitless = [entry["step"]["text"] for entry in calls if not journal.brought_by(entry)]
    notes = [*(fruitless[-5:] if best else []), *_notes(ctx, halt)]
    answer = excerpts(best, notes=notes, find=lambda name: find_table(ctx, name))
    if halt["kind"] != "no_model":
        is_partial = halt["kind"] != "model_failed" and answer.sources
        return replace(answer, status="partial" if is_partial else "failed", reason=halt["reason"])
    return answer if answer.sources else replace(answer, reason=_why_nothing(calls))


def _why_nothing(calls: list[Entry]) -> str:
    if not calls:
        return "No source is switched on that can be searched by keyword. See --sources."
    if all(entry["call"]["kind"] == "empty" for entry in calls):
        return "No source has the goal's words. Try other words, or add a model, which can reword it."
    causes = dict.fromkeys(
        cause for entry in calls for cause in entry["step"].get("failures", [entry["step"]["text"]])
    )
    return f"No source could be read. {' '.join(list(causes)[:5])} `headway doctor` checks each source."
