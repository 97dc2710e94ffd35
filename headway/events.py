"""What a run reports while it goes."""

from dataclasses import dataclass, field
from typing import Any, Literal

from headway.state import Step, Task, Usage


@dataclass(frozen=True)
class Event:
    # started: `text` is the run's id. action: about to begin. step: done, and in the log.
    # notice: worth knowing, such as a wait or a skipped file. ended: `run` is the result.
    kind: Literal["started", "action", "step", "notice", "ended"]
    text: str
    step: Step | None = None
    tasks: list[Task] = field(default_factory=list)  # the task list, where it has changed
    usage: Usage | None = None  # the spend so far
    run: Any = None
