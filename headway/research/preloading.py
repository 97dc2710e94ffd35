"""Loads what a run will need later while it waits for the model's first reply."""

import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module

from headway.tools.web import http

AFTER_S = 0.2  # by when the request is on its way


@cache
def preload(uses_web: bool) -> None:
    def load() -> None:
        main = threading.main_thread()
        main.join(AFTER_S)  # Unlike a sleep, this does not hold up a program that ends sooner.
        for step in _steps(uses_web):
            if main.is_alive():
                step()

    # It is not a daemon, since an import that is cut off by the exit can crash it.
    threading.Thread(target=load, name="headway-preload", daemon=False).start()


def _steps(uses_web: bool) -> Iterator[Callable[[], object]]:
    """In the order in which a run needs them."""
    if uses_web:
        yield http.prepare
        yield partial(import_module, "headway.reading.formats.html")
    yield partial(import_module, "headway.research.draft_check")
    yield lambda: import_module("headway.answers.check").Checker({}).claim("Warming up on 1 May.", [])
    yield partial(import_module, "headway.answers.export.file_bytes")
    yield lambda: import_module("headway.answers.export.report").prepare()
