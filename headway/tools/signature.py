"""Describes a tool to the model: as one line for the prompt, and as a schema of its arguments."""

import json
from typing import Any

from headway.tools.tool import Tool

LONGEST_DESCRIPTION = 600
DEEPEST_TYPE = 8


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
        about = f" /* {_shortened(member['description'], 160)} */" if member.get("description") else ""
        members.append(name + optional + ("" if shape == "string" else f": {shape}") + about)
    return ", ".join(members)


def argument_schema(tool: Tool) -> dict[str, Any]:
    """Return the types of the tool's arguments, in the subset of JSON schema that every provider takes."""
    schema = _types(tool.schema, tool.schema.get("$defs", {}), 0) | {"type": "object"}
    return schema if takes_any_argument(tool) else schema | {"additionalProperties": False}


def takes_any_argument(tool: Tool) -> bool:
    combined = {"$ref", "allOf", "anyOf", "oneOf"} & tool.schema.keys()
    return bool(tool.schema.get("additionalProperties") or combined)


def _types(schema: object, kinds: dict[str, Any], depth: int) -> dict[str, Any]:
    """Inline references and drop descriptions. Past a depth that only recursion reaches, any value fits."""
    if not isinstance(schema, dict) or depth > DEEPEST_TYPE:
        return {}
    if "$ref" in schema:
        return _types(kinds.get(schema["$ref"].rsplit("/", 1)[-1]), kinds, depth + 1)
    if "enum" in schema or "const" in schema:
        return {"enum": schema.get("enum") or [schema.get("const")]}
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return {"anyOf": [_types(option, kinds, depth + 1) for option in options]}
    kept = {"type": schema["type"]} if "type" in schema else {}
    if schema.get("type") == "array":
        kept["items"] = _types(schema.get("items"), kinds, depth + 1)
    if "properties" in schema:
        kept["properties"] = {
            name: _types(each, kinds, depth + 1) for name, each in schema["properties"].items()
        }
        if required := schema.get("required"):
            kept["required"] = required
    if schema.get("additionalProperties"):
        kept["additionalProperties"] = True
    return kept


def _shortened(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[: chars - 1]}…"


def signature(tool: Tool) -> str:
    arguments = _members(tool.schema, tool.schema.get("$defs", {}), 0)
    description = _shortened(" ".join(tool.description.split()), LONGEST_DESCRIPTION)
    return f"{tool.name}({arguments}): {description}".removesuffix(": ")
