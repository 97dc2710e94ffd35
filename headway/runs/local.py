"""Runs on this machine. `Remote` has the same methods, for runs on a server."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from headway.checkpoints.run_records import RUNS, Record, find_run, id_for
from headway.research.resources import Session
from headway.runs import resuming, starting
from headway.runs.execution import Drive, Engine
from headway.runs.progress import log_notices
from headway.runs.run import Run
from headway.settings import Settings


@dataclass(frozen=True)
class Terms:
    """What a run would be given."""

    settings: Settings
    call_cost: float | None  # dollars to set aside for a modest model call; None where there is no model
    searchers: tuple[str, ...] = ()  # the providers behind `search`, where this process knows their health

    @classmethod
    def of(cls, session: Session) -> "Terms":
        model, settings = session.model, session.settings
        search = session.tools.get("search")
        call_cost = model.reserve(settings.evidence_chars // 4) if model else None
        return cls(settings, call_cost, search.providers if search else ())


@dataclass(frozen=True)
class Local:
    engine: Engine

    def terms(self, overrides: Mapping[str, Any]) -> Terms:
        """Whatever is missing is named here."""
        session = self.engine.host.new_session(str(uuid.uuid4()), self.engine.storage.store, overrides)
        session.emit = log_notices
        session.open()
        return Terms.of(session)

    def start(self, goals: str | Sequence[str], name: str | None, overrides: Mapping[str, Any]) -> Drive:
        return starting.start(self.engine, goals, name, overrides)

    def resume(self, reference: str, answer: str | None, overrides: Mapping[str, Any]) -> Drive:
        return resuming.resume(self.engine, reference, answer, overrides)

    def record(self, name: str) -> Record | None:
        return next(iter(self.engine.storage.database.items(RUNS, id_for(name)).values()), None)

    def load(self, reference: str) -> Run:
        database = self.engine.storage.database
        return Run.load(database, find_run(database, reference))
