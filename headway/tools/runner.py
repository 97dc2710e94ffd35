"""The one way in which a tool is called: under a deadline, and with every failure turned into a value.

Single requests are retried in `service`. A whole call never is, so no side effect happens twice.
"""

import asyncio
from typing import Any

from pydantic import ValidationError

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
        return await tool.run(args, context)
    except ValidationError as error:
        return Outcome("bad_arguments", _problems(error, tool)[:DETAIL_CHARS])
    except BaseException as error:  # noqa: BLE001 - SystemExit from a tool would stop the shared loop
        return Outcome("broken", f"{type(error).__name__}: {error}".removesuffix(": ")[:DETAIL_CHARS])


def _problems(error: ValidationError, tool: Tool) -> str:
    problems = [f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in error.errors()[:3]]
    names = ", ".join(tool.schema.get("properties", {})) or "no arguments"
    return f"{'; '.join(problems)}. {tool.name} takes {names}."
