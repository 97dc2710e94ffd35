"""Converts a LangChain tool to one that Headway can call."""

from typing import TYPE_CHECKING, Any
from uuid import uuid4

from headway.errors import UsageError
from headway.tools.custom.adapter import CustomTool, ToolFailed, run_in_thread
from headway.tools.custom.outcomes import failure
from headway.tools.custom.read_only_marker import is_read_only

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool


def from_langchain(tool: "BaseTool") -> CustomTool:
    from langchain_core.tools import ToolException

    schema = _schema(tool)
    injected = _injected(tool, schema)
    # A ToolMessage flattens the value to text, so one is requested only for handled errors and artifacts.
    handles_errors = tool.handle_tool_error or tool.handle_validation_error
    as_message = injected or handles_errors or tool.response_format == "content_and_artifact"

    async def call(args: dict[str, Any]) -> object:
        tool_call = {"type": "tool_call", "name": tool.name, "args": dict(args), "id": uuid4().hex}
        try:
            return await _invoke(tool, tool_call if as_message else dict(args))
        except ToolException as error:
            raise ToolFailed(failure(tool.name, args, str(error))) from error

    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    read_only = (tool.metadata or {}).get("read_only") is True or is_read_only(function)
    return CustomTool(tool.name, tool.description, schema, call, read_only, tool.return_direct)


def _schema(tool: "BaseTool") -> dict[str, Any]:
    from langchain_core.tools import Tool
    from langchain_core.utils.function_calling import convert_to_openai_function

    if isinstance(tool, Tool) and tool.args_schema is None:
        return {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
    return dict(convert_to_openai_function(tool)["parameters"])


def _injected(tool: "BaseTool", schema: dict[str, Any]) -> list[str]:
    """The arguments that the calling agent must inject. Headway can supply only the call's id."""
    from langchain_core.tools import InjectedToolCallId

    fields = getattr(tool.args_schema, "model_fields", {})
    names = [key for key in fields if key not in schema.get("properties", {}) and fields[key].is_required()]
    for name in names:
        marks = [mark if isinstance(mark, type) else type(mark) for mark in fields[name].metadata]
        if InjectedToolCallId not in marks and not fields[name].alias:
            raise UsageError(
                f"The tool '{tool.name}' needs '{name}' from the agent that hosts it. "
                "Wrap it in a function that supplies that."
            )
    return names


async def _invoke(tool: "BaseTool", request: Any) -> object:
    from langchain_core.tools import BaseTool

    if getattr(tool, "coroutine", None):
        return await tool.ainvoke(request)
    # `ainvoke` would put a sync tool on an executor, where one that hangs keeps the program from ending.
    try:
        return await run_in_thread(tool.invoke, request)
    except NotImplementedError:
        if hasattr(tool, "coroutine") or type(tool)._arun is BaseTool._arun:
            raise
        return await tool.ainvoke(request)
