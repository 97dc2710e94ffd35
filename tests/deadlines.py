"""Lets a test wait for an event, or reach a long timeout once it happens, however slow the machine is."""

import threading
import time
from contextlib import contextmanager

from headway import background


def until(condition, seconds=90):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


@contextmanager
def skipping_ahead(seconds, *, once):
    """When `once()` is true, move the clock of Headway's event loop forward, which fires the timeouts due."""
    loop, over = background.loop(), threading.Event()

    def skip():
        before = loop.time
        loop.time = lambda: before() + seconds

    def watch():
        while not over.wait(0.01):
            if once():
                loop.call_soon_threadsafe(skip)
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        over.set()
