"""Where a run goes next. It follows from the state alone."""

from langgraph.graph import END
from langgraph.types import Send

from headway.graph.schemas import GraphState
from headway.guard import refusal
from headway.research.task_list import having_status
from headway.state import Job


def onward(state: GraphState) -> str | list[Send]:
    if state["question"]:
        return "ask_human"
    if halt := state["halt"]:
        return "finish" if halt["kind"] in ("model_failed", "no_model") else "fallback"
    if state["verdict"]:
        return "change_strategy"
    if state["drafted"]:
        return _sections(state) or "finish"
    return _calls(state) or "reflect"


def after_finish(state: GraphState) -> str | list[Send]:
    if state["status"] != "running":
        return END
    return _sections(state) or "reflect"


def _job(state: GraphState, index: int, share: int) -> Job:
    key = f"{state['head']}-{index:03}"
    return Job(
        run_id=state["run_id"],
        head=state["head"],
        key=key,
        goal=state["goal"],
        usage=state["usage"],
        share=share,
    )


def _calls(state: GraphState) -> list[Send]:
    tasks = [task for task in having_status(state["tasks"], "ready") for _ in range(task["times"])]
    words = (state["brief"] and state["brief"]["words"]) or 0
    sends = []
    for index, task in enumerate(tasks):
        why_not = refusal(state["guard"], task["tool"], task["args"] or {})
        job = _job(state, index, len(tasks)) | {
            "task": task,
            "refusal": why_not,
            "health": state["health"],
            "words": words,
        }
        sends.append(Send("act", job))
    return sends


def _sections(state: GraphState) -> list[Send]:
    sections = state["sections"]
    return [
        Send("write", {**_job(state, index, len(sections)), "section": index, "brief": state["brief"]})
        for index in sections
    ]
