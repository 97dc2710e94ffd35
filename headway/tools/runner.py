"""Calls a tool under a deadline, and turns every failure into an `Outcome`.

Single requests are retried in service_client.py. A whole call never is, so no side effect happens twice.
"""

import asyncio
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from headway.tools.signature import takes_any_argument
from headway.tools.tool import Context, Outcome, Tool

DETAIL_CHARS = 500


async def call(tool: Tool, args: dict[str, Any], context: Context, seconds: float) -> Outcome:
    """Run a tool for at most `seconds`. Nothing is raised but the caller's own cancellation."""
    # A task of its own, so that a tool which ignores its cancellation cannot outstay the deadline.
    task = asyncio.create_task(_contained(tool, args, context))
    try:
        done, _ = await asyncio.wait([task], timeout=seconds)
    finally:
        task.cancel()
    return task.result() if done else Outcome("timed_out", f"{tool.name} did not finish in {seconds:.3g} s.")


async def _contained(tool: Tool, args: dict[str, Any], context: Context) -> Outcome:
    try:
        known, ignored = _without_unknown(args, tool)
        outcome = await tool.run(known, context)
        if not ignored:
            return outcome
        return replace(
            outcome, detail=f"{outcome.detail} Ignored {', '.join(ignored)}: {_takes(tool)}".lstrip()
        )
    except ValidationError as error:
        return Outcome("bad_arguments", _problems(error, tool)[:DETAIL_CHARS])
    except BaseException as error:  # noqa: BLE001 - SystemExit from a tool would stop the shared loop
        return Outcome("broken", f"{type(error).__name__}: {error}".removesuffix(": ")[:DETAIL_CHARS])


def _without_unknown(args: dict[str, Any], tool: Tool) -> tuple[dict[str, Any], list[str]]:
    """Drop the unknown arguments that cannot change what the call does, and return their names too.

    Those are blank ones and ones that repeat a known argument. A built-in look-up can do without any
    other too, since its result says what it is. Other tools refuse the call, which may mean something else.
    """
    names = tool.schema.get("properties", {})
    if takes_any_argument(tool):
        return args, []
    known = [value for name, value in args.items() if name in names and isinstance(value, str)]
    is_lookup = (
        tool.read_only and not tool.custom and all(name in args for name in tool.schema.get("required", []))
    )
    ignored = [
        name
        for name, value in args.items()
        if name not in names and (is_lookup or value in (None, "", [], {}) or value in known)
    ]
    return {name: value for name, value in args.items() if name not in ignored}, ignored


def _problems(error: ValidationError, tool: Tool) -> str:
    problems = [f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in error.errors()[:3]]
    return f"{'; '.join(problems)}. {_takes(tool)}"


def _takes(tool: Tool) -> str:
    return f"{tool.name} takes {', '.join(tool.schema.get('properties', {})) or 'no arguments'}."
