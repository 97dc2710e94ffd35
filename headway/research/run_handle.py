"""One process's access to one run: its store, its lock, its stop signal and its resources."""

import itertools
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from headway.answers.export.output_folder import publish
from headway.background import Stop, in_thread, wait
from headway.checkpoints.journal_events import Computed, ItemRead, JournalEvent, SourcesRead, ToolCalled
from headway.checkpoints.lock import RunLock
from headway.checkpoints.published_files import ledger
from headway.checkpoints.run_records import cut_off_usage
from headway.checkpoints.run_store import RunStore
from headway.events import Event
from headway.evidence import Passage
from headway.guard import Call
from headway.home import files_folder
from headway.reading.file_versions import UNKNOWN_VERSION, files_of, version_of
from headway.research.resources import PythonObjects, RunResources, open_resources
from headway.settings import Settings, read_settings
from headway.state import Usage, add_usage, no_usage
from headway.tools.cool_down import CoolDownWaiter

if TYPE_CHECKING:
    from headway.answers.judging import Judgement
    from headway.checkpoints.memory import Memory

T = TypeVar("T")


class RunHandle:
    """Nothing here is needed to resume the run: another process makes its own handle from the store."""

    def __init__(self, run_store: RunStore, settings: Settings, objects: PythonObjects) -> None:
        self.run_store = run_store
        self.settings = settings
        self.objects = objects
        self.lock: AbstractContextManager[None] = RunLock(settings.home, run_store.run_id)
        self.folder = settings.out or files_folder(settings.home, run_store.run_id)
        self.stop = Stop()
        self.cut_off = no_usage()  # spent on model calls that a stop cut off, in this or an earlier process
        self.cool_downs = CoolDownWaiter()
        self.emit: Callable[[Event], None] = lambda event: None
        self.guard_calls: dict[str, Call] = {}  # a cache of the guard's view of each call, by journal key
        # What `verify` hands to `finish`, with the journal's head at that moment.
        self.judged: tuple[str, Judgement] | None = None
        self.settings_saved = False  # whether the run's record has this handle's settings
        # The journals whose evidence this invocation has compared with its files. The run's own is "".
        self.files_checked: set[str] = set()
        # For live progress: by the head at which a round began, what each of its sub-researchers has spent.
        self.delegated_usage: dict[str, dict[str, Usage]] = {}
        self._invocation: object = None
        self.resources: RunResources | None = None  # set by `open`
        self._opening = threading.Lock()
        self._counting = threading.Lock()
        self._round_started: dict[str, tuple[str, float]] = {}
        self._finished: dict[str, Iterator[int]] = {}

    @cached_property
    def environment(self) -> dict[str, Any]:
        """The settings that environment variables alone would give."""
        return read_settings({}).storable()

    def open(self) -> RunResources:
        """Return the run's resources, which the first call sets up."""
        with self._opening:
            if self.resources is None:
                self.resources = self.offload(
                    lambda: open_resources(
                        self.settings,
                        self.objects,
                        self.run_store.store,
                        self.notify,
                        lambda text: self.emit(Event("action", text)),
                    )
                )
            return self.resources

    def join_invocation(self, invocation: object) -> None:
        """Note which invocation of the graph is running. Files may have changed since an earlier one."""
        corpus = self.open().corpus
        with self._opening:
            if self._invocation is not invocation:
                if corpus and self._invocation:
                    self.offload(lambda: corpus.refresh(self.notify))
                self._invocation, self.files_checked = invocation, set()
                self.cut_off = cut_off_usage(self.run_store.record())

    def count_cut_off_calls(self) -> None:
        """Add the model calls that a stop has cut off to the run's spend, since providers bill them."""
        if not (resources := self.resources):
            return
        with self._counting:
            for model in filter(None, [resources.model, resources.verifier]):
                if (lost := model.take_unfinished())["model_calls"] and (record := self.run_store.record()):
                    self.cut_off = add_usage(self.cut_off, lost)
                    self.run_store.update_record(usage=add_usage(record["usage"], lost), cut_off=self.cut_off)

    def is_in(self, invocation: object) -> bool:
        return self._invocation is invocation

    def save_event(self, event: JournalEvent) -> None:
        """Store an event, with each passage that it has just read tied to the content of its files."""
        if isinstance(event, ToolCalled | Computed | SourcesRead | ItemRead) and any(
            map(files_of, event.passages)
        ):
            passages = event.passages
            event = replace(event, passages=self.offload(lambda: [*map(self._versioned, passages)]))
        self.run_store.add(event)

    def _versioned(self, passage: Passage) -> Passage:
        if passage.version:  # A sub-researcher read it, perhaps before the file changed.
            return passage
        return replace(passage, version=self.version_read(files_of(passage)))

    def version_read(self, files: list[Path]) -> str:
        """Return the version of the files that have just been read."""
        version, corpus = version_of(files), self.open().corpus
        # What was read came from the index, which has a file's content as it was at the last refresh.
        return UNKNOWN_VERSION if corpus and any(map(corpus.has_changed, files)) else version

    def notify(self, text: str) -> None:
        self.emit(Event("notice", self.settings.redact(text)))

    def seconds_queued(self, graph: str, head: str) -> float:
        """Return how long ago the first branch of the round at `head` started, in this graph or subgraph."""
        now = time.monotonic()
        latest, started = self._round_started.get(graph, (head, now))
        started = started if latest == head else now
        self._round_started[graph] = head, started
        return now - started

    def count_finished(self, head: str) -> int:
        """Count one more finished branch of the round at `head`, and return how many there are."""
        return next(self._finished.setdefault(head, itertools.count(1)))

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine on the background loop. Stopping the run cancels it."""
        return wait(work, self.stop)

    def offload(self, work: Callable[[], T]) -> T:
        """Run slow, blocking work on a thread, so that Ctrl-C need not wait for it."""
        return self.wait(in_thread(work))

    def publish(self, files: Mapping[str, bytes]) -> list[str]:
        written, remember = ledger(self.run_store.store, self.run_store.run_id)
        private = self.folder.is_relative_to(self.settings.home)
        paths = publish(self.folder, files, written, remember, private=private)
        return [str(path) for path in paths.values()]

    def print_pdf(self, page: str) -> bytes:
        from headway.answers.export.file_bytes import NotPrinted
        from headway.tools.web.browser import NoBrowser
        from headway.tools.web.printing import print_pdf

        try:
            return self.wait(print_pdf(page, self.settings))
        except NoBrowser as error:
            raise NotPrinted(str(error)) from None

    def memory(self) -> "Memory | None":
        if not self.settings.memory:
            return None
        from headway.checkpoints.memory import Memory

        embeddings = self.objects.embeddings
        if embeddings is None and self.settings.semantic:
            from headway.checkpoints.embeddings import MiniLM

            embeddings = MiniLM()
        return Memory(self.run_store.store, self.settings.memory, embeddings)
