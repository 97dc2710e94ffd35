"""Headway: a research agent that never spins, never passes off a guess, and never loses work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from headway.deferred_imports import defer_imports
from headway.garbage_collection import collector_paused, skip_collection_at_exit

if TYPE_CHECKING:
    from headway.agent import Agent
    from headway.errors import HeadwayError, UsageError
    from headway.events import Event
    from headway.runs.run import Run
    from headway.tools.custom.read_only_marker import read_only

__all__ = ["Agent", "Event", "HeadwayError", "Run", "UsageError", "read_only"]

# Loaded on first use: LangGraph takes a second to import, and most commands do without it.
_MODULES = {
    "Agent": "agent",
    "Event": "events",
    "HeadwayError": "errors",
    "Run": "runs.run",
    "UsageError": "errors",
    "read_only": "tools.custom.read_only_marker",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'headway' has no attribute '{name}'")
    if name == "Agent":
        defer_imports()
        skip_collection_at_exit()
    with collector_paused():
        return getattr(import_module(f"headway.{_MODULES[name]}"), name)
