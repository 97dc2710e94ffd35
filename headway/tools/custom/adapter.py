"""Adapts any of the user's tools to a `Tool`, which checks its arguments and returns citable passages."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from headway.background import in_thread
from headway.tools.custom import values
from headway.tools.custom.outcomes import Call, outcome_of
from headway.tools.tool import Context, Outcome, Tool


@dataclass(frozen=True)
class CustomTool:
    """A function, LangChain tool or MCP tool, in a common form."""

    name: str
    description: str
    schema: dict[str, Any]
    call: Callable[[dict[str, Any]], Awaitable[object]]  # returns the tool's value, or raises ToolFailed
    read_only: bool
    return_direct: bool = False


class ToolFailed(Exception):
    """The tool failed, and the kind of failure is known."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.detail)
        self.outcome = outcome


def as_tool(custom: CustomTool) -> Tool:
    async def run(args: dict[str, Any], context: Context) -> Outcome:
        if problem := _argument_errors(args, custom.schema):
            return Outcome("bad_arguments", problem)
        call = Call(custom.name, args, custom.read_only, custom.return_direct)
        try:
            return await in_thread(outcome_of, await custom.call(args), call, context)
        except ToolFailed as failure:
            return failure.outcome

    return Tool(
        custom.name,
        custom.description,
        custom.schema,
        run,
        custom.read_only,
        custom.return_direct,
        custom=True,
    )


async def run_in_thread(work: Callable[..., Any], *args: Any) -> Any:
    """Run the user's code on a thread of its own, and await the result if it is awaitable."""

    def guarded() -> Any:
        try:
            return work(*args)
        except StopIteration as error:  # A future cannot hold this error, so the call would hang.
            raise RuntimeError("StopIteration") from error

    value = await in_thread(guarded)
    value = await value if inspect.isawaitable(value) else value
    return await _collect(value) if isinstance(value, AsyncIterator) else value


async def _collect(stream: AsyncIterator[Any]) -> list[Any]:
    items = []
    async for item in stream:
        items.append(item)
        if len(items) > values.MAX_ITEMS:  # The extra item makes the size check refuse the result.
            break
    return items


def _argument_errors(args: dict[str, Any], schema: dict[str, Any]) -> str:
    """Describe any unknown or missing arguments. Most tools would silently ignore an unknown one."""
    known = schema.get("properties", {})
    takes_any = schema.get("additionalProperties") or {"$ref", "allOf", "anyOf", "oneOf"} & schema.keys()
    unknown = [] if takes_any else [name for name in args if name not in known]
    missing = [name for name in schema.get("required", []) if name not in args]
    problems = [f"There is no argument {name!r}." for name in unknown]
    problems += [f"The argument {name!r} is missing." for name in missing]
    return f"{' '.join(problems)} It takes: {', '.join(known) or 'no arguments'}." if problems else ""
