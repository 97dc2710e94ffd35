"""Starts, resumes and loads a client's runs, within the server's documents and its budget for one run."""

import secrets
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from langgraph.store.base import BaseStore

from headway.checkpoints.run_records import RunRecord, all_runs, id_for, with_live_status
from headway.checkpoints.run_store import RunStore
from headway.checkpoints.storage import Storage
from headway.errors import UsageError
from headway.events import Event
from headway.graph.resource_cache import ResourceCache
from headway.reading.file_versions import files_of
from headway.research.budget import LIMITS
from headway.research.resources import PythonObjects
from headway.research.run_handle import RunHandle
from headway.runs import resuming, starting, text_check
from headway.runs.execution import NOTHING_TO_DO, Execution, GraphRunner
from headway.runs.local import RunTerms
from headway.runs.run import Run
from headway.server.policy import Policy
from headway.settings import Settings, read_settings
from headway.state import checked_goal

PREFIX = "mcp-"
# The settings that say what a run can read. A server sees only the runs that have the same values.
SCOPE = ("docs", "web", "tool", "mcp", "memory", "allow_hosts")
CLIENT = ("client", "mcp")  # in a run's store: the settings that the client chose


@dataclass(frozen=True)
class Job:
    """An execution that has yet to begin."""

    name: str
    execution: Execution
    paid: float  # the dollars that the run has cost before


class ServerCache(ResourceCache):
    """Gives a run the server's settings, and never those that are stored with the run."""

    def __init__(self, policy: Policy, store: BaseStore, settings: Settings) -> None:
        super().__init__(store=store)
        self._policy, self._out = policy, settings.out
        self.model = settings.model
        # With every limit set, none grows with the work that a client's goal leads to.
        self.limits = {name: getattr(policy.own, name) for name in LIMITS}

    def new_handle(
        self, run_id: str, store: BaseStore, overrides: Mapping[str, Any], like: RunRecord | None = None
    ) -> RunHandle:
        # Each run has a folder of its own, since a run can read the files in its folder.
        own = {"out": self._out and self._out / run_id, "model": self.model}
        settings = self._policy.settings(self.limits | dict(overrides)).model_copy(update=own)
        return RunHandle(RunStore(store, run_id, settings.redact), settings, PythonObjects())


class ClientRuns:
    def __init__(self, given: Mapping[str, Any], emit: Callable[[Event], None]) -> None:
        """Connect to the model and index the documents, which can take minutes."""
        self.policy = Policy(given, emit)
        storage = Storage(self.policy.own.home)
        cache = ServerCache(self.policy, storage.store, read_settings(given))
        trial = cache.new_handle(str(uuid.uuid4()), storage.store, {})
        self.call_cost = RunTerms.of(trial).call_cost or 0.0
        if model := trial.open().model:  # A run stores this name, and another would count as a change.
            cache.model = cache.model or model.name
        self._cache, self._runner = cache, GraphRunner(cache, storage)
        self._scope = _scope(trial.settings.storable())

    def research(self, goal: str, asked: Mapping[str, Any]) -> Job:
        """Start a run, or go on with one that was stopped. A client that times out often just asks again."""
        goal, chosen = checked_goal(goal), self.policy.admit(asked)
        for record in self.records():
            is_same = record["goal"] == goal and self._stored(record)["chosen"] == chosen
            if is_same and record["status"] == "interrupted":
                return self.resume(record["name"], None, {})
        name = _new_name()
        return self._job(name, starting.start(self._runner, goal, name, chosen), chosen)

    def check(self, text: str, asked: Mapping[str, Any]) -> Job:
        name, chosen = _new_name(), self.policy.admit(asked)
        return self._job(name, text_check.check(self._runner, text, name, chosen), chosen)

    def resume(self, name: str | None, answer: str | None, asked: Mapping[str, Any]) -> Job:
        """The limits count all that the run has spent, so resuming it again and again gains nothing."""
        record = self._find(name)
        name, stored = self.load(record["name"]).id, self._stored(record)
        chosen = stored["chosen"] | self.policy.admit(asked)
        execution = resuming.resume(self._runner, record["id"], answer, chosen)
        return self._job(name, execution, chosen, record["usage"]["cost_usd"] or 0.0)

    def load(self, name: str | None) -> Run:
        """Load the run of this name, or else the latest."""
        record = self._find(name)
        run = Run.load(self._runner.storage.database, record)
        # It may have been resumed with other documents at a terminal, and then with these again.
        files = {file for passage in run.journal.evidence.values() for file in files_of(passage)}
        if not all(any(map(file.is_relative_to, self.policy.own.docs)) for file in files):
            raise _no_such_run(record["name"])
        return run

    def records(self) -> Iterator[RunRecord]:
        """Yield the records that the client may see, newest first."""
        return filter(self._is_visible, all_runs(self._runner.storage.database))

    def _find(self, name: str | None) -> RunRecord:
        if not name:
            if latest := next(self.records(), None):
                return latest
            raise UsageError("This server has no runs yet. Start one with research or check.")
        record = RunStore(self._runner.storage.store, id_for(name)).record()
        if not (record and self._is_visible(record)):
            raise _no_such_run(name)
        return with_live_status(self._runner.storage.database, record)

    def _is_visible(self, record: RunRecord) -> bool:
        is_alike = record["name"].startswith(PREFIX) and _scope(record["settings"]) == self._scope
        return is_alike and bool(self._stored(record))

    def _stored(self, record: RunRecord) -> dict[str, Any]:
        return RunStore(self._runner.storage.store, record["id"]).get(*CLIENT) or {}

    def _job(self, name: str, execution: Execution, chosen: dict[str, Any], paid: float = 0.0) -> Job:
        def prepare() -> Any:
            run_store, start = execution.handle.run_store, NOTHING_TO_DO
            try:
                start = execution.prepare()
            finally:  # A new run that is stopped while it sets up is already stored.
                if start is not NOTHING_TO_DO or (execution.is_stored and not run_store.get(*CLIENT)):
                    run_store.put(*CLIENT, {"chosen": chosen})
            return start

        return Job(name, replace(execution, prepare=prepare), paid)


def _scope(stored: Mapping[str, Any]) -> dict[str, Any]:
    values = {"web": not stored.get("docs")} | dict(stored)
    return {name: values.get(name) or None for name in SCOPE}


def _new_name() -> str:
    return PREFIX + secrets.token_hex(5)


def _no_such_run(name: str) -> UsageError:
    return UsageError(
        f"This server has no run '{name[:100]}'. It sees only the runs that were started through it, with "
        "its present documents and tools. Call show without a run to list them."
    )
