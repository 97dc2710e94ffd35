"""Follows the `Command` that a node returned, and fans a round of work out into branches.

LangGraph forgets a Command's `goto` when a person edits the state, and the run would then end in silence.
So the node adapter saves it in the state as `next`, and this edge, which also runs after an edit, reads it.
"""

import json
import zlib

from langgraph.types import Send

from headway.checkpoints.migrations import next_node
from headway.graph.schemas import GraphState
from headway.guard import refusal
from headway.research.task_list import having_status, runnable
from headway.state import RESEARCH, BranchJob, ResearchJob, SectionJob, ToolJob, WaveJob


def follow_command(state: GraphState) -> str | list[Send]:
    match node := next_node(state):
        case "act":  # An edit may have left no task to run.
            return _round(state) or "reflect"
        case "write":
            return [Send("write", job) for job in _section_jobs(state)] or "reflect"
        case "read_item" | "verify_cells":
            return [Send(node, job) for job in _wave_jobs(state)] or "reflect"
    return node


def _round(state: GraphState) -> list[Send]:
    jobs = _tool_jobs(state)
    delegated = [job for job in jobs if job["task"]["tool"] == RESEARCH and state.get("delegates")]
    researchers, withdrawn = len(delegated), state["guard"]["withdrawn"]
    return [
        Send(RESEARCH, ResearchJob(**job, researchers=researchers, withdrawn=withdrawn))
        if job in delegated
        else Send("act", job)
        for job in jobs
    ]


def _tool_jobs(state: GraphState) -> list[ToolJob]:
    # A person's edit may have replaced the ready tasks with new ones, which are open.
    chosen = having_status(state["tasks"], "ready") or runnable(state["tasks"])
    tasks = [task for task in chosen for _ in range(task["times"])]
    return [
        {
            **_job(state, index, len(tasks), [task["tool"], task["args"]]),
            "task": task,
            "refusal": refusal(state["guard"], task["tool"], task["args"] or {}),
            "health": state["health"],
            "words": (state["brief"] and state["brief"]["words"]) or 0,
        }
        for index, task in enumerate(tasks)
    ]


def _section_jobs(state: GraphState) -> list[SectionJob]:
    """One reply writes all of the sections."""
    sections, brief = state["sections"], state["brief"]
    assert brief
    return [
        {
            **_job(state, first, 1, [brief, sections]),
            "section": first,
            "further": sections[1:],
            "brief": brief,
            "lookups": state.get("lookups", []),
        }
        for first in sections[:1]
    ]


def _wave_jobs(state: GraphState) -> list[WaveJob]:
    if not (wave := state["wave"]):
        return []
    table, done, total = wave["table"], wave["done"], wave["total"]
    return [
        {
            **_job(state, n, len(wave["jobs"]), work),
            "table": table,
            "work": work,
            "done": done,
            "total": total,
        }
        for n, work in enumerate(wave["jobs"])
    ]


def _job(state: GraphState, index: int, share: int, work: object) -> BranchJob:
    """The key depends on the work, so that a replay reuses a stored result and an edited task does not."""
    checksum = zlib.crc32(json.dumps(work, sort_keys=True).encode())
    return BranchJob(
        run_id=state["run_id"],
        head=state["head"],
        key=f"{state['head']}-{index:03}-{checksum:08x}",
        goal=state["goal"],
        usage=state["usage"],
        share=share,
    )
