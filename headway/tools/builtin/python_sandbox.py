"""The `python` tool: the model's code, run in a process that has no files, network or environment."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from headway.background import in_thread
from headway.caveats import Caveat
from headway.errors import require
from headway.evidence import Passage
from headway.tools.custom.values import TooLarge, text_of
from headway.tools.tool import Context, Outcome, Tool

SECONDS = 10.0
MEMORY_BYTES = 256_000_000
PRINTED_BYTES = 1_000_000

_DESCRIPTION = "Run Python (no packages, files or network; no state kept). Gives prints and the last value."


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    code: str = Field(min_length=1, max_length=50_000)


def python_tool() -> Tool:
    monty = require("pydantic_monty", "python")

    async def run(args: dict[str, Any], context: Context) -> Outcome:
        code = Arguments.model_validate(args).code
        try:
            output = await _output(monty, code)
        except (monty.MontySyntaxError, monty.MontyRuntimeError) as error:
            return Outcome("bad_arguments", error.display()[-1000:])
        except (monty.MontyCrashedError, monty.MontyConversionError, TooLarge) as error:
            return Outcome("bad_arguments", f"The code was stopped: {error}")
        return _outcome(code, output, context.budget)

    return Tool("python", _DESCRIPTION, Arguments.model_json_schema(), run)


async def _output(monty: Any, code: str) -> str:
    limits = {"max_feed_duration_secs": SECONDS, "max_memory": MEMORY_BYTES}
    printed = monty.CollectString(PRINTED_BYTES)
    async with (
        monty.AsyncMonty() as pool,
        pool.checkout(limits=limits, os_policy={"sleep": "zero"}) as session,
    ):
        value = await session.feed_run(code, print_callback=printed)
    last = "" if value is None else await in_thread(text_of, value)
    return f"{text_of(printed.output).rstrip()}\n{last}".strip("\n")


def _outcome(code: str, output: str, budget: int) -> Outcome:
    if not output.strip():
        return Outcome("bad_arguments", "The code gave no output. Print the result.")
    about = ""
    if len(output) > budget:
        about = f"Only the start of {len(output):,} characters of output."
        output = output[:budget].rpartition(" " if "\n" not in output[:budget] else "\n")[0]
    if not output:  # Cutting inside a word could turn a number into a different one.
        return Outcome("bad_arguments", f"The output is longer than {budget:,} characters. Print less.")
    passage = Passage(
        output,
        "Python",
        "tool:python",
        "computation",
        about=about,
        computation=code,
        typed=_typed(code, output),
    )
    cut = Caveat(kind="cut", source=passage.url, text=f"The output of Python code was cut. {about}")
    return Outcome("ok", passages=[passage], caveats=[cut] if about else [])


def _typed(code: str, output: str) -> list[str]:
    """The code's literals, and its identifiers that appear in the output: all that the model supplied."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError):  # The sandbox accepts newer syntax than this Python.
        return list(dict.fromkeys(re.findall(r"\d+(?:\.\d+)?|\w+", code)))
    formatting = {part for node in ast.walk(tree) for part in _formatting(node)}
    constants = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in formatting]
    constants.sort(key=lambda node: (node.lineno, node.col_offset))
    data = [node.value for node in constants if not isinstance(node.value, bool | None)]
    literals = [text for value in data if re.search(r"\w", text := text_of(value).strip())]
    covered = set(re.findall(r"\w+", " ".join(literals)))
    shown = set(re.findall(r"\w+", output)) - covered
    return list(
        dict.fromkeys([*literals, *(name for name in re.findall(r"\b[^\W\d]\w*", code) if name in shown)])
    )


def _formatting(node: ast.AST) -> Iterator[ast.AST]:
    """The constants in a node that only index or format a value, and so do not count as data."""
    match node:
        case ast.FormattedValue(format_spec=ast.JoinedStr(values=parts)):
            yield from parts
        case ast.Call(func=ast.Name(id="round"), args=[_, digits]):
            yield digits
        case ast.Subscript(slice=ast.Constant(value=0 | 1) as index):
            yield index
        case ast.Subscript(slice=ast.UnaryOp(operand=ast.Constant(value=1) as index)):
            yield index
