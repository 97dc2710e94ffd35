"""Gathers the user's tools from objects, specs and MCP servers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from headway.errors import UsageError
from headway.settings import Settings
from headway.tools.custom.adapter import Callee, as_tool
from headway.tools.custom.functions import UNNAMED, from_function
from headway.tools.custom.langchain import from_langchain
from headway.tools.custom.mcp import from_servers
from headway.tools.custom.specs import load
from headway.tools.tool import Tool


def custom_tools(objects: Sequence[object], settings: Settings) -> list[Tool]:
    """The tools given as objects and named in the settings. Blocks, so call it off the background loop."""
    given = [_Given(item) for item in _flatten(objects)]
    for spec in settings.tool:
        loaded = load(spec)
        name = "" if isinstance(loaded, list | tuple) else spec.rpartition(":")[2]
        given += [_Given(item, name) for item in _flatten([loaded])]
    distinct = {id(one.item): one for one in given}.values()
    callees = [callee for one in distinct for callee in _convert(one)]
    if settings.mcp:
        callees += from_servers(settings.mcp, settings.tool_timeout)
    return [as_tool(callee) for callee in _named(callees)]


@dataclass(frozen=True, eq=False)
class _Given:
    """An object as a cache key. Tools are often unhashable, and two that compare equal may differ."""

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
def _convert(given: _Given) -> list[Callee]:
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


def _named(callees: Iterable[Callee]) -> Iterator[Callee]:
    taken: set[str] = set()
    for callee in callees:
        name = re.sub(r"[^\w.-]+", "_", callee.name)
        if name in taken and name == UNNAMED:
            name = f"{UNNAMED}_{len(taken) + 1}"
        if name in taken:
            raise UsageError(f"Two tools are named '{name}'. Rename one of them, or leave it out.")
        taken.add(name)
        yield replace(callee, name=name)
