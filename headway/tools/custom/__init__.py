"""The user's own tools: functions, LangChain tools and MCP servers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headway.tools.custom.collect import own_tools

__all__ = ["own_tools"]


def __getattr__(name: str) -> object:
    # `headway.read_only` passes through this package, and should not pay for the rest of it.
    if name == "own_tools":
        from headway.tools.custom.collect import own_tools

        return own_tools
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
