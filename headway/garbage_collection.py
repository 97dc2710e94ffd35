"""Avoids two kinds of garbage collection that achieve nothing: while many objects are made, and at exit."""

import atexit
import gc
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import compress
from typing import Any

_FROZEN_BY_PYTHON = 1000  # Python 3.12 counts a few hundred objects as frozen. A real freeze has thousands.
_BUFFERED_FILES = frozenset({io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom})
# The packages whose finalizers only release what the system releases anyway, such as sockets and locks.
_NOTHING_TO_SAVE = frozenset(
    {"builtins", "_io", "_asyncio", "asyncio", "socket", "ssl", "subprocess", "filelock", "headway"}
    | {"openai", "langchain_openai", "anthropic", "langchain_anthropic"}
)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Imports and the PDF reader create many objects and almost no cycles, so collecting is wasted work."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_freeze_count() < _FROZEN_BY_PYTHON:  # What the caller has frozen must stay so.
            # This makes the new objects old, so that the next collection does not visit them all.
            gc.freeze()
            gc.unfreeze()
        if was_on:
            gc.enable()


@cache
def skip_collection_at_exit() -> None:
    """Save the half second that Python takes to free the libraries' objects, unless work could be lost.

    Programs rely on that collection to flush a file that they left open, or to call an object's `__del__`.
    If there is such a file, or an object whose `__del__` may save something, the exit is the usual one.
    """
    atexit.register(_freeze_if_safe)


def _freeze_if_safe() -> None:
    objects = gc.get_objects()
    kinds = list(map(type, objects))
    finalized = {kind for kind in set(kinds) if hasattr(kind, "__del__")}
    if any(kind.__module__.partition(".")[0] not in _NOTHING_TO_SAVE for kind in finalized):
        return
    files = compress(objects, map(_BUFFERED_FILES.__contains__, kinds))
    if not any(map(_may_need_flushing, files)):
        # Python releases a module's globals only if something refers to the module, as this cycle will.
        cycle: list[object] = [sys.modules.get("__main__")]
        cycle.append(cycle)
        gc.freeze()


def _may_need_flushing(file: Any) -> bool:
    flushed_anyway = (sys.stdout, sys.stderr)
    if any(file is stream or file is getattr(stream, "buffer", None) for stream in flushed_anyway):
        return False
    try:
        return bool(file.writable() and not file.closed)
    except ValueError:  # It is closed or detached.
        return False
