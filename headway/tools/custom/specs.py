"""Finds the object that a --tool setting names."""

import hashlib
import importlib
import importlib.util
import sys
import threading
import warnings
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType

from headway.errors import UsageError, require

_loading = threading.RLock()  # the runs of a batch start together, and a module must run only once


def load(spec: str) -> object:
    source, _, name = spec.rpartition(":")
    if not source or not name:
        raise UsageError(f"The tool '{spec}' should be module:name, path/file.py:name or community:name.")
    with _loading:
        if source == "community":
            return _from_catalogue(name)
        module = _import(source)
    try:
        return attrgetter(name)(module)
    except AttributeError:
        defined = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        choices = f" It has: {', '.join(defined[:20])}." if defined else ""
        raise UsageError(f"'{source}' has no '{name}'.{choices}") from None


def _import(source: str) -> ModuleType:
    try:
        if source.endswith(".py"):
            return _import_file(Path(source).expanduser().resolve())
        _search_in(Path.cwd())
        return importlib.import_module(source)
    except (Exception, SystemExit) as error:  # the user's module may raise anything as it runs
        raise UsageError(
            f"Could not import '{source}' ({type(error).__name__}: {error}). "
            "Name a module in the current folder or an installed one, or a file as path/file.py:name."
        ) from error


@cache
def _import_file(path: Path) -> ModuleType:
    # A name of its own, so that the user's `random.py` or two files called `tools.py` replace nothing.
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None  # it ends in .py
    _search_in(path.parent)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _search_in(folder: Path) -> None:
    # Last on the path, so that no file there can stand in for a library that Headway imports later.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        importlib.invalidate_caches()


@cache
def _from_catalogue(name: str) -> object:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the package announces its retirement on import
        catalogue = require("langchain_community.agent_toolkits.load_tools", "community")
        if name not in (names := catalogue.get_all_tool_names()):
            raise UsageError(f"langchain-community has no '{name}'. It has: {', '.join(sorted(names))}.")
        try:
            return catalogue.load_tools([name])
        except Exception as error:  # each entry has its own way to ask for a key or a package
            raise UsageError(
                f"community:{name} could not be set up: {_reason(error)} "
                "If it needs options, build it in a file of your own and name it as module:name."
            ) from error


def _reason(error: Exception) -> str:
    # Pydantic's own message would quote the tool's settings, keys included.
    if hasattr(error, "errors"):
        return " ".join(problem["msg"] for problem in error.errors())
    return str(error)
