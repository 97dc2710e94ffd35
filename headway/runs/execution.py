"""Executes the graph on a thread of its own, so that the caller can watch a run and stop it at once."""

import contextvars
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from langchain_core.runnables import RunnableConfig

from headway.background import Stop, Stopped
from headway.checkpoints.run_records import STOPPED, label, with_live_status
from headway.checkpoints.storage import Storage
from headway.errors import HeadwayError
from headway.events import Event
from headway.graph.builder import LIMITS, Graph, build
from headway.graph.node_adapter import BranchStopped
from headway.graph.resource_cache import ResourceCache
from headway.graph.tracing import tracing
from headway.research.run_handle import RunHandle
from headway.runs.run import Run

STOP_TIMEOUT_S = 1.0
NOTHING_TO_DO = object()


class GraphRunner:
    """A compiled graph on a database."""

    def __init__(self, cache: ResourceCache, storage: Storage) -> None:
        self.cache = cache
        self.storage = storage
        graph = build(cache).compile(storage.saver, store=storage.store, name="headway")
        self.graph: Graph = graph.with_config(LIMITS)


def on_thread(thread: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread}}


@dataclass
class Execution:
    """One start or resumption of a run. `prepare` runs under its lock, and returns the graph's input."""

    runner: GraphRunner
    handle: RunHandle
    prepare: Callable[[], Any]

    @property
    def stop(self) -> Stop:
        return self.handle.stop

    @property
    def is_stored(self) -> bool:
        return self.handle.run_store.record() is not None

    def events(self) -> Generator[Event]:
        """Closing the generator, or an exception in it such as Ctrl-C, stops the run."""
        queue: SimpleQueue[Event | BaseException] = SimpleQueue()
        self.handle.emit = queue.put

        def work() -> None:
            try:
                self._work()
                queue.put(Event("ended", "", run=self.run()))
            except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread
                queue.put(error)

        worker = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
        worker.start()
        try:
            while isinstance(event := queue.get(), Event):
                yield event
                if event.kind == "ended":
                    return
            raise event
        finally:
            self.handle.stop.request()
            worker.join(STOP_TIMEOUT_S)

    def _work(self) -> None:
        handle, cache = self.handle, self.runner.cache
        with handle.lock, tracing(handle.settings.tracing):
            start = self.prepare()
            if start is NOTHING_TO_DO:
                return
            record = handle.run_store.record()
            assert record
            handle.run_store.update_record(status="running", reason="")
            handle.emit(Event("started", label(record), usage=record["usage"]))
            cache.driven[record["id"]] = handle
            try:
                self.runner.graph.invoke(start, on_thread(record["thread"]), durability="sync")
            except BranchStopped:
                raise Stopped from None
            except HeadwayError as error:
                error.run_id = label(record)
                raise
            finally:
                del cache.driven[record["id"]]
        if not cache.driven:
            self.runner.storage.database.trim()

    def run(self) -> Run:
        """Return the run in its present state."""
        run_store = self.handle.run_store
        record = run_store.record()
        if record is None:
            raise Stopped
        if self.handle.stop.requested and record["status"] == "running":
            record |= STOPPED
        record = with_live_status(self.runner.storage.database, record)
        return Run.from_store(run_store, record)
