"""Keeps runs with documents out of LangSmith, unless Headway's `trace` setting is on.

LangGraph starts a trace before any node runs, so this is decided in the compiled graph's own methods.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Generator, Iterator, Mapping
from contextlib import aclosing, closing, contextmanager, nullcontext
from typing import Any, cast

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tracers.context import tracing_v2_callback_var
from langchain_core.tracers.langchain import LangChainTracer
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command
from langsmith import tracing_context

from headway.checkpoints.run_records import RUNS, id_for
from headway.checkpoints.run_store import EVERYTHING
from headway.graph.resource_cache import ResourceCache
from headway.research.resources import split_keywords
from headway.settings import read_settings

_END = object()


@contextmanager
def tracing(enabled: bool | None) -> Generator[None]:
    """Turn tracing on or off, also inside a caller that is being traced. None changes nothing."""
    if enabled is not False:
        with tracing_context(enabled=enabled) if enabled else nullcontext():
            yield
        return
    inherited = var_child_runnable_config.set(_without_tracer(var_child_runnable_config.get()))
    tracer = tracing_v2_callback_var.set(None)
    try:
        with tracing_context(enabled=False):
            yield
    finally:
        tracing_v2_callback_var.reset(tracer)
        var_child_runnable_config.reset(inherited)


def _without_tracer(config: RunnableConfig | None) -> RunnableConfig | None:
    if not config or not (callbacks := config.get("callbacks")):
        return config
    if not isinstance(callbacks, BaseCallbackManager):
        return {**config, "callbacks": [each for each in callbacks if not isinstance(each, LangChainTracer)]}
    manager = callbacks.copy()
    for handler in [*callbacks.handlers, *callbacks.inheritable_handlers]:
        if isinstance(handler, LangChainTracer):
            manager.remove_handler(handler)
    return {**config, "callbacks": manager}


class PrivateGraph(CompiledStateGraph[Any, Any, Any, Any]):
    """A compiled graph that applies `trace`. `invoke` and `update_state` go through these methods.

    The setting is applied to one step of a stream at a time, so it does not affect the caller's own code.
    """

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Iterator[Any]:
        enabled, config = self._tracing_for(input, config, options.get("context"))
        with closing(cast(Generator[Any], super().stream(input, config, **options))) as chunks:
            while True:
                with tracing(enabled):
                    chunk = next(chunks, _END)
                if chunk is _END:
                    return
                yield chunk

    async def astream(
        self, input: Any, config: RunnableConfig | None = None, **options: Any
    ) -> AsyncIterator[Any]:
        enabled, config = await asyncio.to_thread(self._tracing_for, input, config, options.get("context"))
        async with aclosing(cast(AsyncGenerator[Any], super().astream(input, config, **options))) as chunks:
            while True:
                with tracing(enabled):
                    chunk = await anext(chunks, _END)
                if chunk is _END:
                    return
                yield chunk

    def bulk_update_state(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        enabled, allowed = self._tracing_for(None, config)
        with tracing(enabled):
            return super().bulk_update_state(allowed or config, *args, **options)

    async def abulk_update_state(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        enabled, allowed = await asyncio.to_thread(self._tracing_for, None, config)
        with tracing(enabled):
            return await super().abulk_update_state(allowed or config, *args, **options)

    def _tracing_for(
        self, input: Any, config: RunnableConfig | None, context: Any = None
    ) -> tuple[bool | None, RunnableConfig | None]:
        """Return the argument for `tracing`, and the config without any tracer that it forbids."""
        layers = (var_child_runnable_config.get(), self.config, config)
        threads = [layer.get("configurable", {}).get("thread_id") for layer in layers if layer]
        thread = str(next(filter(None, reversed(threads)), ""))
        if handle := self._cache.driven.get(id_for(thread)):
            enabled = handle.settings.tracing
        else:
            enabled = self._from_settings(
                thread, dict(context or {}), input is None or isinstance(input, Command)
            )
        return enabled, _without_tracer(config) if enabled is False else config

    def _from_settings(self, thread: str, context: Mapping[str, Any], is_resuming: bool) -> bool | None:
        """A run is private if it has documents, or if its thread holds an earlier run that had."""
        settings = read_settings(split_keywords(self._cache.given)[0])
        stored = self._stored_settings(thread)
        choices = [
            None if self.builder.context_schema else context.get("trace"),  # Studio's form does not offer it.
            settings.trace,
            stored[0].get("trace") if stored and is_resuming else None,
        ]
        trace = next((choice for choice in choices if choice is not None), None)
        docs = settings.docs or context.get("docs") or any(each.get("docs") for each in stored)
        if trace is None:
            return False if docs else None
        return read_settings({"trace": trace}).trace

    def _stored_settings(self, thread: str) -> list[dict[str, Any]]:
        """The settings of the thread's runs, newest first."""
        store = self._cache.store or self.store
        if not (store and thread):
            return []
        records = [
            item.value
            for key in ("thread", "parent_thread")
            for item in store.search(RUNS, filter={key: thread}, limit=EVERYTHING)
        ]
        return [record["settings"] for record in sorted(records, key=lambda record: -record["created"])]

    @property
    def _cache(self) -> ResourceCache:
        """It is kept on the builder, which is the one attribute of ours that survives a copy of the graph."""
        return cast(PrivateGraphBuilder, self.builder).cache


class PrivateGraphBuilder(StateGraph[Any, Any, Any, Any]):
    """A `StateGraph` that compiles to a `PrivateGraph`."""

    def __init__(self, cache: ResourceCache, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.cache = cache

    def compile(self, *args: Any, **options: Any) -> PrivateGraph:
        compiled = super().compile(*args, **options)
        return PrivateGraph(
            **{name: value for name, value in vars(compiled).items() if name != "__orig_class__"}
        )
