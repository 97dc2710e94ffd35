"""Starting, resuming, watching and stopping runs for clients. Every job is submitted from here."""

import uuid
from asyncio import to_thread
from collections.abc import Callable, Mapping
from typing import Any

from aegra_api.core.database import db_manager
from langgraph.types import Command

from headway.checkpoints.journal_events import encode
from headway.checkpoints.run_records import STOPPED, RunRecord, id_for, new_record
from headway.checkpoints.run_store import RunStore
from headway.errors import UsageError
from headway.events import Event
from headway.graph.builder import build
from headway.graph.resource_cache import ResourceCache
from headway.research.stored_settings import with_settings
from headway.runs import resuming
from headway.runs.execution import NOTHING_TO_DO, on_thread
from headway.runs.local import RunTerms
from headway.runs.run import Run
from headway.runs.starting import check_name
from headway.server import jobs
from headway.server.backends import Services
from headway.server.policy import Policy
from headway.server.served_run import ServedRun, published
from headway.state import checked_goal

Json = dict[str, Any]
Prepare = Callable[[ServedRun], Json | None]
PRIVATE: Any = {"settings": {}, "environment": {}, "objects": {}}
FAILED: Any = {"status": "failed", "reason": "It failed on the server, whose log has the cause."}


class Missing(UsageError):
    pass


class RunService:
    def __init__(self, policy: Policy, services: Services) -> None:
        self.policy, self.services = policy, services
        self.store = db_manager.get_store()
        self.graph = build(ResourceCache()).compile(db_manager.get_checkpointer(), store=self.store)

    def terms(self, settings: Mapping[str, Any]) -> Json:
        handle = ServedRun(self.policy, RunStore(self.store, str(uuid.uuid4())), settings)
        handle.open()
        terms = RunTerms.of(handle)
        return {"max_cost": terms.settings.max_cost, "call_cost": terms.call_cost}

    async def start(self, name: str, goal: str, settings: Mapping[str, Any]) -> Json:
        check_name(name)

        def prepare(handle: ServedRun) -> Json:
            if handle.run_store.record():
                raise UsageError(f"The server already has a run '{name}'. Resume it, or choose another --id.")
            record = new_record(handle.run_store.run_id, checked_goal(goal), name=name)
            handle.open()
            handle.save_client_settings()
            handle.run_store.save_record(with_settings(record, handle))
            return {"input": {"goal": handle.settings.redact(record["goal"])}}

        async with self.services.locked(id_for(name)):
            return await self._submit(name, settings, prepare)

    async def resume(self, name: str, answer: str | None, settings: Mapping[str, Any]) -> Json:
        """Aegra would run two jobs on one thread at once, so a run that has one is only joined."""
        async with self.services.locked(id_for(name)):
            if (await self.record(name))["status"] != "running":
                return await self._submit(name, settings, lambda handle: self._resume_input(handle, answer))
        if answer is not None:
            raise UsageError(f"Run {name} is not waiting for an answer: it is running.")
        kept = " with the settings that it has" if self.policy.admit(settings) else ""
        joined = Event("notice", f"It is still running on the server, and goes on{kept}.")
        return {"record": await self.record(name), "running": True, "events": [vars(joined)]}

    def _resume_input(self, handle: ServedRun, answer: str | None) -> Json | None:
        start = resuming.resume_input(self.graph, handle, answer)
        if start is NOTHING_TO_DO:
            return None
        handle.save_client_settings()
        if not isinstance(start, Command):  # a question stands until a worker has taken its answer
            handle.run_store.update_record(status="running", reason="")
            return {"input": start} if start else {"checkpoint": {}}
        # A takeover sends the command again, and a bare answer might then meet the next question.
        waiting = self.graph.get_state(on_thread(handle.run_store.run_id)).interrupts
        return {"command": {"resume": {question.id: start.resume for question in waiting} or start.resume}}

    async def _submit(self, name: str, settings: Mapping[str, Any], prepare: Prepare) -> Json:
        handle = await to_thread(ServedRun, self.policy, self._run_store(name), settings)
        notices: list[Event] = []
        handle.emit = notices.append
        if start := await to_thread(prepare, handle):
            await jobs.submit(id_for(name), start)
            notices.clear()  # the worker gives them again
        return {"record": await self.record(name), "running": bool(start), "events": [*map(vars, notices)]}

    async def record(self, name: str) -> RunRecord:
        """A run is running for just as long as it has a job, whatever its record last said."""
        job = await jobs.latest(id_for(name))
        record = await to_thread(self._run_store(name).record)
        if record is None:
            raise Missing(f"The server has no run '{name}'. Give its whole name or id.")
        if job and job.is_active:
            record |= {"status": "running", "reason": ""}
        elif record["status"] == "running":
            record |= FAILED if job and job.has_failed else STOPPED
        record |= PRIVATE
        return record

    async def result(self, name: str) -> Json:
        record, run_store = await self.record(name), self._run_store(name)
        journal = await to_thread(run_store.journal, record["head"])
        stored = await to_thread(run_store.get, "result", "answer")
        return {"record": record, "journal": [*map(encode, journal.events)], "result": stored or {}}

    async def outdated(self, name: str) -> Json:
        run = await to_thread(Run.from_store, self._run_store(name), await self.record(name))
        return {"changes": await to_thread(resuming.outdated_sources, run)}

    async def events(self, name: str, after: str) -> Json:
        job = await jobs.latest(id_for(name))
        events, after = await jobs.events(job, after) if job else ([], after)
        return {"running": bool(job and job.is_active), "events": events, "after": after}

    async def stop(self, name: str) -> Json:
        async with self.services.locked(id_for(name)):  # a start may be under way
            job = await jobs.latest(id_for(name))
        if job and job.is_active:
            await jobs.cancel(id_for(name), job)
        return {}

    def file(self, name: str, file: str) -> bytes:
        if "\0" in file or (content := published(self._run_store(name), file)) is None:
            raise Missing(f"Run {name} has no such file.")
        return content

    def _run_store(self, name: str) -> RunStore:
        return RunStore(self.store, id_for(name))
