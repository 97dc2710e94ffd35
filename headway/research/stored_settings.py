"""The settings that a run's record keeps, so that another process can resume the run as it was started."""

from typing import Any

from headway.checkpoints.run_records import RunRecord, label
from headway.errors import UsageError
from headway.research.budget import LIMITS
from headway.research.run_handle import RunHandle
from headway.settings import Settings, flag, read_settings


def kept_settings(record: RunRecord) -> dict[str, Any]:
    """Return the stored settings, less those that an environment variable now replaces.

    A variable that has changed replaces a budget, and any setting that no flag or keyword chose.
    """
    now, then = read_settings({}).storable(), record["environment"]
    changed = {
        name
        for name, value in now.items()
        if value != then.get(name) and (name in LIMITS or record["settings"].get(name) == then.get(name))
    }
    known = Settings.model_fields.keys() - changed
    return {name: value for name, value in record["settings"].items() if name in known}


def with_settings(record: RunRecord, handle: RunHandle) -> RunRecord:
    """Return the record with the handle's settings, and with the names of what could not be stored."""
    settings, environment = handle.settings.storable(), dict(handle.environment)
    resources = handle.resources
    if handle.objects.model:
        settings.pop("model", None)
    elif resources and resources.model and not settings.get("model"):
        settings["model"] = environment["model"] = resources.model.name
    if handle.settings.docs:  # A variable that is set later must not take private text to the web.
        settings["web"] = handle.settings.uses_web
    unstored = [name for name in handle.settings.model_fields_set - settings.keys() if name.endswith("_url")]
    objects = {
        "model": [type(handle.objects.model).__name__] if handle.objects.model else [],
        "verify_model": [type(handle.objects.verify_model).__name__] if handle.objects.verify_model else [],
        "tools": list(resources.custom_tools) if resources and handle.objects.tools else [],
        "settings": unstored,
    }
    return {**record, "settings": settings, "environment": environment, "objects": objects}


def check_objects_given(handle: RunHandle, record: RunRecord) -> None:
    """Refuse to go on without what could not be stored, rather than use something else in its place."""
    needs, run = record["objects"], f"Run {label(record)}"
    if needs.get("model") and not (handle.objects.model or handle.settings.model):
        raise UsageError(
            f"{run} used a model given in Python ({needs['model'][0]}). "
            "Give it again with Agent(model=...), or name another with --model."
        )
    if needs.get("verify_model") and not (handle.objects.verify_model or handle.settings.verify_model):
        raise UsageError(
            f"{run} used a verifier given in Python ({needs['verify_model'][0]}). "
            "Give it again with Agent(verify_model=...), or name another with --verify-model."
        )
    if missing := [name for name in needs.get("tools", []) if name not in handle.open().custom_tools]:
        raise UsageError(
            f"{run} needs your tools again: {', '.join(missing)}. "
            "Give them with Agent(tools=[...]) or --tool module:name."
        )
    if missing := [
        name for name in needs.get("settings", []) if name not in handle.settings.model_fields_set
    ]:
        raise UsageError(f"{run} needs {flag(missing[0])} again. It holds a password, and so was not stored.")
