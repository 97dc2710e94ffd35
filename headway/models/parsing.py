"""Parse a model's output into a validated reply. Common slips are repaired; ambiguous output is refused."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from headway.models import tool_calls
from headway.models.json_escapes import decode_at, escape_stray_backslashes
from headway.models.tool_calls import ToolCall

R = TypeVar("R", bound=BaseModel)

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_END = re.compile(rf"</{_THOUGHT}>")
_THOUGHT_START = re.compile(rf"<{_THOUGHT}>")
_JSON_START = r"""\{\s*+(?:["'}]|\w++\s*+:)|\[\s*+[{"]"""
_NEXT_ITEM = re.compile(rf"</?{_THOUGHT}>|(?P<call>{tool_calls.MARKUP_START})|{_JSON_START}")
_STARTS_WITH_CALL = re.compile(rf"\s*+(?:<tool_call>|{tool_calls.MARKUP_START})")
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])', re.DOTALL)
_WANTS_CONTAINER = {"list_type", "tuple_type", "set_type", "dict_type", "model_type", "model_attributes_type"}
_MOST_VALUES = 50

_DECODER = json.JSONDecoder(
    strict=False,  # raw newlines in strings
    parse_constant=lambda _: None,
    parse_float=lambda text: number if math.isfinite(number := float(text)) else None,
)


class Malformed(ValueError):
    """A reply that cannot be used. The message says why, in words that the model can act on."""


class Unreadable(Malformed):
    """A reply in which no JSON could be read, as opposed to JSON that does not fit the schema."""


def read_text(text: str) -> str:
    """A plain-text reply without the thinking before it, whose opening tag may have been in the prompt."""
    thought, *rest = _THOUGHT_END.split(text.lstrip(), maxsplit=1)
    opening = _THOUGHT_START.search(thought)
    answer = rest[0] if rest and not (opening and opening.start()) else text
    if _THOUGHT_START.match(answer.lstrip()) or not answer.strip():
        raise Unreadable("it was empty")
    if _STARTS_WITH_CALL.match(answer):
        raise Malformed("it called a tool, and must be the answer in plain text")
    return _encodable(answer)


def read_reply(texts: list[str], reply: type[R], context: dict[str, Any] | None) -> R:
    """The one valid reply in the texts. If there is none, their tool calls are taken as its tasks."""
    valid: list[R] = []
    calls: list[ToolCall] = []
    is_empty = not any(text.strip() for text in texts)
    problem: Malformed = Unreadable("it was empty" if is_empty else "it held no JSON object")
    for text in texts:
        try:
            values = _values(text)
        except Malformed as error:
            values, problem = [], error
        for value in values:
            try:
                if found := _calls_in(value, reply):
                    calls += [call for call in found if call not in calls]
                else:
                    valid.append(_validated(value, reply, context))
            except Malformed as error:
                problem = error
    if any(other != valid[0] for other in valid):
        raise Malformed("it held several different JSON objects, and must hold one")
    if valid:
        return valid[0]
    if calls:
        return _from_calls(calls, reply, context)
    raise problem


def _calls_in(value: Any, reply: type[BaseModel]) -> list[ToolCall]:
    if isinstance(value, ToolCall):
        return [value]
    if isinstance(value, dict) and value.keys() <= reply.model_fields.keys():
        return []
    try:
        return tool_calls.from_json(value)
    except RecursionError:
        raise Malformed("it was nested too deeply") from None


def _from_calls(calls: list[ToolCall], reply: type[R], context: dict[str, Any] | None) -> R:
    """Tool calls are tasks, except for one call that carries the reply itself or its answer."""
    name, args = calls[0].name, calls[0].args
    if len(calls) == 1 and name.lower() in ("reply", reply.__name__.lower()):
        return _validated(args, reply, context)
    if len(calls) == 1 and name == "answer" and name in reply.model_fields:
        return _validated({name: args}, reply, context)
    try:
        tasks = [{"tool": call.name, "args": call.args} for call in calls]
        return _with_strings_decoded({"tasks": tasks}, reply, context)
    except Malformed:
        if len(calls) == 1 and isinstance(args, dict) and args.keys() & reply.model_fields.keys():
            return _validated(args, reply, context)
        raise


def _values(text: str) -> list[Any]:
    """The JSON values and the tool calls in a text."""
    with suppress(ValueError, RecursionError):
        whole = _DECODER.decode(escape_stray_backslashes(text))
        if not isinstance(whole, str):
            return [whole]
        text = whole
    if calls := tool_calls.from_python(text):
        return calls
    try:
        return _scan(text)
    except Malformed:
        return _scan(_STRING_OR_LAST_COMMA.sub(r"\1", text))


def _scan(text: str) -> list[Any]:
    """The outermost values and calls that follow any thinking. Parts of a broken value are not returned."""
    values: list[Any] = []
    position = 0
    for _ in range(_MOST_VALUES):
        if not (item := _NEXT_ITEM.search(text, position)):
            return values
        if _THOUGHT_END.match(item[0]):
            values, position = [], item.end()
        elif _THOUGHT_START.match(item[0]):
            end = _THOUGHT_END.search(text, item.end())
            position = end.end() if end else len(text)
        else:
            try:
                value, position = _decode_item(text, item)
                values.append(value)
            except (ValueError, RecursionError) as error:
                if not (end := _THOUGHT_END.search(text, getattr(error, "pos", item.end()))):
                    raise Unreadable(f"its JSON was not valid ({error})") from None
                position = end.start()
    raise Malformed("it held many JSON objects, and must hold one")


def _decode_item(text: str, item: re.Match[str]) -> tuple[Any, int]:
    """The value or call that starts at the match, and where it ends."""
    if item["call"]:
        return tool_calls.from_markup(text, item.start())
    return decode_at(_DECODER, text, item.start())


def _validated(value: Any, reply: type[R], context: dict[str, Any] | None) -> R:
    try:
        return _with_strings_decoded(value, reply, context)
    except Malformed:
        if isinstance(value, list | dict) and len(value) == 1:  # [reply] or {"Name": reply}
            key = 0 if isinstance(value, list) else next(iter(value))
            if key not in reply.model_fields and isinstance(inner := value[key], dict):
                with suppress(Malformed):
                    return _with_strings_decoded(inner, reply, context)
        raise


def _with_strings_decoded(value: Any, reply: type[R], context: dict[str, Any] | None) -> R:
    """Validate, decoding each string that stands where a list or an object belongs."""
    decoded: dict[str, Any] = {}
    while True:
        try:
            data = _map_strings(value, lambda text: decoded.get(text, text))
            return reply.model_validate(data, context=context)
        except ValidationError as error:
            if not (more := _containers_in_strings(error)).keys() - decoded.keys():
                raise Malformed(_advice(error)) from None
            decoded.update(more)
        except (TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
            raise Malformed(f"it did not fit the schema ({type(error).__name__})") from error


def _containers_in_strings(error: ValidationError) -> dict[str, Any]:
    found = {}
    for problem in error.errors():
        if problem["type"] in _WANTS_CONTAINER and isinstance(text := problem["input"], str):
            with suppress(ValueError, RecursionError):
                if isinstance(inner := _DECODER.decode(escape_stray_backslashes(text)), list | dict):
                    found[text] = inner
    return found


def _map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, str):
        value = change(_encodable(value))
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    if isinstance(value, dict):
        return {_encodable(key): _map_strings(item, change) for key, item in value.items()}
    return value


def _encodable(text: str) -> str:
    """Replace lone surrogates, which JSON can express but UTF-8 cannot encode."""
    return text.encode(errors="replace").decode()


def _advice(error: ValidationError) -> str:
    lines = []
    for problem in error.errors()[:4]:
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        lines.append(f"{place}: {message}" if place else message)
    return "; ".join(lines)[:800]
