"""Loads what a run will need later while it waits for the model's first reply."""

import threading
from functools import cache
from importlib import import_module

from headway.tools.web import http

AFTER_S = 0.2  # by when the request is on its way


@cache
def preload(uses_web: bool) -> None:
    def load() -> None:
        if not threading.main_thread().is_alive():
            return
        if uses_web:
            http.prepare()
        import_module("headway.answers.export.report")
        import_module("headway.answers.export.file_bytes")
        import_module("headway.answers.check").Checker({}).claim("Warming up on 1 May.", [])  # its patterns

    timer = threading.Timer(AFTER_S, load)
    timer.daemon = False  # an import that is cut off by the exit can crash it
    timer.start()
