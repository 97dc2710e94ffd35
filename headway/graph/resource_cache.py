"""Keeps a handle, and with it the open model, tools and documents, for each run that a graph executes."""

import threading
from collections.abc import Mapping
from typing import Any

from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from headway.checkpoints.run_records import RunRecord
from headway.checkpoints.run_store import RunStore
from headway.research.resources import split_keywords
from headway.research.run_handle import RunHandle
from headway.research.stored_settings import kept_settings
from headway.settings import read_settings

IDLE_HANDLES = 64


class RunSettings(dict[str, Any]):
    """Marks a context that was passed to Headway's graph itself, and not inherited from a parent graph."""


def is_subgraph(runtime: Runtime[Any]) -> bool:
    """A node's checkpoint namespace has one part for each graph that it is inside, joined by bars."""
    return runtime.execution_info is not None and "|" in runtime.execution_info.checkpoint_ns


class ResourceCache:
    def __init__(self, given: Mapping[str, Any] | None = None, store: BaseStore | None = None) -> None:
        """`given` holds the settings and Python objects of every run. `store` replaces the graph's own."""
        self.given = dict(given or {})
        self.store = store
        self.driven: dict[str, RunHandle] = {}  # the runs of `Agent`, which adds and removes them itself
        self._others: dict[tuple[str, str], RunHandle] = {}  # the runs of direct calls to the graph
        self._spare_store = InMemoryStore()  # for a graph that was compiled with no store
        self._finding = threading.Lock()

    def handle(self, run_id: str, runtime: Runtime[Any]) -> RunHandle:
        if handle := self.driven.get(run_id):
            return handle
        is_ours = isinstance(runtime.context, RunSettings) or not is_subgraph(runtime)
        overrides = dict(runtime.context or {}) if is_ours else {}
        store = self.store or runtime.store or self._spare_store
        with self._finding:
            key = (run_id, repr(overrides))
            handle = self._others.pop(key, None) or self.new_handle(run_id, store, overrides)
            self._others[key] = handle
            if len(self._others) > IDLE_HANDLES:
                del self._others[next(iter(self._others))]
        return handle

    def new_handle(
        self, run_id: str, store: BaseStore, overrides: Mapping[str, Any], like: RunRecord | None = None
    ) -> RunHandle:
        """Start from the settings that the run has stored, or for a new run from those of the run `like`."""
        record = RunStore(store, run_id).record() or like
        given, objects = split_keywords(self.given | {k: v for k, v in overrides.items() if v is not None})
        settings = read_settings((kept_settings(record) if record else {}) | given)
        return RunHandle(RunStore(store, run_id, settings.redact), settings, objects)
