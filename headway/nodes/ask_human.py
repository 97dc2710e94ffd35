"""ask_human: the only place that pauses. It runs again from the top on resuming, so it pauses first."""

import json
from typing import Any

from langgraph.types import interrupt
from pydantic import ValidationError

from headway import guard
from headway.models.replies import Reply
from headway.research import task_list
from headway.research.available_tools import tools_of
from headway.research.decision import approval, next_round
from headway.research.node_context import NodeContext
from headway.state import Question, State, plain_json

YES = {"yes", "y", "ok", "okay", "go", "accept", "approve", "true"}
NO = {"no", "n", "false"}
LONGEST_ANSWER = 20_000


def ask_human(state: State, ctx: NodeContext) -> State:
    question = state["question"]
    assert question
    answer = _as_text(interrupt(question))
    word = answer.lower().rstrip(".!")
    edited = question["kind"] == "approve" and answer.startswith(("[", "{"))
    accepted = question["kind"] == "approve" and (word in YES or not word)
    step = ctx.step(
        "ask_human", f"{question['text']}\nAnswer: {'accepted' if accepted else answer or '(none)'}"
    )
    if accepted or edited:
        ctx.log(step=step)
        return _edited(state, ctx, answer) if edited else {"question": None}
    ctx.log(step=step, exchange={"kind": question["kind"], "question": _gist(question), "answer": answer})
    update: State = {"question": None}
    match question["kind"]:
        case "approve":
            return update | State(tasks=task_list.marked(state["tasks"], ("open", "ready"), "dropped"))
        case "rerun" if word not in YES:
            return update | _declined(state, question)
        case "fallback" if word in NO:
            return update | {"knowledge": False}
        case "fallback" if word and word not in YES:
            return update | State(halt=None, guard=guard.second_chance(state["guard"]), health={})
    return update


def _as_text(given: Any) -> str:
    """Studio sends the value itself. `Agent` wraps it, since LangGraph takes some values for no answer."""
    if isinstance(given, dict) and given.keys() == {"answer"}:
        given = given["answer"]
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    return str(plain_json(text.strip()[:LONGEST_ANSWER]))


def _gist(question: Question) -> str:
    return question["text"] if question["kind"] == "model" else question["text"].rpartition("\n")[0][:1000]


def _declined(state: State, question: Question) -> State:
    counts = state["guard"]
    for task in question["tasks"]:
        counts = guard.forbid(counts, task["tool"], task["args"] or {}, "The user chose not to run it again.")
    return {"guard": counts, "tasks": task_list.marked(state["tasks"], ("ready",), "failed")}


def _edited(state: State, ctx: NodeContext, answer: str) -> State:
    try:
        given = json.loads(answer)
        proposed = Reply.model_validate(
            given if isinstance(given, list) or "tasks" in given else [given]
        ).tasks
    except (ValueError, ValidationError):
        return {"question": approval(state["tasks"], "That is not a JSON list of tasks. ")}
    tasks, _ = task_list.revise(state["tasks"], proposed, [t["id"] for t in state["tasks"]], tools_of(ctx))
    if not task_list.runnable(tasks):
        return {"question": approval(state["tasks"], "None of those tasks has its args and can run. ")}
    return {"question": None} | next_round(tasks, ctx)
