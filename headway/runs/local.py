"""Runs on this machine. `Remote` has the same methods, for runs on a server."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from headway.checkpoints.run_records import RUNS, RunRecord, find_run, id_for
from headway.research.run_handle import RunHandle
from headway.runs import resuming, starting
from headway.runs.execution import Execution, GraphRunner
from headway.runs.progress import log_notices
from headway.runs.run import Run
from headway.settings import Settings


@dataclass(frozen=True)
class RunTerms:
    """The settings and costs that a run would have, for planning a batch."""

    settings: Settings
    call_cost: float | None  # dollars to set aside for a modest model call; None where there is no model
    searchers: tuple[str, ...] = ()  # the providers behind `search`, where this process knows their health

    @classmethod
    def of(cls, handle: RunHandle) -> "RunTerms":
        model, settings = handle.open().model, handle.settings
        search = handle.open().tools.get("search")
        call_cost = model.reserve(settings.evidence_chars // 4) if model else None
        return cls(settings, call_cost, search.providers if search else ())


@dataclass(frozen=True)
class Local:
    runner: GraphRunner

    def terms(self, overrides: Mapping[str, Any]) -> RunTerms:
        """Set up a trial run, which raises an error for anything that is missing."""
        handle = self.runner.cache.new_handle(str(uuid.uuid4()), self.runner.storage.store, overrides)
        handle.emit = log_notices
        return RunTerms.of(handle)

    def start(self, goals: str | Sequence[str], name: str | None, overrides: Mapping[str, Any]) -> Execution:
        return starting.start(self.runner, goals, name, overrides)

    def resume(self, reference: str, answer: str | None, overrides: Mapping[str, Any]) -> Execution:
        return resuming.resume(self.runner, reference, answer, overrides)

    def record(self, name: str) -> RunRecord | None:
        return next(iter(self.runner.storage.database.items(RUNS, id_for(name)).values()), None)

    def outdated_sources(self, name: str) -> str:
        return resuming.outdated_sources(self.load(name))

    def load(self, reference: str) -> Run:
        database = self.runner.storage.database
        return Run.load(database, find_run(database, reference))
