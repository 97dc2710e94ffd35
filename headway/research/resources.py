"""What one run works with in one process: its settings, model, tools and documents."""

import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from headway.answers.export.output_folder import publish
from headway.background import Stop, in_thread, wait
from headway.checkpoints.lock import RunLock
from headway.checkpoints.published_files import ledger, own_files
from headway.checkpoints.run_store import RunStore
from headway.errors import UsageError
from headway.events import Event
from headway.guard import Call
from headway.home import HOME_FILES, files_folder, index_path
from headway.models.client import Model, connect
from headway.reading.corpus import Corpus
from headway.settings import Settings, read_settings
from headway.tools.builtin.calculate import CALCULATE
from headway.tools.builtin.search_docs import search_docs_tool
from headway.tools.registry import web_tools
from headway.tools.tool import Tool

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel

    from headway.checkpoints.memory import Memory

T = TypeVar("T")


@dataclass(frozen=True)
class Objects:
    """What can only be given in Python, and so cannot be stored with a run."""

    model: "BaseChatModel | None" = None
    fallback_model: "BaseChatModel | None" = None
    tools: Sequence[object] = ()
    embeddings: "Embeddings | None" = None


def split(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], Objects]:
    """Settings, and objects. A model may be either, and None leaves a setting as it is."""
    given = {name: value for name, value in keywords.items() if value is not None}
    names = [field.name for field in fields(Objects) if not isinstance(given.get(field.name, ""), str)]
    objects = Objects(**{name: given.pop(name) for name in names})
    return given, objects


class RunHandle:
    def __init__(self, run_store: RunStore, settings: Settings, objects: Objects) -> None:
        self.run_store = run_store
        self.settings = settings
        self.objects = objects
        self.lock: AbstractContextManager[None] = RunLock(settings.home, run_store.run_id)
        self.folder = settings.out or files_folder(settings.home, run_store.run_id)
        self.model: Model | None = None
        self.corpus: Corpus | None = None
        self.tools: dict[str, Tool] = {}
        self.custom_tools: list[str] = []
        self.stop = Stop()
        self.emit: Callable[[Event], None] = lambda event: None
        self.calls: dict[str, Call] = {}  # the journal's calls as the guard sees them, by entry
        self.round: dict[str, float] = {}  # the head of the round under way, to when it began
        self._opening = threading.Lock()
        self.is_open = False
        self.is_recorded = False  # whether the run's record has this session's settings

    @cached_property
    def environment(self) -> dict[str, Any]:
        """The settings that variables alone would give."""
        return read_settings({}).storable()

    def waited(self, head: str) -> float:
        """How long a branch has queued behind the others of its round."""
        now = time.monotonic()
        self.round = {head: self.round.get(head, now)}
        return now - self.round[head]

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return wait(work, self.stop)

    def offload(self, work: Callable[[], T]) -> T:
        """Run slow, blocking work so that Ctrl-C need not wait for it."""
        return self.wait(in_thread(work))

    def open(self) -> None:
        """Whatever is missing is named here, before anything is spent."""
        with self._opening:
            if not self.is_open:
                self.offload(lambda: self._open(lambda text: self.emit(Event("notice", text))))
                self.is_open = True

    def _open(self, notify: Callable[[str], None]) -> None:
        settings = self.settings
        check_paths(settings)
        self.model = connect(settings, self.objects.model, self.objects.fallback_model, notify)
        self.corpus = self._corpus() if settings.docs else None
        own = self._own_tools()
        tools = [*web_tools(settings, self.corpus), CALCULATE]
        if self.corpus:
            self.corpus.refresh(notify)
            tools.insert(0, search_docs_tool(self.corpus))
            if self.model:
                notify(
                    f"Passages of your documents will be shown to {self.model.name} at {self.model.where}."
                )
        if settings.python:
            from headway.tools.builtin.python_sandbox import python_tool

            tools.append(python_tool())
        for name in {tool.name for tool in own} & {tool.name for tool in tools}:
            notify(f"Your tool '{name}' takes the place of the built-in one.")
        self.tools = {tool.name: tool for tool in [*tools, *own]}
        self.custom_tools = [tool.name for tool in own]

    def _corpus(self) -> Corpus:
        """What Headway wrote is never evidence, even where --out or the home folder lies inside --docs."""
        home, is_own = self.settings.home, own_files(self.run_store.store)
        kept = tuple(str(home / name) for name in HOME_FILES)
        return Corpus(
            self.settings.docs, index_path(home), lambda path: path.startswith(kept) or is_own(path)
        )

    def _own_tools(self) -> list[Tool]:
        if not (self.objects.tools or self.settings.tool or self.settings.mcp):
            return []
        from headway.tools.custom import custom_tools

        return custom_tools(self.objects.tools, self.settings)

    def publish(self, files: Mapping[str, bytes]) -> list[str]:
        paths = publish(self.folder, files, *ledger(self.run_store.store, self.run_store.run_id))
        return [str(path) for path in paths.values()]

    def memory(self) -> "Memory | None":
        if not self.settings.memory:
            return None
        from headway.checkpoints.memory import Memory

        embeddings = self.objects.embeddings
        if embeddings is None and self.settings.semantic:
            from headway.checkpoints.embeddings import MiniLM

            embeddings = MiniLM()
        return Memory(self.run_store.store, self.settings.memory, embeddings)


def check_paths(settings: Settings) -> None:
    for path in settings.docs:
        if not path.exists():
            raise UsageError(f"There is no file or folder {path}. Check the path given with --docs.")
    if settings.out and not next(p for p in (settings.out, *settings.out.parents) if p.exists()).is_dir():
        raise UsageError(f"{settings.out} cannot be a folder, as a file is in the way. Give another --out.")
