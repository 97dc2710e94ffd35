"""Converts a function or other callable to a tool, with a schema built from its signature."""

import functools
import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Annotated, Any

from pydantic import BaseModel, Field, PydanticUserError, TypeAdapter, ValidationError, create_model
from pydantic.fields import FieldInfo

from headway.errors import UsageError
from headway.tools.custom.adapter import CustomTool, ToolFailed, run_in_thread
from headway.tools.custom.read_only_marker import is_read_only
from headway.tools.tool import Outcome

UNNAMED = "function"


def from_function(function: Callable[..., Any], fallback_name: str = "") -> CustomTool:
    inner, bound = _unwrap(function)
    name = getattr(inner, "__name__", type(inner).__name__)
    if name == "<lambda>" or (bound is not None and fallback_name):
        name = fallback_name or UNNAMED
    try:
        signature = inspect.signature(function)
    except ValueError as error:
        raise UsageError(f"The arguments of '{name}' cannot be read. Wrap it in a function.") from error
    # The model neither sees nor sets the arguments that a partial has bound, since they may be keys.
    parameters = [p for p in signature.parameters.values() if p.name not in (bound or ())]
    model = _arguments_model(name, parameters, _namespace(inner))
    positional = [p.name for p in parameters if p.kind is Parameter.POSITIONAL_ONLY]

    async def call(args: dict[str, Any]) -> object:
        values = _values(model.model_validate(args))
        leading = [values.pop(key) for key in positional if key in values]
        try:
            return await run_in_thread(functools.partial(function, *leading, **values))
        except ValidationError as error:  # The arguments were valid, so the function itself raised this.
            raise ToolFailed(Outcome("broken", f"ValidationError: {error}")) from error

    return CustomTool(
        name, _description(inner, name), model.model_json_schema(), call, is_read_only(function)
    )


def _unwrap(function: Any) -> tuple[Any, set[str] | None]:
    """The callable under any decorators and partials, and the keywords bound if there is a partial."""
    function = inspect.unwrap(function)
    if not isinstance(function, functools.partial):
        return function, None
    inner, bound = _unwrap(function.func)
    return inner, set(function.keywords) | (bound or set())


def _code(inner: Any) -> Any:
    return inner if inspect.isroutine(inner) else type(inner).__call__


def _namespace(inner: Any) -> dict[str, Any]:
    return dict(getattr(_code(inner), "__globals__", {}))


def _description(inner: Any, name: str) -> str:
    return inspect.cleandoc(inner.__doc__ or _code(inner).__doc__ or name.replace("_", " "))


def _arguments_model(name: str, parameters: list[Parameter], namespace: dict[str, Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for parameter in parameters:
        if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            continue
        annotation = _annotation(parameter, namespace)
        if _fits_json(annotation):
            # Under an alias, a parameter may be called `json`, `schema` or `_id`.
            fields[f"field_{len(fields)}"] = _field(parameter, annotation)
        elif parameter.default is Parameter.empty:
            raise UsageError(
                f"The model cannot write the argument '{parameter.name}' of '{name}' as JSON. "
                "Give it a default, or bind it with functools.partial."
            )
    takes_any = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters)
    return create_model(name, __config__={"extra": "allow" if takes_any else "forbid"}, **fields)


def _annotation(parameter: Parameter, namespace: dict[str, Any]) -> Any:
    if not isinstance(parameter.annotation, str):
        return Any if parameter.annotation is Parameter.empty else parameter.annotation
    try:
        return eval(parameter.annotation, namespace)  # typing.get_type_hints evaluates annotations too.
    except (NameError, AttributeError, SyntaxError, TypeError):  # a type-checking import, or prose
        return Any


def _fits_json(annotation: Any) -> bool:
    try:
        TypeAdapter(annotation).json_schema()
    except PydanticUserError:
        return False
    return True


def _field(parameter: Parameter, annotation: Any) -> tuple[Any, Any]:
    default = parameter.default
    if isinstance(default, FieldInfo):
        return Annotated[annotation, default], Field(alias=parameter.name)
    if default is Parameter.empty:
        return annotation, Field(alias=parameter.name)
    # A factory keeps the default, which may be a key, out of the schema and so out of the prompt.
    return annotation, Field(alias=parameter.name, default_factory=lambda: default)


def _values(arguments: BaseModel) -> dict[str, Any]:
    fields = type(arguments).model_fields
    declared = {str(field.alias): getattr(arguments, key) for key, field in fields.items()}
    return declared | (arguments.model_extra or {})
