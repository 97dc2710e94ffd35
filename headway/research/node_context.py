"""One node's go: its view of the journal, its clock, and its voice."""

import secrets
import time
from typing import Unpack

from headway.checkpoints.journal import Entry, Journal
from headway.events import Event
from headway.research.resources import RunHandle
from headway.state import State, Step, Task, Usage, add_usage, no_usage, plain_json

LONGEST_LINE = 240


class NodeContext:
    def __init__(self, handle: RunHandle, head: str, usage: Usage) -> None:
        self.handle = handle
        self.settings = handle.settings
        self.emit = handle.emit
        self.move_to(head)
        self._usage = usage
        self._lines: list[str] = []
        self._started = time.monotonic()

    def move_to(self, head: str) -> None:
        self.head = head
        self.journal: Journal = self.handle.run_store.journal(head)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def usage(self) -> Usage:
        """The run's spend up to now. Only time inside nodes counts, so pauses are free."""
        return add_usage(self._usage, no_usage() | {"seconds": self.elapsed})

    def announce(self, text: str, *tasks: Task) -> None:
        self.emit(Event("action", self.settings.redact(text), tasks=list(tasks), usage=self.usage))

    def notify(self, text: str) -> None:
        self.emit(Event("notice", self.settings.redact(text)))

    def step(self, node: str, text: str, usage: Usage | None = None) -> Step:
        usage = (usage or no_usage()) | {"seconds": round(self.elapsed, 3)}
        text = plain_json(text, self.settings.redact)
        return Step(n=0, node=node, text=text, at=self._usage["seconds"], usage=usage)

    def log(self, **entry: Unpack[Entry]) -> Entry:
        """Add to the journal."""
        entry = entry | {"key": secrets.token_hex(5), "parent": self.head}
        self.handle.run_store.add(entry)
        self.move_to(entry["key"])
        if step := entry.get("step"):
            self._count(step)
            step = self.journal.steps[-1]
            self.emit(Event("step", step["text"], step, step.get("tasks", []), self.usage))
        return entry

    def log_branch(self, **entry: Unpack[Entry]) -> State:
        """Store a parallel branch's result, for `gather` to put into the journal."""
        self.handle.run_store.add(entry)
        self.emit(Event("step", entry["step"]["text"], entry["step"]))
        return {"finished": [entry["key"]]}

    def gather(self, keys: list[str]) -> list[Entry]:
        self.log(branches=keys)
        entries = self.journal.entries[-len(keys) - 1 : -1]
        for entry in entries:
            self._count(entry["step"])
        ended = max(entry["step"]["at"] + entry["step"]["usage"]["seconds"] for entry in entries)
        self._usage |= {"seconds": round(ended, 3)}
        return entries

    def _count(self, step: Step) -> None:
        self._usage = add_usage(self._usage, step["usage"] | {"seconds": 0.0})
        self._lines.append(f"{step['node']}: {step['text']}"[:LONGEST_LINE])

    def changes(self) -> State:
        return {"head": self.head, "usage": self.usage, "recent": self._lines}
