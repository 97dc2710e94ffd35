"""A file lock for each run. The operating system releases it when the process that holds it dies."""

import threading
from pathlib import Path

from filelock import FileLock, Timeout

from headway.errors import HeadwayError

# `is_held` takes the lock for an instant, so a process that wants to keep it must wait that long.
TIMEOUT_S = 0.3


class RunBusy(HeadwayError):
    """Another process or thread is executing the run."""


class RunLock:
    """A lock that is reentrant for this object from any thread, and excludes every other holder."""

    def __init__(self, home: Path, run_id: str) -> None:
        self.run_id = run_id
        self.path = home / "locks" / run_id
        self._file = FileLock(self.path, thread_local=False, mode=0o600)
        self._count_lock = threading.Lock()

    def __enter__(self) -> None:
        try:
            with self._count_lock:
                self._file.acquire(timeout=TIMEOUT_S)
        except Timeout:
            raise RunBusy(
                f"Run {self.run_id} is already running elsewhere. Wait for it to end, or stop it there."
            ) from None

    def __exit__(self, *error: object) -> None:
        with self._count_lock:
            self._file.release()

    def is_held(self) -> bool:
        try:
            with self._file.acquire(blocking=False):
                return False
        except Timeout:
            return True
