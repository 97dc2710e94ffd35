"""Asking the model for its next move, with only the choices that are open to it now."""

import json

from headway.models.client import ModelResult
from headway.models.replies import Reply, reply_type
from headway.research import budget, prompt_context, task_list
from headway.research.available_tools import has_tables, offered, tools_of
from headway.research.node_context import NodeContext
from headway.research.preloading import preload
from headway.state import State
from headway.tools.signature import signature

MOST_QUESTIONS = 3
MOST_SECTIONS = 12
PROBLEMS_SHOWN = 20


def consult(state: State, ctx: NodeContext, *, in_sections: bool) -> ModelResult[Reply]:
    model, journal = ctx.handle.model, ctx.journal
    assert model
    tools = offered(ctx, state["guard"])
    open_tasks = [task for task in state["tasks"] if task_list.is_open(task)]
    questions = [entry for entry in journal.having("exchange") if entry["exchange"]["kind"] == "model"]
    may_ask = ctx.settings.ask and len(questions) < MOST_QUESTIONS
    draft = json.dumps(journal.answer, ensure_ascii=False) if journal.problems else ""
    sections = min(MOST_SECTIONS, budget.calls_left(ctx) - 1) if in_sections else 0
    about = " ".join([state["goal"], *(task["purpose"] for task in state["tasks"])])
    # A fault of the whole answer, such as its length, may take all the evidence to mend.
    everything = any(not problem["claim"] for problem in journal.problems)
    prompt = prompt_context.prompt(
        "decide",
        ctx,
        state["goal"],
        state["brief"],
        prompt_context.chosen_evidence(
            ctx, about, citing=f"{draft} {journal.problems}", everything=everything
        ),
        tools=[signature(tool) for tool in tools],
        open_tasks=[task_list.describe(task) for task in open_tasks],
        next_task=task_list.next_number(state["tasks"]),
        warnings=_warnings(state, ctx),
        problems=[problem["text"] for problem in journal.problems[:PROBLEMS_SHOWN]],
        draft=draft,
        may_ask=may_ask,
        calls_left=budget.calls_left(ctx),
        sections=sections,
    )
    offers = {
        ("assessment", "tasks", "answer", "answer.text"): True,
        ("brief",): not state["brief"],
        ("findings", *answer_members(ctx)): bool(journal.evidence or journal.having("call")),
        ("drop",): bool(open_tasks),
        ("question",): may_ask,
        ("answer.sections",): bool(sections),
    }
    members = tuple(name for names, is_offered in offers.items() if is_offered for name in names)

    def objection(reply: Reply) -> str:
        reply.question = reply.question.strip() if may_ask else ""
        if reply.question or reply.answer or can_run(state, ctx, reply):
            return ""
        return "Give either an `answer` with `text`, or `tasks` of which one has its `args` and can run now."

    ctx.announce(f"{'Reflecting' if state['brief'] else 'Planning'} with {model.name}")
    preload(ctx.settings.uses_web)
    shape = reply_type(members, tuple(tool.name for tool in tools))
    context = {"objection": objection}
    return ctx.handle.wait(model.ask(prompt, shape, budget.for_research(ctx), ctx.notify, context))


def answer_members(ctx: NodeContext) -> tuple[str, ...]:
    parts = ["text", "calculations", "files", "names", "gaps", *(["tables", "charts"] * has_tables(ctx))]
    return ("answer", *(f"answer.{part}" for part in parts))


def can_run(state: State, ctx: NodeContext, reply: Reply) -> bool:
    tasks, _ = task_list.revise(state["tasks"], reply.tasks, reply.drop, tools_of(ctx))
    return bool(task_list.runnable(tasks))


def _warnings(state: State, ctx: NodeContext) -> list[str]:
    withdrawn = dict.fromkeys(state["guard"]["withdrawn"].values())
    steps = [entry["step"] for entry in ctx.journal.since_last("reply") if "step" in entry]
    stuck = [step["text"] for step in steps if step["node"] == "change_strategy"]
    refused = [f"Withdrawn: {why}" for why in withdrawn if not any(why in s for s in stuck)]
    overrides = [
        f"The user wants `{name}` to be {value}."
        for name in ("language", "words", "columns")
        if not state["brief"] and (value := getattr(ctx.settings, name))
    ]
    return [*stuck, *refused[-6:], *overrides]
