"""A tool in one line, as the model is shown it."""

import json
from typing import Any

from headway.tools.tool import Tool

LONGEST_DESCRIPTION = 600


def _shape(schema: dict[str, Any], kinds: dict[str, Any], depth: int = 0) -> str:
    if "$ref" in schema:
        schema = kinds.get(schema["$ref"].rsplit("/", 1)[-1], {})
    if "enum" in schema:
        return "|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    if depth > 3:
        return "object"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return "|".join(
            _shape(option, kinds, depth + 1) for option in options if option.get("type") != "null"
        )
    if isinstance(schema.get("items"), dict):
        return f"[{_shape(schema['items'], kinds, depth + 1)}]"
    if "properties" in schema:
        return f"{{{_members(schema, kinds, depth + 1)}}}"
    return str(schema.get("format") or schema.get("type", "any"))


def _members(schema: dict[str, Any], kinds: dict[str, Any], depth: int) -> str:
    members = []
    for name, member in schema.get("properties", {}).items():
        member = member if isinstance(member, dict) else {}
        shape = _shape(member, kinds, depth)
        optional = "" if name in schema.get("required", []) else "?"
        about = f" /* {member['description'][:160]} */" if member.get("description") else ""
        members.append(name + optional + ("" if shape == "string" else f": {shape}") + about)
    return ", ".join(members)


def signature(tool: Tool) -> str:
    arguments = _members(tool.schema, tool.schema.get("$defs", {}), 0)
    description = " ".join(tool.description.split())[:LONGEST_DESCRIPTION]
    return f"{tool.name}({arguments}): {description}".removesuffix(": ")
