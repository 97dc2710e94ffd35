"""Drives the graph on a thread of its own, so that the caller can watch a run and stop it at once."""

import contextvars
import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any

from langchain_core.runnables import RunnableConfig

from headway.background import Stop, Stopped
from headway.checkpoints.run_records import STOPPED, as_it_stands, label
from headway.checkpoints.storage import Storage
from headway.errors import HeadwayError
from headway.events import Event
from headway.graph.builder import LIMITS, Graph, build
from headway.graph.node_adapter import BranchStopped
from headway.graph.resource_cache import Host
from headway.research.resources import Session
from headway.runs.run import Run

STOP_PATIENCE_S = 1.0
NOTHING_TO_DO = object()


class Engine:
    """A compiled graph on a database."""

    def __init__(self, host: Host, storage: Storage) -> None:
        self.host = host
        self.storage = storage
        graph = build(host).compile(storage.saver, store=storage.store, name="headway")
        self.graph: Graph = graph.with_config(LIMITS)


def on_thread(thread: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread}}


@dataclass
class Drive:
    """One go at a run. `prepare` is called with the run's lock held, and gives the graph's input."""

    engine: Engine
    session: Session
    prepare: Callable[[], Any]

    @property
    def stop(self) -> Stop:
        return self.session.stop

    @property
    def is_stored(self) -> bool:
        return self.session.shelf.record() is not None

    def events(self) -> Generator[Event]:
        """Closing the generator, or an exception in it such as Ctrl-C, stops the run."""
        queue: SimpleQueue[Event | BaseException] = SimpleQueue()
        self.session.emit = queue.put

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
            self.session.stop.request()
            worker.join(STOP_PATIENCE_S)

    def _work(self) -> None:
        session, host = self.session, self.engine.host
        with session.lock:
            start = self.prepare()
            if start is NOTHING_TO_DO:
                return
            record = session.shelf.record()
            assert record
            session.shelf.update_record(status="running", reason="")
            session.emit(Event("started", label(record), usage=record["usage"]))
            host.driven[record["id"]] = session
            try:
                self.engine.graph.invoke(start, on_thread(record["thread"]), durability="sync")
            except BranchStopped:
                raise Stopped from None
            except HeadwayError as error:
                error.run_id = label(record)
                raise
            finally:
                del host.driven[record["id"]]
        if not host.driven:
            self.engine.storage.database.trim()

    def run(self) -> Run:
        """The run as it now stands."""
        shelf = self.session.shelf
        record = shelf.record()
        if record is None:
            raise Stopped
        if self.session.stop.requested and record["status"] == "running":
            record |= STOPPED
        record = as_it_stands(self.engine.storage.database, record)
        return Run.of(record, shelf.journal(record["head"]), shelf.get("result", "answer") or {})
