"""What all of the user's tools share, however they were written: checked arguments and a citable result."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from headway.background import in_thread
from headway.tools.custom import values
from headway.tools.custom.outcomes import Call, outcome_of
from headway.tools.tool import Context, Outcome, Tool


@dataclass(frozen=True)
class Callee:
    name: str
    description: str
    schema: dict[str, Any]
    call: Callable[[dict[str, Any]], Awaitable[object]]  # gives the tool's own value, or raises Failed
    read_only: bool
    return_direct: bool = False


class Failed(Exception):
    """The tool failed in a way whose kind is known."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.detail)
        self.outcome = outcome


def as_tool(callee: Callee) -> Tool:
    async def run(args: dict[str, Any], context: Context) -> Outcome:
        if problem := _misfit(args, callee.schema):
            return Outcome("bad_arguments", problem)
        call = Call(callee.name, args, callee.read_only, callee.return_direct)
        try:
            return await in_thread(outcome_of, await callee.call(args), call, context)
        except Failed as failure:
            return failure.outcome

    return Tool(callee.name, callee.description, callee.schema, run, callee.read_only, callee.return_direct)


async def off_loop(work: Callable[..., Any], *args: Any) -> Any:
    """Run the user's code on a thread of its own, and await what it gives if that is awaitable."""

    def guarded() -> Any:
        try:
            return work(*args)
        except StopIteration as error:  # a future cannot carry it, so the call would hang until its deadline
            raise RuntimeError("StopIteration") from error

    value = await in_thread(guarded)
    value = await value if inspect.isawaitable(value) else value
    return await _drained(value) if isinstance(value, AsyncIterator) else value


async def _drained(stream: AsyncIterator[Any]) -> list[Any]:
    items = []
    async for item in stream:
        items.append(item)
        if len(items) > values.MAX_ITEMS:  # one too many, so that the result is refused
            break
    return items


def _misfit(args: dict[str, Any], schema: dict[str, Any]) -> str:
    """Most tools drop an argument that they do not know, and answer a different question in silence."""
    known = schema.get("properties", {})
    takes_any = schema.get("additionalProperties") or {"$ref", "allOf", "anyOf", "oneOf"} & schema.keys()
    unknown = [] if takes_any else [name for name in args if name not in known]
    missing = [name for name in schema.get("required", []) if name not in args]
    problems = [f"There is no argument {name!r}." for name in unknown]
    problems += [f"The argument {name!r} is missing." for name in missing]
    return f"{' '.join(problems)} It takes: {', '.join(known) or 'no arguments'}." if problems else ""
