"""A run's steps, and the transcript of what was said and found at each, as text, Markdown or JSON."""

import re
from textwrap import indent
from typing import Any

from headway.checkpoints.journal_events import (
    Decided,
    Researched,
    SectionWritten,
    ToolCalled,
    UserReplied,
    payload,
)
from headway.runs.formatting import spend, task_line
from headway.runs.run import Run
from headway.text.sanitize import plain

PARTS = (Decided, ToolCalled, SectionWritten, UserReplied)


def transcript(run: Run) -> list[dict[str, Any]]:
    """Return for each step what was said or called, and the evidence that it was the first to bring."""
    journal, shown = run.journal, set[str]()
    items = []
    for step, event in zip(run.steps, [event for event in journal.events if event.step], strict=True):
        item: dict[str, Any] = {"n": step["n"], "node": step["node"]}
        if isinstance(event, Researched):
            findings = [journal.findings_of(event)] if event.findings else []
            item[event.type] = {
                "task": event.task,
                "args": event.args,
                "kind": event.kind,
                "findings": findings,
            }
        elif isinstance(event, PARTS) and (part := payload(event)):
            item[event.type] = part
        if new := {id: each for id, each in journal.found_by(event).items() if id not in shown}:
            item["evidence"] = [{"id": id, "url": each.url, "text": each.text} for id, each in new.items()]
        shown.update(new)
        items.append(item)
    return items


def as_json(run: Run) -> dict[str, Any]:
    return run.to_json() | {"goal": run.goal, "steps": run.steps, "transcript": transcript(run)}


def _steps(run: Run, with_transcript: bool) -> str:
    lines = []
    for step, item in zip(run.steps, transcript(run), strict=True):
        details = [*step.get("failures", []), *map(task_line, step.get("tasks", []))]
        details += [f"  {own['node']}: {own['text']}" for own in step.get("steps", [])]
        if with_transcript:
            reply = item.get("reply", {})
            details += [
                f"Finding: {finding}" for finding in (reply or item.get("researched", {})).get("findings", [])
            ]
            details += [
                f"[{found['id']}] {found['url']}\n{found['text']}" for found in item.get("evidence", [])
            ]
            first = item.get("section", {})
            texts = [reply.get("answer", {}), first, *first.get("further", [])]
            details += filter(None, (each.get("text") for each in texts))
        body = indent("\n".join([step["text"], *details]), " " * 21).lstrip()
        lines.append(f"{step['n']:>3} {step['node']:<16} {body}")
    return "\n".join(lines)


def as_text(run: Run, with_transcript: bool) -> str:
    head = f"Run {run.id}\nGoal: {run.goal}\nStatus: {run.status}. {run.reason}\nSpend: {spend(run.usage)}"
    waiting = run.question and f"{run.question['text']}\n{run.resume_command}"
    parts = [head, _steps(run, with_transcript), waiting, run.answer, "\n".join(map(str, run.files))]
    return plain("\n\n".join(part.rstrip() for part in parts if part))


def as_markdown(run: Run, with_transcript: bool) -> str:
    head = _fenced(f"Goal: {run.goal}\nStatus: {run.status}. {run.reason}\nSpend: {spend(run.usage)}")
    answer = f"## Answer\n\n{run.answer}" if run.answer else ""
    parts = [f"# Run {run.id}", head, answer, "## Steps", _fenced(_steps(run, with_transcript))]
    return plain("\n\n".join(part.rstrip() for part in parts if part))


def _fenced(text: str) -> str:
    """Pages and the model wrote this text, so none of it may be taken for Markdown."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
