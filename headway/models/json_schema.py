"""A reply class's JSON schema, in as few tokens as it takes."""

import json
from functools import lru_cache
from typing import Any

from pydantic import BaseModel


@lru_cache(maxsize=64)
def schema_text(reply: type[BaseModel]) -> str:
    return json.dumps(_trimmed(reply.model_json_schema()), separators=(",", ":"), ensure_ascii=False)


def _trimmed(node: Any) -> Any:
    if isinstance(node, list):
        return [_trimmed(item) for item in node]
    if not isinstance(node, dict):
        return node
    kept = {}
    for key, value in node.items():
        if key in ("properties", "$defs"):  # here "title" would be a member's name
            kept[key] = {name: _trimmed(member) for name, member in value.items()}
        elif key in ("default", "const", "enum", "examples"):  # data, not schemas
            if key != "default" or value not in (None, "", [], {}):
                kept[key] = value
        elif key != "title":
            kept[key] = _trimmed(value)
    return kept
