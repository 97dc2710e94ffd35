"""The process that a graph runs in: what it was given, and a session for each run that it drives."""

import threading
from collections.abc import Mapping
from typing import Any

from langgraph.store.base import BaseStore

from headway.checkpoints.run_records import RunRecord, label
from headway.checkpoints.run_store import RunStore
from headway.errors import UsageError
from headway.research.budget import LIMITS
from headway.research.resources import RunHandle, split
from headway.settings import Settings, flag, read_settings

IDLE_HANDLES = 64


class ResourceCache:
    def __init__(self, **given: Any) -> None:
        self.given = given
        self.driven: dict[str, RunHandle] = {}  # by `Agent`, which opens and closes them itself
        self._others: dict[tuple[str, str], RunHandle] = {}  # by a server, or by calls on the bare graph
        self._finding = threading.Lock()

    def overrides(self, context: Any) -> dict[str, Any]:
        """The settings that a caller of the graph chose for this run."""
        return dict(context or {})

    def handle(self, run_id: str, store: BaseStore, context: Any) -> RunHandle:
        if handle := self.driven.get(run_id):
            return handle
        overrides = self.overrides(context)
        with self._finding:
            key = (run_id, repr(overrides))
            handle = self._others.pop(key, None) or self.new_handle(run_id, store, overrides)
            self._others[key] = handle
            if len(self._others) > IDLE_HANDLES:
                del self._others[next(iter(self._others))]
        return handle

    def new_handle(
        self, run_id: str, store: BaseStore, overrides: Mapping[str, Any], like: RunRecord | None = None
    ) -> RunHandle:
        """With the settings that the run has kept, or those of the run `like` from which it stems."""
        record = RunStore(store, run_id).record() or like
        given, objects = split(self.given | {k: v for k, v in overrides.items() if v is not None})
        settings = read_settings((_kept(record) if record else {}) | given)
        return RunHandle(RunStore(store, run_id, settings.redact), settings, objects)


def _kept(record: RunRecord) -> dict[str, Any]:
    """A run keeps its settings. A changed variable replaces a budget, or what no flag or keyword chose."""
    now, then = read_settings({}).storable(), record["environment"]
    changed = {
        name
        for name, value in now.items()
        if value != then.get(name) and (name in LIMITS or record["settings"].get(name) == then.get(name))
    }
    known = Settings.model_fields.keys() - changed
    return {name: value for name, value in record["settings"].items() if name in known}


def configured(record: RunRecord, handle: RunHandle) -> RunRecord:
    """The record, with what another process needs to take the run up."""
    settings, model = handle.settings.storable(), handle.model
    environment = dict(handle.environment)
    if handle.objects.model:
        settings.pop("model", None)
    elif model and not settings.get("model"):
        settings["model"] = environment["model"] = model.name
    if handle.settings.docs:  # no variable that turns up later may take private text to the web
        settings["web"] = handle.settings.uses_web
    unstored = [name for name in handle.settings.model_fields_set - settings.keys() if name.endswith("_url")]
    objects = {
        "model": [type(handle.objects.model).__name__] if handle.objects.model else [],
        "tools": handle.custom_tools if handle.objects.tools else [],
        "settings": unstored,
    }
    return {**record, "settings": settings, "environment": environment, "objects": objects}


def check_equipped(handle: RunHandle, record: RunRecord) -> None:
    """What cannot be stored must be given again, rather than be replaced by something else unasked."""
    needs, run = record["objects"], f"Run {label(record)}"
    if needs.get("model") and not (handle.objects.model or handle.settings.model):
        raise UsageError(
            f"{run} used a model given in Python ({needs['model'][0]}). "
            "Give it again with Agent(model=...), or name another with --model."
        )
    if missing := [name for name in needs.get("tools", []) if name not in handle.custom_tools]:
        raise UsageError(
            f"{run} needs your tools again: {', '.join(missing)}. "
            "Give them with Agent(tools=[...]) or --tool module:name."
        )
    if missing := [
        name for name in needs.get("settings", []) if name not in handle.settings.model_fields_set
    ]:
        raise UsageError(f"{run} needs {flag(missing[0])} again. It holds a password, and so was not stored.")
