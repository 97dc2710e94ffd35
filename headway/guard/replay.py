"""Replays the recorded runs of any agent through the guard, for `headway audit`."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from headway.errors import UsageError
from headway.guard.calls import Call, Seen
from headway.guard.counts import no_counts
from headway.guard.observations import observed
from headway.guard.rules import STEPWISE, Limits, judge

REMEDY = (
    "Write one run a line: "
    '{"id": "...", "steps": [{"tool": "...", "args": {...}, "observation": "...", "error": false}]}'
)


class RecordedStep(BaseModel):
    tool: str
    args: dict[str, Any] = {}
    observation: str
    error: bool = False


class RecordedRun(BaseModel):
    id: str | int
    steps: list[RecordedStep]

    def calls(self) -> Iterator[Call]:
        return (observed(step.tool, step.args, step.observation, step.error) for step in self.steps)


def audit(path: Path) -> Iterator[dict[str, Any]]:
    """For each run in a .jsonl or .jsonl.gz file, report the step at which it got stuck and why."""
    for number, line in enumerate(lines(path), 1):
        if line.strip():
            run = _parse(line, f"Line {number} of {path}")
            stuck_at, reason = first_alarm(run.calls())
            yield {"id": run.id, "stuck_at": stuck_at, "reason": reason}


def first_alarm(calls: Iterable[Call], limits: Limits = STEPWISE) -> tuple[int | None, str]:
    """The number of calls made at the first verdict other than "progress", and that verdict's reason."""
    counts, seen = no_counts(), Seen()
    for taken, call in enumerate(calls, 1):
        counts, verdict = judge(counts, seen, [call], limits)
        if verdict.state != "progress":
            return taken, verdict.reason
        seen.add(call)
    return None, "No loop was found."


def lines(path: Path) -> Iterator[str]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            yield from file
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read {path}: {cause}. Name a .jsonl or .jsonl.gz file in UTF-8.") from error


def _parse(line: str, where: str) -> RecordedRun:
    try:
        # Pydantic's own JSON parser rejects text that was cut in the middle of an emoji.
        return RecordedRun.model_validate(json.loads(line))
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        raise UsageError(f"{where} is not a run ({problem}). {REMEDY}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{where} is not JSON ({getattr(error, 'msg', error)}). {REMEDY}") from error
