"""Collects the user's tools from Python objects, from --tool specs and from MCP servers."""

import hashlib
import importlib
import importlib.util
import re
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from headway.errors import UsageError, require
from headway.settings import Settings
from headway.tools.custom.adapter import CustomTool, as_tool
from headway.tools.custom.functions import UNNAMED, from_function
from headway.tools.custom.langchain import from_langchain
from headway.tools.custom.mcp import from_servers
from headway.tools.tool import Tool

_loading = threading.RLock()  # The runs of a batch start together, and a module must run only once.


def custom_tools(objects: Sequence[object], settings: Settings) -> list[Tool]:
    """The tools given as objects and named in the settings. Blocks, so call it off the background loop."""
    given = [_Given(item) for item in _flatten(objects)]
    for spec in settings.tool:
        loaded = _load_spec(spec)
        name = "" if isinstance(loaded, list | tuple) else spec.rpartition(":")[2]
        given += [_Given(item, name) for item in _flatten([loaded])]
    distinct = {id(one.item): one for one in given}.values()
    tools = [custom for one in distinct for custom in _convert(one)]
    if settings.mcp:
        tools += from_servers(settings.mcp, settings.tool_timeout)
    return [as_tool(custom) for custom in _with_unique_names(tools)]


@dataclass(frozen=True, eq=False)
class _Given:
    """A cache key by object identity. Tools are often unhashable, and two equal ones may differ."""

    item: Any
    name: str = ""  # for a function that has none of its own

    def __hash__(self) -> int:
        return id(self.item)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Given) and other.item is self.item and other.name == self.name


def _flatten(objects: Iterable[object]) -> Iterator[object]:
    for item in objects:
        if isinstance(item, list | tuple):
            yield from _flatten(item)
        else:
            yield item


@lru_cache(maxsize=256)
def _convert(given: _Given) -> list[CustomTool]:
    item = given.item
    if isinstance(item, type):
        raise UsageError(f"{item.__name__} is a class. Give an instance of it as the tool.")
    if hasattr(item, "tool_call_schema"):
        return [from_langchain(item)]
    if hasattr(item, "get_tools"):
        return [from_langchain(tool) for tool in item.get_tools()]
    if callable(item):
        return [from_function(item, given.name)]
    raise UsageError(
        f"{given.name or 'One of the tools'} is of type {type(item).__name__}, which is not a tool. "
        "Give a function, a LangChain tool or toolkit, or a list of them."
    )


def _with_unique_names(tools: Iterable[CustomTool]) -> Iterator[CustomTool]:
    taken: set[str] = set()
    for custom in tools:
        name = re.sub(r"[^\w.-]+", "_", custom.name)
        if name in taken and name == UNNAMED:
            name = f"{UNNAMED}_{len(taken) + 1}"
        if name in taken:
            raise UsageError(f"Two tools are named '{name}'. Rename one of them, or leave it out.")
        taken.add(name)
        yield replace(custom, name=name)


def _load_spec(spec: str) -> object:
    """Import the object that a --tool setting names."""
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
        # The working folder joins the path only if it is needed, since libraries try optional imports.
        if importlib.util.find_spec(source.partition(".")[0]) is None:
            _add_to_path(Path.cwd())
        return importlib.import_module(source)
    except (Exception, SystemExit) as error:  # the user's module may raise anything as it runs
        raise UsageError(
            f"Could not import '{source}' ({type(error).__name__}: {error}). "
            "Name a module in the current folder or an installed one, or a file as path/file.py:name."
        ) from error


@cache
def _import_file(path: Path) -> ModuleType:
    # The module gets a unique name, so that a file such as `random.py` shadows no other module.
    name = f"{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None  # A .py file always has both.
    _add_to_path(path.parent)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _add_to_path(folder: Path) -> None:
    # The folder goes last, so that its files cannot shadow a library that Headway imports later.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        importlib.invalidate_caches()


@cache
def _from_catalogue(name: str) -> object:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The package warns on import that it is deprecated.
        catalogue = require("langchain_community.agent_toolkits.load_tools", "community")
        if name not in (names := catalogue.get_all_tool_names()):
            raise UsageError(f"langchain-community has no '{name}'. It has: {', '.join(sorted(names))}.")
        try:
            return catalogue.load_tools([name])
        except Exception as error:  # Each tool raises a different error for a missing key or package.
            raise UsageError(
                f"community:{name} could not be set up: {_reason(error)} "
                "If it needs options, build it in a file of your own and name it as module:name."
            ) from error


def _reason(error: Exception) -> str:
    # Pydantic's own message would quote the tool's settings, keys included.
    if hasattr(error, "errors"):
        return " ".join(problem["msg"] for problem in error.errors())
    return str(error)
