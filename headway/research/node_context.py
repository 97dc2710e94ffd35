"""What a node needs while it runs: the journal, the run's resources, a timer and an event emitter."""

import time
from dataclasses import replace
from functools import cached_property, reduce

from headway.checkpoints.journal_events import BranchesJoined, Delegated, JournalEvent, StepLogged
from headway.events import Event
from headway.models.prompt import Prompt
from headway.research.run_handle import RunHandle
from headway.state import State, Step, Task, Usage, add_usage, no_usage, plain_json

LONGEST_RECENT_LINE = 240
# A sub-researcher never pauses for a person, and what the user asked of the answer is not asked of it.
SUB_RESEARCHER_SETTINGS: dict[str, object] = {
    "ask": False,
    "approve": False,
    "words": None,
    "columns": [],
    "deep": False,
}


class NodeContext:
    def __init__(self, handle: RunHandle, head: str, usage: Usage) -> None:
        self.handle = handle
        self.run_store = handle.run_store
        self.resources = handle.open()
        self.model = self.resources.model
        self.notify = handle.notify
        self.head = head
        self.journal = self.run_store.journal(head)
        first = self.journal.events[0] if self.journal.events else None
        self.assignment = first if isinstance(first, Delegated) else None  # set in a sub-researcher
        self.settings = handle.settings
        if self.assignment:
            self.settings = handle.settings.model_copy(update=SUB_RESEARCHER_SETTINGS)
        self.prompt: Prompt | None = None  # the latest that this node built
        self._usage = usage
        self._recent: list[str] = []
        self._started = time.monotonic()

    @cached_property
    def parent(self) -> "NodeContext":
        """The run as it stood when it started this sub-researcher."""
        assert self.assignment
        return NodeContext(self.handle, self.assignment.parent_head, self.assignment.parent_usage)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def usage(self) -> Usage:
        """What the run has spent. Only time inside nodes counts, so a pause costs none."""
        return self._stored_usage if self.assignment else add_usage(self._stored_usage, self.handle.cut_off)

    @property
    def _stored_usage(self) -> Usage:
        """The state leaves out the calls that a stop cut off, since their step is never saved."""
        return add_usage(self._usage, no_usage() | {"seconds": self.elapsed})

    def announce(self, text: str, *tasks: Task) -> None:
        """Tell whoever is watching what is about to happen."""
        self._emit(Event("action", self.settings.redact(text), tasks=list(tasks), usage=self.usage))

    def step(self, node: str, text: str, usage: Usage | None = None) -> Step:
        """Make a line for the run's log. Its usage is added to the run's when its event is logged."""
        usage = (usage or no_usage()) | {"seconds": round(self.elapsed, 3)}
        text = plain_json(text, self.settings.redact)
        return Step(n=0, node=node, text=text, at=self._usage["seconds"], usage=usage)

    def log(self, event: JournalEvent) -> None:
        """Append an event to the journal."""
        self.handle.save_event(replace(event, parent=self.head))
        self.head = event.key
        self.journal = self.run_store.journal(self.head)
        if event.step:
            self._count(event.step)
            step = self.journal.steps[-1]
            self._emit(Event("step", step["text"], step, step.get("tasks", []), self.usage))

    def emit_step(self, event: JournalEvent) -> None:
        """Report the step of a branch's result, which joins the journal later."""
        assert event.step
        self._emit(Event("step", event.step["text"], event.step))

    def log_step(self, node: str, text: str, usage: Usage | None = None) -> None:
        self.log(StepLogged(step=self.step(node, text, usage)))

    def join(self, keys: list[str]) -> list[JournalEvent]:
        """Append the results that parallel branches have stored, and return them."""
        self.log(BranchesJoined(branches=sorted(keys)))
        results = self.journal.events[-len(keys) - 1 : -1]
        steps = [result.step for result in results if result.step]
        for step in steps:
            self._count(step)
        self._usage |= {"seconds": round(max(step["at"] + step["usage"]["seconds"] for step in steps), 3)}
        return results

    def state_changes(self) -> State:
        """Return the state update that records what was logged and spent through this context."""
        return {"head": self.head, "usage": self._stored_usage, "recent": self._recent}

    def _emit(self, event: Event) -> None:
        """Mark a sub-researcher's event with its task, and give it the spend of the whole run."""
        if not (assignment := self.assignment):
            return self.handle.emit(event)
        task, usage = assignment.task["id"], None
        if event.usage:
            spent = self.handle.delegated_usage.setdefault(assignment.parent_head, {})
            spent[task] = event.usage
            seconds = assignment.parent_usage["seconds"] + event.usage["seconds"]
            usage = reduce(add_usage, [*spent.values(), self.handle.cut_off], assignment.parent_usage)
            usage |= {"seconds": seconds}
        step = event.step and event.step | {"researcher": task}
        return self.handle.emit(Event(event.kind, f"[{task}] {event.text}", step, [], usage))

    def _count(self, step: Step) -> None:
        self._usage = add_usage(self._usage, step["usage"] | {"seconds": 0.0})
        self._recent.append(f"{step['node']}: {step['text']}"[:LONGEST_RECENT_LINE])
