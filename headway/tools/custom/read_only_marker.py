"""The `read_only` decorator, which marks a tool as having no side effects."""

import functools
import inspect
from typing import Any, TypeVar, cast

T = TypeVar("T")

_MARK = "__headway_read_only__"


def read_only(tool: T) -> T:
    """Mark a function or LangChain tool as safe to run again, and its results as safe to reuse."""
    original: Any = tool
    if hasattr(original, "tool_call_schema"):
        metadata = {**(original.metadata or {}), "read_only": True}
        return cast(T, original.model_copy(update={"metadata": metadata}))
    if not callable(original):
        raise TypeError(f"read_only takes a function or a LangChain tool, not {type(tool).__name__}.")

    # A wrapper leaves the original unmarked, and suits bound methods, which take no attributes.
    def call(*args: Any, **kwargs: Any) -> Any:
        return original(*args, **kwargs)

    async def acall(*args: Any, **kwargs: Any) -> Any:
        return await original(*args, **kwargs)

    marked = functools.wraps(original)(acall if inspect.iscoroutinefunction(original) else call)
    setattr(marked, _MARK, True)
    return cast(T, marked)


def is_read_only(tool: object) -> bool:
    if isinstance(tool, functools.partial):
        return is_read_only(tool.func)
    return getattr(tool, _MARK, False) is True
