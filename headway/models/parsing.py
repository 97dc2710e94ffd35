"""From what a model wrote to a validated reply. Only what is unambiguous is taken."""

import json
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

R = TypeVar("R", bound=BaseModel)

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_END = re.compile(rf"</{_THOUGHT}>")
_THOUGHT_START = re.compile(rf"<{_THOUGHT}>")
_JSON_START = r"""\{\s*+(?:["'}]|\w++\s*+:)|\[\s*+[{"]"""
_LANDMARK = re.compile(rf"</?{_THOUGHT}>|{_JSON_START}")
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])', re.DOTALL)
_WANTS_CONTAINER = {"list_type", "tuple_type", "set_type", "dict_type", "model_type", "model_attributes_type"}
_MOST_VALUES = 50

_DECODER = json.JSONDecoder(
    strict=False,  # raw newlines in strings
    parse_constant=lambda _: None,
    parse_float=lambda text: number if math.isfinite(number := float(text)) else None,
)


class Malformed(ValueError):
    """Says what is wrong with a reply, in words that the model can act on."""


def read_text(text: str) -> str:
    """Prose without the thinking before it. Some chat templates open the block themselves."""
    thought, *rest = _THOUGHT_END.split(text.lstrip(), maxsplit=1)
    opening = _THOUGHT_START.search(thought)
    answer = rest[0] if rest and not (opening and opening.start()) else text
    if _THOUGHT_START.match(answer.lstrip()) or not answer.strip():
        raise Malformed("it was empty")
    return _encodable(answer)


def read_reply(texts: list[str], reply: type[R], context: dict[str, Any] | None) -> R:
    """The one valid reply in a message's text and tool calls."""
    valid: list[R] = []
    problem = "it held no JSON object" if any(text.strip() for text in texts) else "it was empty"
    for text in texts:
        try:
            values = _values(text)
        except Malformed as error:
            values, problem = [], str(error)
        for value in values:
            try:
                valid.append(_validated(value, reply, context))
            except Malformed as error:
                problem = str(error)
    if not valid:
        raise Malformed(problem)
    if any(other != valid[0] for other in valid):
        raise Malformed("it held several different JSON objects, and must hold one")
    return valid[0]


def _values(text: str) -> list[Any]:
    with suppress(ValueError, RecursionError):
        whole = _DECODER.decode(text)
        if not isinstance(whole, str):
            return [whole]
        text = whole
    try:
        return _scan(text)
    except Malformed:
        return _scan(_STRING_OR_LAST_COMMA.sub(r"\1", text))


def _scan(text: str) -> list[Any]:
    """The outermost JSON values that follow any thinking. A piece of a broken value is never one."""
    values: list[Any] = []
    at = 0
    for _ in range(_MOST_VALUES):
        if not (mark := _LANDMARK.search(text, at)):
            return values
        if _THOUGHT_END.match(mark[0]):
            values, at = [], mark.end()
        elif _THOUGHT_START.match(mark[0]):
            end = _THOUGHT_END.search(text, mark.end())
            at = end.end() if end else len(text)
        else:
            try:
                value, at = _DECODER.raw_decode(text, mark.start())
                values.append(value)
            except (ValueError, RecursionError) as error:
                if not (end := _THOUGHT_END.search(text, getattr(error, "pos", len(text)))):
                    raise Malformed(f"its JSON was not valid ({error})") from None
                at = end.start()
    raise Malformed("it held many JSON objects, and must hold one")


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
                if isinstance(inner := _DECODER.decode(text), list | dict):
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
    """JSON can spell half a surrogate pair, which no file or database can hold."""
    return text.encode(errors="replace").decode()


def _advice(error: ValidationError) -> str:
    lines = []
    for problem in error.errors()[:4]:
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        lines.append(f"{place}: {message}" if place else message)
    return "; ".join(lines)[:800]
