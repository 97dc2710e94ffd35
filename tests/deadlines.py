"""Lets a test reach a long timeout as soon as an event has happened, however slow the machine is."""

import threading
from contextlib import contextmanager

from headway import background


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
