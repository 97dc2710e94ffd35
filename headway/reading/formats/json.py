"""Reads JSON and JSON Lines. Records become tables, and any other value becomes a line with its path."""

import json
from typing import Any

from headway.reading.blocks import PASSAGE_CHARS, Outline, pieces, tidy
from headway.reading.formats.plain_text import read_text

_MOST_COLUMNS = 200
_LONGEST_PATH = 200


def read_json(text: str, outline: Outline) -> None:
    try:
        _add(outline, "", _values(text))
    except (json.JSONDecodeError, RecursionError):
        read_text(text, outline)  # Something that only looks like JSON, such as a log.


def _values(text: str) -> Any:
    # Numbers stay as typed: 1.10 is not 1.1 in a version or a price.
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False).decode
    try:
        return decode(text)
    except json.JSONDecodeError:
        return [decode(line) for line in text.split("\n") if line.strip()]


def _add(outline: Outline, path: str, value: Any) -> None:
    path = path[-_LONGEST_PATH:]
    if table := _records(value) or _series(value):
        outline.table(*table, caption=tidy(path))
    elif _is_flat(value):
        for piece in pieces(_cell(value), PASSAGE_CHARS - _LONGEST_PATH - 3):
            outline.paragraph(f"{path}: {piece}" if path else piece)
    elif isinstance(value, dict):
        for key, item in value.items():
            _add(outline, f"{path}.{key}" if path else key, item)
    else:
        for position, item in enumerate(value):
            _add(outline, f"{path}[{position}]", item)


def _records(value: Any) -> tuple[list[str], list[list[str]]] | None:
    """The table for an array of objects that share most of their keys and hold no arrays of objects."""
    if not (isinstance(value, list) and len(value) > 1 and all(isinstance(item, dict) for item in value)):
        return None
    records = [_flattened(item) for item in value]
    keys = list(dict.fromkeys(key for record in records for key in record))
    is_dense = 2 * sum(map(len, records)) >= len(keys) * len(records)
    if not (0 < len(keys) <= _MOST_COLUMNS and is_dense):
        return None
    if not all(
        _is_flat(item) and len(str(item)) <= PASSAGE_CHARS for record in records for item in record.values()
    ):
        return None
    rows = [["" if record.get(key) is None else _cell(record[key]) for key in keys] for record in records]
    return [tidy(key) for key in keys], rows


def _series(value: Any) -> tuple[list[str], list[list[str]]] | None:
    """The table for an object of equally long arrays, which is how services often send a time series."""
    if not (isinstance(value, dict) and 1 < len(value) <= _MOST_COLUMNS):
        return None
    arrays = list(value.values())
    if not all(
        isinstance(array, list) and len(array) == len(arrays[0]) > 2 and _is_flat(array) for array in arrays
    ):
        return None
    rows = [["" if item is None else _cell(item) for item in row] for row in zip(*arrays, strict=True)]
    return [tidy(key) for key in value], rows


def _flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, item in record.items():
        flat |= _flattened(item, f"{prefix}{key}.") if isinstance(item, dict) else {prefix + key: item}
    return flat


def _is_flat(value: Any) -> bool:
    if isinstance(value, list):
        return not any(isinstance(item, list | dict) for item in value)
    return not (isinstance(value, dict) and value)


def _cell(value: Any) -> str:
    if isinstance(value, list) and value:
        return ", ".join(text if text and "," not in text else f'"{text}"' for text in map(_cell, value))
    return tidy(value) if isinstance(value, str) else json.dumps(value)
