"""Recognise tool calls in the notations that models are trained to write.

Headway asks for tasks in a JSON reply, but some models call a tool in their own notation regardless.
"""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from headway.models.json_escapes import decode_at

# Each alternative captures the tool's name. The arguments follow as tags or as a JSON object.
MARKUP_START = (
    r"<function=([\w.-]+)>"  # Qwen, Llama
    r'|<(?:invoke|function) name="([\w.-]+)">'  # Claude, MiniMax
    r"|<tool_call>\s*+([\w.-]+)(?=\s*+<)"  # GLM
    r"|\[TOOL_CALLS\]([\w.-]+)(?:\[ARGS\])?"  # Mistral
    r"|\bto=functions\.([\w.-]+)[^{]{0,80}"  # gpt-oss
)
_MARKUP_START = re.compile(MARKUP_START)
_MARKUP_END = re.compile(r"\s*+</(?:function|invoke|tool_call)>")
_PARAMETER = re.compile(
    r'\s*+(?:<parameter(?:=| name=")([\w.-]+)"?>(.*?)</parameter>'
    r"|<arg_key>([\w.-]+)</arg_key>\s*+<arg_value>(.*?)</arg_value>)",
    re.DOTALL,
)
_OBJECT_START = re.compile(r"\s*+(?=\{)")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")


@dataclass(frozen=True)
class ToolCall:
    name: str
    args: Any  # a dictionary, or one encoded as a string


def from_json(value: Any) -> list[ToolCall]:
    """The calls that a decoded JSON value consists of. The list is empty if it is anything else."""
    if isinstance(value, list):
        calls = [from_json(item) for item in value]
        return [call for some in calls for call in some] if all(calls) else []
    if not isinstance(value, dict):
        return []
    for wrapper in ("tool_calls", "tool_call", "function_call", "function"):
        if isinstance(value.get(wrapper), dict | list):
            return from_json(value[wrapper])
    arguments = next((key for key in _ARGUMENT_KEYS if key in value), None)
    name = value.get("name") if value.keys() <= {"name", "id", "type", arguments} else None
    name = value.get("tool") if value.keys() == {"tool", arguments} else name
    if not (arguments and isinstance(name, str)):
        return []
    return [ToolCall(name.removeprefix("functions."), value[arguments] or {})]


def from_markup(text: str, start: int) -> tuple[ToolCall, int]:
    """The call whose `MARKUP_START` is at `start`, and where it ends. An unfinished one is a ValueError."""
    opening = _MARKUP_START.match(text, start)
    assert opening
    name, position = next(filter(None, opening.groups())), opening.end()
    if space := _OBJECT_START.match(text, position):
        args, end = decode_at(json.JSONDecoder(strict=False), text, space.end())
        return ToolCall(name, args), end
    args = {}
    while parameter := _PARAMETER.match(text, position):
        key, value = (group for group in parameter.groups() if group is not None)
        args[key], position = _parameter_value(value), parameter.end()
    if not (closing := _MARKUP_END.match(text, position)):
        raise ValueError(f"the call of {name} is not closed")
    return ToolCall(name, args), closing.end()


def _parameter_value(text: str) -> Any:
    """A list or an object is decoded. Anything else stays text, for the tool's own types to convert."""
    with suppress(ValueError):
        if isinstance(value := json.loads(text), list | dict):
            return value
    return text.removeprefix("\n").removesuffix("\n")


def from_python(text: str) -> list[ToolCall]:
    """The calls in a reply that is nothing but `name(key=value)` or a list of such calls."""
    if not re.match(r"\s*+\[?\w++\(\w++=", text):
        return []
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        body = ast.parse(text.strip(), mode="eval").body
        calls = []
        for node in body.elts if isinstance(body, ast.List) else [body]:
            if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)) or node.args:
                return []
            args = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in node.keywords}
            calls.append(ToolCall(node.func.id, json.loads(json.dumps(args))))
        return calls
    return []
