"""One event loop on a daemon thread, on which all network work runs.

Nodes stay synchronous and hand their coroutines to this loop. That gives shared connections, real
deadlines and cancellation, and it works under a script, Jupyter and Studio with no loop patching.
"""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

_loop_lock = threading.Lock()
_loops: list[asyncio.AbstractEventLoop] = []


class Stopped(BaseException):
    """Raised in work that a stop request cancelled. Like KeyboardInterrupt, it is not a failure."""


class Stop:
    """A run's cancellation token. Any thread may call `request` to cancel the run's pending coroutines."""

    def __init__(self) -> None:
        self.requested = False
        self.in_flight: set[Future[Any]] = set()

    def request(self) -> None:
        self.requested = True
        for future in self.in_flight.copy():
            future.cancel()


def loop() -> asyncio.AbstractEventLoop:
    with _loop_lock:
        if not _loops:
            _loops.append(asyncio.new_event_loop())
            threading.Thread(target=_loops[0].run_forever, name="headway-loop", daemon=True).start()
        return _loops[0]


def wait(work: Coroutine[Any, Any, T], stop: Stop | None = None) -> T:
    """Run a coroutine on the background loop and block until it ends."""
    stop = stop or Stop()
    future = asyncio.run_coroutine_threadsafe(work, loop())
    stop.in_flight.add(future)
    try:
        if stop.requested:
            future.cancel()
        return future.result()
    except CancelledError:
        raise Stopped from None
    finally:
        future.cancel()
        stop.in_flight.discard(future)


async def in_thread(work: Callable[..., T], *args: Any) -> T:
    """Like `asyncio.to_thread`, but on a daemon thread, so work that hangs blocks no timeout or exit."""
    future: Future[T] = Future()
    context = contextvars.copy_context()

    def run() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(context.run(work, *args))
        except BaseException as error:  # noqa: BLE001 - raised again in the awaiting task
            with suppress(RuntimeError):
                future.set_exception(error)

    threading.Thread(target=run, name="headway-work", daemon=True).start()
    return await asyncio.wrap_future(future)
