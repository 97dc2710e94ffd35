"""Errors that reach the user. Each message names the cause and the remedy."""

import importlib
from types import ModuleType


class HeadwayError(Exception):
    """The request could not be carried out. Work that was already saved is intact."""

    exit_code = 1
    run_id: str | None = None  # The run that this error stopped, which can be resumed.


class UsageError(HeadwayError, ValueError):
    """The request itself is wrong: a bad setting, a missing folder, an unknown run."""

    exit_code = 2


def install_command(extra: str) -> str:
    return f'pip install ".[{extra}]" (in Headway\'s checkout)'


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UsageError(f"This needs the '{extra}' extra. Install it: {install_command(extra)}") from error
