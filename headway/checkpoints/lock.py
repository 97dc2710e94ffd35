"""One lock per run. The system frees it when its process dies, however that happens."""

import threading
from pathlib import Path

from filelock import FileLock, Timeout

from headway.errors import HeadwayError

# `is_held` takes a lock for an instant, which must not turn a real taker away.
PATIENCE_S = 0.3


class RunBusy(HeadwayError):
    pass


class RunLock:
    """Whoever has this object may enter it many times, from any thread; nobody else may."""

    def __init__(self, home: Path, run_id: str) -> None:
        self.run_id = run_id
        self.path = home / "locks" / run_id
        self._file = FileLock(self.path, thread_local=False)
        self._counting = threading.Lock()

    def __enter__(self) -> None:
        try:
            with self._counting:
                self._file.acquire(timeout=PATIENCE_S)
        except Timeout:
            raise RunBusy(
                f"Run {self.run_id} is already running elsewhere. Wait for it to end, or stop it there."
            ) from None

    def __exit__(self, *error: object) -> None:
        with self._counting:
            self._file.release()

    def is_held(self) -> bool:
        try:
            with self._file.acquire(blocking=False):
                return False
        except Timeout:
            return True
