"""The entry points that langgraph.json names: the graph, and Headway's own saver and store."""

import asyncio
import threading
from collections.abc import AsyncGenerator
from contextlib import ExitStack, asynccontextmanager
from functools import cache
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph_sdk.runtime import ServerRuntime

from headway.background import Stopped
from headway.checkpoints.lock import RunBusy, RunLock
from headway.checkpoints.run_records import RunRecord, all_runs, id_for
from headway.checkpoints.saver import Saver
from headway.checkpoints.storage import Storage
from headway.errors import UsageError
from headway.graph.builder import LIMITS, Graph, build
from headway.graph.resource_cache import ResourceCache
from headway.home import find_home
from headway.research.run_handle import RunHandle
from headway.studio.settings_form import Form

NAME = "headway"


class RequestResourceCache(ResourceCache):
    """One request to run the graph. It holds its runs' locks throughout, and stops their work as it ends."""

    def __init__(self) -> None:
        super().__init__({"home": storage().database.home}, storage().store)
        self._handles: dict[str, RunHandle] = {}
        self._locks: dict[str, RunLock] = {}
        self._held = ExitStack()
        self._changing = threading.RLock()
        self._over = False

    def handle(self, run_id: str, runtime: Runtime[Any]) -> RunHandle:
        with self._changing:
            lock = self._hold(run_id)
            if run_id not in self._handles:
                chosen = runtime.context.model_dump(exclude_none=True) if runtime.context else {}
                self._handles[run_id] = handle = self.new_handle(run_id, storage().store, chosen)
                handle.lock = lock
                self._held.callback(handle.stop.request)
            return self._handles[run_id]

    def begin(self, thread: str) -> Graph:
        """The server writes to a thread before any node runs, so one that is in use is refused here."""
        for record in runs_on(thread)[:1]:
            self._hold(record["id"])
        return _compiled(self)

    def end(self) -> None:
        with self._changing:
            self._over = True
            self._held.close()

    def _hold(self, run_id: str) -> RunLock:
        if id_for(run_id) != run_id:  # a client can edit the state, and the id names files
            raise UsageError("The state's run_id was changed. Go back to a checkpoint from before that.")
        with self._changing:
            if self._over:
                raise Stopped
            if run_id not in self._locks:
                lock = RunLock(storage().database.home, run_id)
                try:
                    self._held.enter_context(lock)
                except RunBusy as busy:  # the server hides the message of any error but a built-in kind
                    raise UsageError(str(busy)) from None
                self._locks[run_id] = lock
            return self._locks[run_id]


@cache
def storage() -> Storage:
    return Storage(find_home())


def runs_on(thread: str) -> list[RunRecord]:
    """Return the records of a thread's runs, newest first."""
    return [record for record in all_runs(storage().database) if record["thread"] == thread]


def _compiled(cache: ResourceCache) -> Graph:
    return build(cache, Form).compile(name=NAME).with_config(LIMITS)


@cache
def for_reading() -> Graph:
    return _compiled(ResourceCache(store=storage().store)).copy({"checkpointer": storage().saver})


@asynccontextmanager
async def graph(config: RunnableConfig, runtime: ServerRuntime[Any]) -> AsyncGenerator[Graph]:
    """The server leaves this context when a run ends, however it ends: cancelling one stops its calls."""
    if runtime.execution_runtime is None:
        yield await asyncio.to_thread(for_reading)
        return
    request = RequestResourceCache()
    try:
        yield await asyncio.to_thread(request.begin, str(config["configurable"]["thread_id"]))
    finally:
        await asyncio.to_thread(request.end)


@asynccontextmanager
async def saver() -> AsyncGenerator[Saver]:
    yield (await asyncio.to_thread(storage)).saver


@asynccontextmanager
async def store() -> AsyncGenerator[BaseStore]:
    yield (await asyncio.to_thread(storage)).store
