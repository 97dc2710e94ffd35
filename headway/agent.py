"""The Python interface."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headway.background import Stopped, in_thread
from headway.checkpoints.run_records import RunRecord, all_runs, find_run
from headway.checkpoints.storage import Storage
from headway.errors import UsageError
from headway.events import Event
from headway.graph.agent_graph import AgentGraph
from headway.graph.builder import LIMITS, build_research_loop
from headway.graph.resource_cache import ResourceCache
from headway.research.resources import split_keywords
from headway.runs import forking, starting, terminal_input
from headway.runs.execution import Execution, GraphRunner
from headway.runs.local import Local
from headway.runs.progress import progress
from headway.runs.run import Run
from headway.settings import read_settings

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel
    from langchain_core.tools import BaseTool
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.store.base import BaseStore

    from headway.runs.batch.batch_results import Batch
    from headway.runs.batch.goals import Goals
    from headway.runs.remote import Remote, Watch

Goal = str | Sequence[str]


class Interrupted(KeyboardInterrupt):
    """The KeyboardInterrupt that Ctrl-C raises, with the run that it stopped."""

    def __init__(self, run: Run) -> None:
        super().__init__(f"Go on with agent.resume({run.id!r}) or: {run.resume_command}")
        self.run = run

    def _render_traceback_(self) -> list[str]:
        """Return what IPython shows in place of a traceback."""
        return [f"Stopped. {self}"]


class Agent:
    """A research agent. Every setting is a keyword here, and on each method for that run alone.

    Args:
        model: `provider:name`, `local`, `none`, or any LangChain chat model. So are `fallback_model` and
            `verify_model`.
        tools: your own functions and LangChain tools.
        embeddings: any LangChain embeddings, with which `memory` is recalled by meaning.
        progress: whether to show live progress; by default, in a notebook or at a terminal.
    """

    def __init__(
        self,
        model: "str | BaseChatModel | None" = None,
        *,
        tools: Sequence[object] | None = None,
        embeddings: "Embeddings | None" = None,
        progress: bool | None = None,
        **settings: Any,
    ) -> None:
        given = {"model": model, "tools": tools, "embeddings": embeddings, **settings}
        self.settings = read_settings(split_keywords(given)[0])
        self.progress = progress
        storage = Storage(self.settings.home)
        self._runner = GraphRunner(
            ResourceCache(given | {"home": self.settings.home}, storage.store), storage
        )
        self.graph = AgentGraph.of(self._runner.graph)

    def run(self, goal: Goal, *, id: str | None = None, **settings: Any) -> Run:
        """Research a goal, or several as one. A run that fails is returned too, with its reason."""
        return self._wait_for_end(self._backend(settings).start(goal, id, settings), settings)

    async def arun(self, goal: Goal, *, id: str | None = None, **settings: Any) -> Run:
        """Like `run`. Cancelling it stops the run, which can then be resumed."""
        return await self._await_end(lambda: self._backend(settings).start(goal, id, settings))

    def stream(self, goal: Goal, *, id: str | None = None, **settings: Any) -> Iterator[Event]:
        """Yield a run's events. The last has the `run`; leaving the loop before it stops the run."""
        return self._backend(settings).start(goal, id, settings).events()

    def check(self, text: "str | os.PathLike[str]", *, id: str | None = None, **settings: Any) -> Run:
        """Verify a text, or the file at a `Path`, against `docs` or the pages that it links to."""
        from headway.runs.text_check import check

        return self._wait_for_end(check(self._local_runner(settings), text, id, settings), settings)

    def resume(self, run: Run | str = "last", answer: str | None = None, **settings: Any) -> Run:
        """Go on after a pause, a crash, an outage or a spent budget. A finished run is returned as it is."""
        return self._wait_for_end(self._backend(settings).resume(_reference(run), answer, settings), settings)

    async def aresume(self, run: Run | str = "last", answer: str | None = None, **settings: Any) -> Run:
        return await self._await_end(
            lambda: self._backend(settings).resume(_reference(run), answer, settings)
        )

    def follow_up(self, run: Run | str, goal: Goal, *, id: str | None = None, **settings: Any) -> Run:
        """Start a new run with an earlier one's conversation, evidence and settings."""
        return self._wait_for_end(
            starting.follow_up(self._local_runner(settings), _reference(run), goal, id, settings), settings
        )

    def fork(
        self,
        run: Run | str,
        step: int | None = None,
        *,
        comment: str | None = None,
        id: str | None = None,
        **settings: Any,
    ) -> Run:
        """Start a new run from after `step` of an earlier one; by default, from before its answer."""
        return self._wait_for_end(
            forking.fork(self._local_runner(settings), _reference(run), step, comment, id, settings), settings
        )

    def batch(
        self,
        goals: "Goals",
        template: str | None = None,
        *,
        csv: str | Path | None = None,
        concurrency: int = 8,
        max_total_cost: float = 10.0,
        **settings: Any,
    ) -> "Batch":
        """Research a file of goals, a list of them, or records with a `template`, into one CSV.

        Called again with the same CSV, it does only what is unfinished.
        """
        from headway.runs.batch.scheduler import run_batch

        limits = concurrency, max_total_cost
        return run_batch(self._backend(settings), goals, template, csv, *limits, settings, self.progress)

    def as_tool(self, name: str = "research", description: str | None = None, **settings: Any) -> "BaseTool":
        """Return a LangChain tool that researches its `goal`. Each call is a run of its own."""
        from headway.runs.as_tool import research_tool

        read_settings(split_keywords(settings)[0])  # A bad one is for the programmer, not the calling model.
        return research_tool(name, description, partial(self.run, **settings), partial(self.arun, **settings))

    def research_loop(
        self, checkpointer: "BaseCheckpointSaver[Any] | None" = None, store: "BaseStore | None" = None
    ) -> AgentGraph:
        """Return the research loop alone: a graph from a `goal` to evidence and an unchecked draft.

        It lists no run and saves no file. Its journal goes to `store`, a parent graph's store, or memory.
        """
        builder = build_research_loop(ResourceCache(self._runner.cache.given))
        graph = builder.compile(checkpointer, store=store, name="headway-research")
        return AgentGraph.of(graph.with_config(LIMITS))

    def runs(self) -> list[RunRecord]:
        """List every stored run, newest first."""
        return all_runs(self._local_runner({}).storage.database)

    def show(self, run: Run | str = "last") -> Run:
        """Load a stored run by id, unique prefix, given name or "last"."""
        return self._backend({}).load(_reference(run))

    def delete(self, run: Run | str) -> None:
        from headway.runs.deleting import delete

        storage = self._local_runner({}).storage
        delete(storage, [find_run(storage.database, _reference(run))])

    def _backend(self, settings: dict[str, Any]) -> "Local | Remote":
        if settings.get("server") or self.settings.server:
            from headway.runs.remote import Remote  # This loads an HTTP client.

            return Remote(self._runner, settings)
        return Local(self._runner)

    def _local_runner(self, settings: dict[str, Any]) -> GraphRunner:
        if settings.get("server") or self.settings.server:
            raise UsageError("A server only runs, resumes and batches. Leave out --server (HEADWAY_SERVER).")
        return self._runner

    def _watch(self, execution: "Execution | Watch") -> Run:
        with progress(self.progress) as show, closing(execution.events()) as events:
            for event in events:
                show(event)
        run: Run = event.run
        return run

    def _wait_for_end(self, execution: "Execution | Watch", settings: dict[str, Any]) -> Run:
        """Watch a run to its end, and at a terminal put its questions to the person."""
        try:
            run = self._watch(execution)
            while (
                run.question
                and terminal_input.at_terminal()
                and (said := terminal_input.ask(run.question)) is not None
            ):
                execution = self._backend(settings).resume(run.id, said, settings)
                run = self._watch(execution)
        except KeyboardInterrupt:
            if execution.is_stored:
                raise Interrupted(execution.run()) from None
            raise
        return run

    async def _await_end(self, begin: Callable[[], "Execution | Watch"]) -> Run:
        execution = await in_thread(begin)
        watching = asyncio.ensure_future(in_thread(self._watch_until_stopped, execution))
        try:
            while not watching.done():  # Jupyter acts on an interrupt only when its loop next wakes
                await asyncio.wait([watching], timeout=0.2)
            return watching.result()
        finally:
            execution.stop.request()
            await asyncio.wait([watching], timeout=2)

    def _watch_until_stopped(self, execution: "Execution | Watch") -> Run:
        try:
            return self._watch(execution)
        except Stopped:
            return execution.run()


def _reference(run: Run | str) -> str:
    return run.id if isinstance(run, Run) else run
