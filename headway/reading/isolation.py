"""Runs a reader in a child process, within limits on time and memory.

A library that crashes, hangs or fills the memory then costs only the file that it was reading. The children
are plain subprocesses, since `multiprocessing` would run a script that has no main guard a second time.
Idle ones are kept for the next file.
"""

import atexit
import faulthandler
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from headway.reading.unreadable import Unreadable

T = TypeVar("T")

MEMORY_LIMIT = 1_500_000_000
CPU_SECONDS = 20  # for a file, or for each part of it if its reader calls `report_progress`
WORKERS = min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, 16)

_REUSABLE_MEMORY = 400_000_000
_WALL_TIME_FACTOR = 15  # The limit is on CPU time, so that a busy machine does not make a good file fail.
_POLL_SECONDS = 0.05

_slots = threading.Semaphore(max(WORKERS, 2))
_idle: "list[_Worker]" = []
_busy: "dict[int, _Worker]" = {}  # by the thread that waits for it
_parent: IO[bytes] | None = None  # In a child, where its messages go.


def isolated(function: Callable[[], T], name: str, seconds: float = CPU_SECONDS) -> T:
    """Call a function that can be pickled. Raises Unreadable, naming the file, if the call fails."""
    if _parent:
        return function()
    with _slots:
        worker = _busy[threading.get_ident()] = _take()
        try:
            result: T | Unreadable = worker.call(function, name, seconds)
        except BaseException:
            worker.end()
            raise
        finally:
            del _busy[threading.get_ident()]
        if worker.memory() < _REUSABLE_MEMORY:
            _idle.append(worker)
        else:
            worker.end()
    if isinstance(result, Unreadable):
        raise result
    return result


def report_progress(seconds: float = CPU_SECONDS) -> None:
    """Restart the clock, with this much CPU time. A reader calls this between pages."""
    if _parent:
        # This timer needs no GIL, and it ends a child that hangs even after its parent was killed.
        faulthandler.dump_traceback_later(seconds * _WALL_TIME_FACTOR, exit=True)
        _send(seconds)


def interrupt(threads: Iterable[int]) -> None:
    """End the calls that these threads wait for. Each of them raises Unreadable."""
    for worker in filter(None, map(_busy.get, list(threads))):
        worker.kill()


@atexit.register
def end_idle() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().end()


def _take() -> "_Worker":
    with suppress(IndexError):
        while not (worker := _idle.pop()).is_alive():
            worker.end()
        return worker
    return _Worker()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # Two processes must not share one worker's pipes.


class _Worker:
    def __init__(self) -> None:
        import psutil

        self._child = start_python(f"from {__name__} import serve; serve()", stderr=subprocess.DEVNULL)
        try:
            # On Windows, a virtual environment's Python is a launcher, and the worker is a further process.
            self._process = psutil.Process(self._receive())
        except EOFError as error:
            raise Unreadable(f"{sys.executable} could not be started to read files.") from error
        self._allowances: list[float] = []  # the times that the child has asked for, until they are seen
        self._exceeded = ""

    def call(self, function: Callable[[], T], name: str, seconds: float) -> T | Unreadable:
        assert self._child.stdin
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(done, seconds), daemon=True)
        watcher.start()
        try:
            pickle.dump((function, name, seconds), self._child.stdin)
            self._child.stdin.flush()
            while not isinstance(reply := self._receive(), tuple):
                self._allowances.append(reply)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise Unreadable(
                f"Reading {name} {self._exceeded}, which is over the limit. Split it, or save it again."
                if self._exceeded
                else f"{name} made its reader crash or hang, so it may be damaged. Save it again."
            ) from error
        finally:
            done.set()
            watcher.join()
        result: T | Unreadable = reply[0]
        return result

    def is_alive(self) -> bool:
        return not self._exceeded and self._child.poll() is None

    def memory(self) -> int:
        import psutil

        with suppress(psutil.Error):
            return int(self._process.memory_info().rss)
        return 0

    def kill(self) -> None:
        import psutil

        with suppress(psutil.Error):
            self._process.kill()

    def end(self) -> None:
        with suppress(OSError), self._child:
            self.kill()

    def _receive(self) -> Any:
        assert self._child.stdout
        return pickle.load(self._child.stdout)

    def _watch(self, done: threading.Event, seconds: float) -> None:
        import psutil

        with suppress(psutil.Error):
            started = sum(self._process.cpu_times()[:2])
            while not done.wait(_POLL_SECONDS):
                used = sum(self._process.cpu_times()[:2])
                while self._allowances:
                    started, seconds = used, self._allowances.pop(0)
                if self.memory() > MEMORY_LIMIT:
                    self._exceeded = f"needs more than {MEMORY_LIMIT / 10**9:g} GB of memory"
                elif used - started > seconds:
                    self._exceeded = f"takes more than {seconds:.0f} seconds"
                if self._exceeded:
                    self._process.kill()
                    return


def start_python(code: str, stderr: int | None = None) -> "subprocess.Popen[bytes]":
    """Start a child with this process's import path, less the working folder, whose files must not run."""
    untrusted = {Path.cwd()} - {Path(__file__).parents[__name__.count(".")]}
    path = [entry for entry in sys.path if entry and Path(entry).absolute() not in untrusted]
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
        start_new_session=True,  # Ctrl-C is for the parent to handle.
    )


def serve() -> None:
    """In a child, answer calls on the standard streams until the parent closes them."""
    global _parent
    _parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not mix with the messages.
    with suppress(EOFError, BrokenPipeError):
        _send(os.getpid())
        while True:
            function, name, seconds = pickle.load(sys.stdin.buffer)
            report_progress(seconds)
            _send((_outcome(function, name),))
            faulthandler.cancel_dump_traceback_later()


def _outcome(function: Callable[[], T], name: str) -> T | Unreadable:
    try:
        return function()
    except Unreadable as error:
        return error
    except OSError as error:
        return Unreadable(f"{name} cannot be opened: {error.strerror or error}.")
    except BaseException as error:  # noqa: BLE001  (A panic in a Rust library is not an Exception.)
        cause = f"{type(error).__name__}: {error}"[:200]
        return Unreadable(f"{name} could not be read, and may be damaged ({cause}). Save it again.")


def _send(message: object) -> None:
    assert _parent
    pickle.dump(message, _parent)
    _parent.flush()
