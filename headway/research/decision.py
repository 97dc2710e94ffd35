"""The model's decision, shared by `plan` and `reflect`: tasks, a question, or the answer."""

from typing import Any

from headway.models.client import ModelResult
from headway.models.replies import BriefReply, Reply
from headway.research import budget, task_list
from headway.research.available_tools import tools_of
from headway.research.keyword_planner import plan_by_keywords
from headway.research.node_context import NodeContext
from headway.research.planner import MOST_SECTIONS, can_run, consult
from headway.state import Brief, Halt, Question, State, Task, Usage
from headway.text.language import language_of

LONGEST_SINGLE_REPLY_WORDS = 1500
FINDINGS_IN_STATE = 6


def decide(state: State, ctx: NodeContext, node: str) -> State:
    halt = budget.spent(state, ctx)
    if ctx.handle.model is None:
        halt = Halt(kind="no_model", reason="No model is configured.")
    elif halt is None:
        asked = consult(state, ctx, in_sections=_is_long(state["brief"], ctx))
        if asked.failure and asked.failure.kind == "cut":
            ctx.log(step=ctx.step(node, asked.failure.message, asked.usage))
            asked = consult(state, ctx, in_sections=True)
        if asked.value:
            brief = state["brief"] or brief_from(asked.value.brief, state["goal"], ctx)
            return adopt(state | {"brief": brief}, ctx, node, asked.value, asked.usage)
        halt = failed(ctx, node, asked)
    if halt["kind"] == "no_model" or (halt["kind"] == "budget" and not state["tasks"]):
        made = [(entry["call"]["tool"], entry["call"]["args"]) for entry in ctx.journal.having("call")]
        reply = plan_by_keywords(state["goal"], tools_of(ctx))
        reply.tasks = [task for task in reply.tasks if (task.tool, task.args) not in made]
        if reply.tasks and can_run(state, ctx, reply):
            return adopt(state, ctx, node, reply)
    return {"halt": halt}


def failed(ctx: NodeContext, node: str, asked: ModelResult[Any]) -> Halt:
    assert asked.failure
    ctx.log(step=ctx.step(node, asked.failure.message, asked.usage))
    return budget.halt_for(asked.failure, ctx)


def brief_from(reply: BriefReply, goal: str, ctx: NodeContext) -> Brief:
    settings = ctx.settings
    return Brief(
        language=settings.language or reply.language[:40] or language_of(goal),
        words=settings.words or (reply.words if reply.words and reply.words > 0 else None),
        columns=settings.columns or [column[:100] for column in reply.columns[:50]],
        files=[name[:200] for name in reply.files[:20]],
        needs_sources=reply.needs_sources or not settings.knowledge,
    )


def _is_long(brief: Brief | None, ctx: NodeContext) -> bool:
    assert ctx.handle.model
    words = (brief["words"] if brief else ctx.settings.words) or 0
    return words > min(LONGEST_SINGLE_REPLY_WORDS, ctx.handle.model.reply_tokens / 2)


def adopt(state: State, ctx: NodeContext, node: str, reply: Reply, usage: Usage | None = None) -> State:
    """Make a reply part of the run."""
    # An answer that comes along with a question, or with tasks that can run, was written too early.
    answers = reply.answer is not None and not (
        reply.question or (reply.tasks and can_run(state, ctx, reply))
    )
    drop = [task["id"] for task in state["tasks"]] if answers else reply.drop
    tasks, no_room = task_list.revise(state["tasks"], [] if answers else reply.tasks, drop, tools_of(ctx))
    update: State = {"brief": state["brief"], "tasks": tasks}
    kept = reply.model_dump(exclude_defaults=True, include={"findings", "question"})
    if answers:
        assert reply.answer
        del reply.answer.sections[MOST_SECTIONS:]
        calls_left = budget.calls_left(ctx) - (usage["model_calls"] if usage else 0)
        kept["answer"] = reply.answer.model_dump(exclude_defaults=True)
        update |= {"drafted": True, "sections": list(range(len(reply.answer.sections)))[:calls_left]}
    elif reply.question:
        update["question"] = Question(kind="model", text=reply.question[:2000], tasks=[])
    else:
        kept["tasks"] = [task["id"] for task in tasks if task_list.is_open(task)]
        update |= next_round(tasks, ctx)
        if ctx.settings.approve and not update.get("halt"):
            update["question"] = approval(update["tasks"])
    text = reply.assessment.strip()[:1000] or ("The answer is written." if answers else "Planned.")
    if no_room:
        text += f" ({no_room} more tasks were not taken: at most {task_list.MOST_OPEN} may be open.)"
    shown = [task for task in update["tasks"] if task_list.is_open(task)]
    ctx.log(step=ctx.step(node, text, usage) | {"tasks": shown}, reply=kept)
    findings = [finding[:200] for finding in ctx.journal.findings[-FINDINGS_IN_STATE:]]
    return update | {"findings": findings, "tasks": task_list.tidy(update["tasks"])}


def next_round(tasks: list[Task], ctx: NodeContext) -> State:
    tasks = task_list.start_round(tasks, budget.tool_calls_left(ctx))
    return {
        "tasks": tasks,
        "halt": None if task_list.having_status(tasks, "ready") else budget.out_of("max_tool_calls", ctx),
    }


def approval(tasks: list[Task], preface: str = "") -> Question:
    planned = [task for task in tasks if task_list.is_open(task)]
    how = "Answer yes to go ahead, give a comment to have it planned anew, or give the edited tasks as JSON."
    text = "\n".join([f"{preface}Next:", *map(task_list.describe, planned), how])
    return Question(kind="approve", text=text, tasks=planned)
