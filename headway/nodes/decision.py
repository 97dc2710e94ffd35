"""The model's decision, shared by `plan` and `reflect`: tasks, a question, or the answer."""

import json
from typing import Any

from headway.answers.language import language_of
from headway.guard import withdrawn_tools
from headway.models.client import Asked
from headway.models.keywords import plan_by_keywords
from headway.models.replies import AnswerReply, BriefReply, Reply, reply_type
from headway.nodes import briefing, budget, task_list
from headway.nodes.toolbox import tools_of
from headway.nodes.turn import Turn
from headway.state import Brief, Halt, Question, State, Task, Usage
from headway.tools.signature import signature

MOST_QUESTIONS = 3
MOST_SECTIONS = 12
LONGEST_SINGLE_REPLY_WORDS = 1500
FINDINGS_IN_STATE = 6
ANSWER = ("answer", *(f"answer.{name}" for name in AnswerReply.model_fields if name != "sections"))


def decide(state: State, turn: Turn, node: str) -> State:
    halt = budget.spent(state, turn)
    if turn.session.model is None:
        halt = Halt(kind="no_model", reason="No model is configured.")
    elif halt is None:
        asked = _ask(state, turn, node, in_sections=_is_long(state["brief"], turn))
        if asked.failure and asked.failure.kind == "cut":
            turn.log(step=turn.step(node, asked.failure.message, asked.usage))
            asked = _ask(state, turn, node, in_sections=True)
        if asked.value:
            brief = state["brief"] or brief_from(asked.value.brief, state["goal"], turn)
            return adopt(state | {"brief": brief}, turn, node, asked.value, asked.usage)
        halt = failed(turn, node, asked)
    if not state["tasks"] and halt["kind"] != "model_failed":
        reply = plan_by_keywords(state["goal"], tools_of(turn))
        if reply.tasks:
            return adopt(state, turn, node, reply)
    return {"halt": halt}


def failed(turn: Turn, node: str, asked: Asked[Any]) -> Halt:
    assert asked.failure
    turn.log(step=turn.step(node, asked.failure.message, asked.usage))
    return Halt(
        kind="budget" if asked.failure.kind == "budget" else "model_failed", reason=asked.failure.message
    )


def brief_from(reply: BriefReply, goal: str, turn: Turn) -> Brief:
    settings = turn.settings
    return Brief(
        language=settings.language or reply.language[:40] or language_of(goal),
        words=settings.words or (reply.words if reply.words and reply.words > 0 else None),
        columns=settings.columns or [column[:100] for column in reply.columns[:50]],
        files=[name[:200] for name in reply.files[:20]],
        needs_sources=reply.needs_sources or not settings.knowledge,
    )


def _is_long(brief: Brief | None, turn: Turn) -> bool:
    assert turn.session.model
    words = (brief["words"] if brief else turn.settings.words) or 0
    return words > min(LONGEST_SINGLE_REPLY_WORDS, turn.session.model.reply_tokens / 2)


def _ask(state: State, turn: Turn, node: str, *, in_sections: bool) -> Asked[Reply]:
    model, journal = turn.session.model, turn.journal
    assert model
    tools = tools_of(turn)
    unusable = withdrawn_tools(state["guard"]) + ([] if journal.tables or turn.session.library else ["sql"])
    offered = [tool for tool in tools.values() if tool.name not in unusable]
    open_tasks = [task for task in state["tasks"] if task_list.is_open(task)]
    questions = [entry for entry in journal.having("exchange") if entry["exchange"]["kind"] == "model"]
    may_ask = turn.settings.ask and len(questions) < MOST_QUESTIONS
    problems = [p["text"] for entry in journal.since_last("reply") for p in entry.get("problems", [])]
    draft = json.dumps(journal.answer, ensure_ascii=False) if problems else ""
    sections = min(MOST_SECTIONS, budget.calls_left(turn) - 1) if in_sections else 0
    about = " ".join([state["goal"], *(task["purpose"] for task in state["tasks"])])
    prompt = briefing.prompt(
        "decide",
        turn,
        state["goal"],
        state["brief"],
        briefing.chosen_evidence(turn, about, citing=draft, everything=bool(problems)),
        tools=[signature(tool) for tool in offered],
        open_tasks=[task_list.describe(task) for task in open_tasks],
        next_task=task_list.next_number(state["tasks"]),
        warnings=_warnings(state, turn),
        problems=problems[:20],
        draft=draft,
        may_ask=may_ask,
        calls_left=budget.calls_left(turn),
        sections=sections,
    )
    offers = {
        ("assessment", "tasks", "answer", "answer.text"): True,
        ("brief",): not state["brief"],
        ("findings", *ANSWER): bool(journal.evidence or journal.having("call")),
        ("drop",): bool(open_tasks),
        ("question",): may_ask,
        ("answer.sections",): bool(sections),
    }
    members = tuple(name for names, is_offered in offers.items() if is_offered for name in names)

    def objection(reply: Reply) -> str:
        reply.question = reply.question.strip() if may_ask else ""
        if reply.question or (reply.answer and not _brings_work(state, turn, reply)):
            return ""
        tasks, _ = task_list.revise(state["tasks"], reply.tasks, reply.drop, tools)
        if task_list.runnable(tasks):
            return ""
        return "Give either an `answer` with `text`, or `tasks` of which one has its `args` and can run now."

    turn.announce(f"{'Planning' if node == 'plan' else 'Reflecting'} with {model.name}")
    shape = reply_type(members, tuple(tool.name for tool in offered))
    return turn.session.wait(
        model.ask(prompt, shape, budget.for_research(turn), turn.notify, {"objection": objection})
    )


def _brings_work(state: State, turn: Turn, reply: Reply) -> bool:
    """An answer given along with tasks that can run was written too early."""
    tasks, _ = task_list.revise(state["tasks"], reply.tasks, reply.drop, tools_of(turn))
    return bool(reply.tasks and task_list.runnable(tasks))


def _warnings(state: State, turn: Turn) -> list[str]:
    withdrawn = dict.fromkeys(state["guard"]["withdrawn"].values())
    steps = [entry["step"] for entry in turn.journal.since_last("reply") if "step" in entry]
    stuck = [step["text"] for step in steps if step["node"] == "change_strategy"]
    refused = [f"Withdrawn, do not ask again: {why}" for why in withdrawn if not any(why in s for s in stuck)]
    overrides = [
        f"The user wants `{name}` to be {value}."
        for name in ("language", "words", "columns")
        if not state["brief"] and (value := getattr(turn.settings, name))
    ]
    return [*stuck, *refused[-6:], *overrides]


def adopt(state: State, turn: Turn, node: str, reply: Reply, usage: Usage | None = None) -> State:
    """Make a reply part of the run."""
    answers = reply.answer is not None and not reply.question and not _brings_work(state, turn, reply)
    drop = [task["id"] for task in state["tasks"]] if answers else reply.drop
    tasks, no_room = task_list.revise(state["tasks"], [] if answers else reply.tasks, drop, tools_of(turn))
    update: State = {"brief": state["brief"], "tasks": tasks}
    kept = reply.model_dump(exclude_defaults=True, include={"findings", "question"})
    if answers:
        assert reply.answer
        del reply.answer.sections[MOST_SECTIONS:]
        kept["answer"] = reply.answer.model_dump(exclude_defaults=True)
        update |= {"drafted": True, "sections": list(range(len(reply.answer.sections)))}
    elif reply.question:
        update["question"] = Question(kind="model", text=reply.question[:2000], tasks=[])
    else:
        kept["tasks"] = [task["id"] for task in tasks if task_list.is_open(task)]
        update |= next_round(tasks, turn)
        if turn.settings.approve and not update.get("halt"):
            update["question"] = approval(update["tasks"])
    text = reply.assessment.strip()[:1000] or ("The answer is written." if answers else "Planned.")
    if no_room:
        text += f" ({no_room} more tasks were not taken: at most {task_list.MOST_OPEN} may be open.)"
    shown = [task for task in update["tasks"] if task_list.is_open(task)]
    turn.log(step=turn.step(node, text, usage) | {"tasks": shown}, reply=kept)
    findings = [finding[:200] for finding in turn.journal.findings[-FINDINGS_IN_STATE:]]
    return update | {"findings": findings, "tasks": task_list.tidy(update["tasks"])}


def next_round(tasks: list[Task], turn: Turn) -> State:
    tasks = task_list.start_round(tasks, budget.tool_calls_left(turn))
    return {
        "tasks": tasks,
        "halt": None if task_list.having_status(tasks, "ready") else budget.tools_spent(turn),
    }


def approval(tasks: list[Task], preface: str = "") -> Question:
    planned = [task for task in tasks if task_list.is_open(task)]
    how = "Answer yes to go ahead, give a comment to have it planned anew, or give the edited tasks as JSON."
    text = "\n".join([f"{preface}Next:", *map(task_list.describe, planned), how])
    return Question(kind="approve", text=text, tasks=planned)
