"""The user's own tools: functions, LangChain tools and MCP servers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from headway.tools.custom.collect import custom_tools

__all__ = ["custom_tools"]


def __getattr__(name: str) -> object:
    # The import is lazy, so that importing `headway.read_only` does not load the rest of this package.
    if name == "custom_tools":
        from headway.tools.custom.collect import custom_tools

        return custom_tools
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
