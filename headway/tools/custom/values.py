"""Converts any Python value to JSON-like plain data, and to text that can be stored."""

import dataclasses
import json
import math
from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from itertools import islice
from typing import Any

from pydantic import BaseModel

from headway.state import plain_json

MAX_ITEMS = 1_000_000
MAX_DEPTH = 60

# Each type of content block must have at least one of the keys listed for it.
_MEDIA = {"data", "base64", "source", "url", "file_id"}
_BLOCKS = {
    "text": {"text"},
    "resource": {"resource"},
    "resource_link": {"uri"},
    "image_url": {"image_url"},
    **dict.fromkeys(("image", "audio", "video", "file"), _MEDIA),
}
_BLOCK_KEYS = {"type", "id", "annotations", "meta", "extras", "index", "mime_type", "mimeType", "source_type"}


class TooLarge(ValueError):
    """The value exceeds a size limit."""


def storable(text: str) -> str:
    """The text without what UTF-8 or a database would refuse."""
    return str(plain_json(text))


def text_of(value: object) -> str:
    return render(plain(value))


def render(data: Any) -> str:
    """Plain data as text."""
    if is_blocks(data):
        return "\n\n".join(_block_text(block) or f"[{block['type']} left out]" for block in data)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)


def plain(value: Any, within: tuple[int, ...] = ()) -> Any:
    """The value as lists, dicts, text, numbers, booleans and None."""
    if value is None or type(value) in (bool, float):
        return value
    if isinstance(value, Enum):
        return plain(value.value, within)
    if isinstance(value, str | bytes | bytearray | memoryview | int | Decimal | date | time):
        return _scalar(value)
    if id(value) in within or len(within) > MAX_DEPTH:
        return "..."
    inner, within = _unwrap(value), (*within, id(value))
    if isinstance(inner, Mapping):
        return {render(plain(key, within)): plain(item, within) for key, item in inner.items()}
    if isinstance(inner, list):
        return [plain(item, within) for item in inner]
    return plain(inner, within)


def _scalar(value: Any) -> Any:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, int):  # through Decimal, since `str` refuses more than 4,300 digits
        return int(value) if value.bit_length() < 64 else str(Decimal(value))
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 100 else str(value)
    if isinstance(value, date | time):
        return value.isoformat() if value == value else None  # pandas' NaT is not equal to itself.
    text = decoded(value)
    return f"[{len(value)} bytes of binary data]" if text is None else text


def decoded(data: bytes | bytearray | memoryview) -> str | None:
    try:
        return storable(str(data, "utf-8"))
    except UnicodeDecodeError:
        return None


def _unwrap(value: Any) -> Any:
    """Convert one level to plain data. Libraries' types are recognised by their methods, to avoid imports."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, BaseModel):
        return value.model_dump()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    if hasattr(value, "_asdict"):
        return value._asdict()
    if hasattr(value, "reset_index"):
        return _pandas_records(value)
    if getattr(getattr(value, "dtype", None), "kind", "") in ("M", "m"):  # NumPy would give nanoseconds
        return value.astype(str).tolist()
    for method in ("to_dicts", "to_pylist", "tolist"):  # Polars, Arrow, NumPy
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "keys") and hasattr(value, "__getitem__"):  # a database row
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=text_of)
    if isinstance(value, Iterable):
        return _items(value)
    if (text := str(value)) == object.__repr__(value):  # The default repr shows only an address.
        return {key: item for key, item in getattr(value, "__dict__", {}).items() if not key.startswith("_")}
    return text


def _items(values: Iterable[Any]) -> list[Any]:
    items = list(islice(values, MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS:
        raise TooLarge(f"The result has more than {MAX_ITEMS:,} items. Ask for less.")
    return items


def _pandas_records(frame: Any) -> list[dict[str, Any]]:
    if not hasattr(frame, "columns"):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if any(frame.index.names) or list(frame.index) != list(range(len(frame))):  # The index holds data.
        frame = frame.reset_index(allow_duplicates=True)
    columns: list[str] = []
    for label in frame.columns:
        name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
        columns.append(f"{name} {len(columns) + 1}" if name in columns else name)
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return [dict(zip(columns, row, strict=True)) for row in _items(rows)]


def records_of(data: Any) -> list[dict[str, Any]] | None:
    """The rows, if plain data is a list of several flat records. NaN is a missing cell."""
    if not isinstance(data, list) or len(data) < 2 or is_blocks(data):
        return None
    if not all(isinstance(row, dict) and row for row in data):
        return None
    if any(isinstance(cell, list | dict) for row in data for cell in row.values()):
        return None
    return [{key: None if _is_nan(cell) else cell for key, cell in row.items()} for row in data]


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)


def is_blocks(data: Any) -> bool:
    """Whether plain data is the content blocks of LangChain or MCP, rather than records with a `type`."""
    return isinstance(data, list) and bool(data) and all(map(_is_block, data))


def _is_block(item: Any) -> bool:
    if not isinstance(item, dict) or not (payload := _BLOCKS.get(str(item.get("type")))):
        return False
    is_link = item["type"] == "resource_link"
    return bool(payload & item.keys()) and (is_link or item.keys() <= payload | _BLOCK_KEYS)


def has_text(blocks: list[dict[str, Any]]) -> bool:
    return any(map(_block_text, blocks))


def _block_text(block: dict[str, Any]) -> str:
    resource = block.get("resource")
    holder = resource if isinstance(resource, dict) else block
    return str(holder.get("text") or block.get("uri") or "")
