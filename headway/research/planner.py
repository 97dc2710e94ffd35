"""The requests in which the model is asked what to do next, each with only the choices that are open."""

import json
from dataclasses import replace

from headway.checkpoints.journal_events import Decided, Researched, ToolCalled, UserReplied
from headway.models.client import ModelResult
from headway.models.parsing import Malformed, read_reply
from headway.models.replies import AnswerReply, Reply
from headway.models.reply_schema import ReplyOptions, ShortAnswer, ToolOption, reply_type
from headway.research import budget, repair, task_list
from headway.research.available_tools import all_tools, has_tables, offered_tools
from headway.research.brief import wants_files
from headway.research.delegation import RESEARCH_TOOL
from headway.research.evidence_selection import evidence_for_planning
from headway.research.node_context import NodeContext
from headway.research.preloading import preload
from headway.research.prompt_context import build_prompt
from headway.research.report.outline_text import MOST_SECTIONS
from headway.research.report.section_evidence import is_lookup
from headway.state import Halt, State
from headway.tools.signature import argument_schema, signature
from headway.tools.tool import Tool

MOST_QUESTIONS = 3
PROBLEMS_SHOWN = 40
NOT_FOUND = "NOT FOUND"  # the reply by which the model declines to give a plain answer


def ask_for_decision(state: State, ctx: NodeContext, *, in_sections: bool) -> ModelResult[Reply]:
    """Ask the model to answer, to research further, or to put a question to the user."""
    model, journal = ctx.model, ctx.journal
    assert model
    tools = offered_tools(state, ctx)
    open_tasks = [task for task in state["tasks"] if task_list.is_open(task)]
    questions = [reply for reply in journal.all(UserReplied) if reply.kind == "model"]
    affordable = budget.sections_affordable(ctx, budget.calls_left(ctx) - 1)
    problems = journal.problems[:PROBLEMS_SHOWN]
    options = replace(
        _answer_options(state, ctx),
        tools=tuple(_tool_option(tool, ctx) for tool in tools),
        open_tasks=bool(open_tasks),
        ask=ctx.settings.ask and len(questions) < MOST_QUESTIONS,
        brief=not state["brief"],
        sections=min(MOST_SECTIONS, affordable) if in_sections else 0,
        lookups=tuple(tool.name for tool in tools if is_lookup(tool) and in_sections),
        fixes=len(problems) if repair.can_be_fixed(problems, repair.texts_of(journal.answer or {})) else 0,
    )
    draft = json.dumps(journal.answer, ensure_ascii=False) if journal.problems else ""
    evidence = evidence_for_planning(
        journal,
        " ".join([state["goal"], *(task["purpose"] for task in state["tasks"])]),
        ctx.settings.evidence_chars,
        citing=f"{draft} {journal.problems}",
        # A fault of the whole answer, such as its length, may take all the evidence to mend.
        everything=any(not problem["claim"] for problem in journal.problems),
    )
    prompt = build_prompt(
        "decide",
        ctx,
        state["goal"],
        state["brief"],
        evidence,
        options=options,
        tools=[signature(tool) for tool in tools],
        open_tasks=[task_list.describe(task) for task in open_tasks],
        outline=journal.outline,
        splits=ctx.settings.deep and RESEARCH_TOOL in tools and not journal.last(Researched),
        next_task=task_list.next_number(state["tasks"]),
        warnings=_warnings(state, ctx),
        problems=list(map(repair.describe, problems)),
        draft=draft,
        calls_left=budget.for_writing(ctx).calls,
    )
    ctx.announce(f"{'Reflecting' if journal.last(Decided) else 'Planning'} with {model.name}")
    preload(ctx.settings.uses_web)
    context = {"objection": lambda reply: _objection(state, ctx, reply, may_ask=options.ask)}
    request = model.ask(prompt, reply_type(options), budget.for_research(ctx), ctx.notify, context)
    return ctx.handle.wait(request)


def ask_for_write_up(state: State, ctx: NodeContext, halt: Halt) -> ModelResult[Reply]:
    """Ask for the best answer that the evidence allows, when no more research is possible."""
    assert ctx.model
    options = replace(_answer_options(state, ctx), researched=True)
    prompt = build_prompt(
        "write_up",
        ctx,
        state["goal"],
        state["brief"],
        evidence_for_planning(ctx.journal, state["goal"], ctx.settings.evidence_chars, everything=True),
        options=options,
        reason=halt["reason"],
        may_guess=ctx.settings.knowledge and state["knowledge"],
    )

    def objection(reply: Reply) -> str:
        reply.tasks, reply.question = [], ""
        if reply.answer:
            reply.answer.sections = []
        usable = reply.answer and not reply.answer.is_blank
        return "" if usable else "No tool is left. Give an `answer` with `text`."

    ctx.announce(f"Writing up with {ctx.model.name}")
    limits, context = budget.for_writing(ctx), {"objection": objection}
    return ctx.handle.wait(ctx.model.ask(prompt, reply_type(options), limits, ctx.notify, context))


def ask_for_plain_answer(state: State, ctx: NodeContext) -> ModelResult[Reply]:
    """Show only the passages and the question, and ask for text. A declined request has no value or failure.

    This is for a model that has the evidence, but keeps searching or cannot write a decision.
    """
    assert ctx.model
    evidence = evidence_for_planning(ctx.journal, state["goal"], ctx.settings.evidence_chars, everything=True)
    # A small model writes no citations into its text, so a schema makes it list them.
    small = ctx.model.is_small and not state["brief"]
    prompt = build_prompt(
        "plain", ctx, state["goal"], state["brief"], evidence, calls=[], not_found=NOT_FOUND, small=small
    )
    ctx.announce(f"Asking {ctx.model.name} for a plain answer")
    limits = budget.for_research(ctx)
    if small:
        short = ctx.handle.wait(ctx.model.ask(prompt, ShortAnswer, limits, ctx.notify))
        is_given = short.value and not short.value.is_blank and NOT_FOUND not in short.value.text.upper()
        return ModelResult(Reply(answer=short.value) if is_given else None, short.failure, short.usage)
    result = ctx.handle.wait(ctx.model.ask(prompt, None, limits, ctx.notify))
    return ModelResult(_plain_reply(result.value or "", state, ctx), result.failure, result.usage)


def can_run(state: State, ctx: NodeContext, reply: Reply) -> bool:
    """Tell whether any task could start if the reply were adopted."""
    tasks, _ = task_list.revise(state["tasks"], reply.tasks, reply.drop, all_tools(ctx))
    return bool(task_list.runnable(tasks))


def _tool_option(tool: Tool, ctx: NodeContext) -> ToolOption:
    """A built-in tool's signature has all its types. That of a user's tool may leave deep ones out."""
    assert ctx.model
    is_typed = ctx.model.needs_typed_arguments or tool.name in ctx.resources.custom_tools
    return ToolOption(tool.name, json.dumps(argument_schema(tool)) if is_typed else "", tool.read_only)


def _answer_options(state: State, ctx: NodeContext) -> ReplyOptions:
    return ReplyOptions(
        researched=bool(ctx.journal.evidence or ctx.journal.last(ToolCalled)),
        evidence=bool(ctx.journal.evidence),
        tables=has_tables(ctx),
        files=wants_files(state),
    )


def _objection(state: State, ctx: NodeContext, reply: Reply, *, may_ask: bool) -> str:
    reply.question = reply.question.strip() if may_ask else ""
    if reply.repair and (answer := ctx.journal.answer) and (problems := ctx.journal.problems):
        reply.answer = repair.fixed_answer(answer, problems, reply.repair)
    if reply.question or reply.answer or can_run(state, ctx, reply):
        return ""
    return "Give either an `answer` with `text`, or `tasks` of which one has its `args` and can run now."


def _plain_reply(text: str, state: State, ctx: NodeContext) -> Reply | None:
    """A model may reply in JSON all the same. That is read as a decision, and never as the answer's text."""
    try:
        return read_reply(
            [text], Reply, {"objection": lambda reply: _objection(state, ctx, reply, may_ask=False)}
        )
    except Malformed:
        is_json = text.removeprefix("```json").lstrip().startswith(("{", "[{"))
        return None if not text or is_json or NOT_FOUND in text else Reply(answer=AnswerReply(text=text))


def _warnings(state: State, ctx: NodeContext) -> list[str]:
    withdrawn = dict.fromkeys(state["guard"]["withdrawn"].values())
    steps = ctx.journal.since_last(Decided).steps
    stuck = [step["text"] for step in steps if step["node"] == "change_strategy"]
    refused = [f"Withdrawn: {why}" for why in withdrawn if not any(why in text for text in stuck)]
    overrides = [
        f"The user wants `{name}` to be {value}."
        for name in ("language", "words", "columns")
        if not state["brief"] and (value := getattr(ctx.settings, name))
    ]
    return [*stuck, *refused[-6:], *overrides]
