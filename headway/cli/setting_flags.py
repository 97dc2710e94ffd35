"""Generates a command-line flag for each field of `Settings`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from headway.settings import KEYS, Settings, flag

Command = TypeVar("Command", bound=Callable[..., None])
PLACEHOLDERS = {int: "N", float: "NUMBER", Path: "PATH"}


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    """The flag for one setting. Its value is text, or None if not given, and `Settings` validates it."""
    types = [field.annotation, *get_args(field.annotation)]
    kind: Any = bool if bool in types else list[str] if list in map(get_origin, types) else str
    names = f"{flag(name)}/{flag('no_' + name)}" if kind is bool else flag(name)
    shown = isinstance(field.default, int | float) and field.default is not False
    default = f" Default: {'on' if field.default is True else format(field.default, 'g')}." if shown else ""
    placeholder = next((text for type, text in PLACEHOLDERS.items() if type in types), "TEXT")
    option = typer.Option(
        names,
        help=f"{field.description}{default}",
        metavar=None if kind is bool else placeholder,
        show_default=False,
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
    )


def with_settings(command: Command) -> Command:
    """Turn a command's `**settings` into flags."""
    signature = inspect.signature(command)
    own = [
        parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD
    ]
    taken = KEYS | signature.parameters.keys()
    flags = [_option(name, field) for name, field in Settings.model_fields.items() if name not in taken]
    command.__signature__ = signature.replace(parameters=[*own, *flags])  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in [*own, *flags]}
    return command
