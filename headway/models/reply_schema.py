"""The JSON schema of a reply, which offers only what the run can use at this point.

The reply starts with one choice of action, and then has only that action's fields. A server that enforces
the schema therefore keeps a small model from mixing actions or inventing arguments.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from headway.models.replies import AnswerReply, Reply

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "integer"}
# Under a grammar, a small model would go on with an unbounded list until its output is cut.
MOST_TASKS = 7
MOST_FINDINGS = 12
MOST_GAPS = 7
MOST_CALCULATIONS = 30
MOST_CITED = 8
MOST_NAMED = 40  # passages, by one section of an outline


@dataclass(frozen=True)
class ToolOption:
    name: str
    # Their JSON schema, as text so that the options can be hashed. It is empty if the signature is enough.
    arguments: str
    read_only: bool


@dataclass(frozen=True)
class ReplyOptions:
    tools: tuple[ToolOption, ...] = ()  # with none, research is not offered
    open_tasks: bool = False  # there are tasks to fill in or drop
    ask: bool = False
    brief: bool = False  # the brief has yet to be made
    researched: bool = False  # a tool has been called, or there is evidence
    evidence: bool = False
    tables: bool = False  # SQL can reach a table
    files: bool = False
    fixes: int = 0  # the failed claims to replace; 0 if the whole answer is wanted
    sections: int = 0  # the most sections of an outline; 0 if the answer fits one reply
    lookups: tuple[str, ...] = ()  # the names of the tools that a section may call


@lru_cache(maxsize=64)
def reply_type(options: ReplyOptions) -> type[Reply]:
    """Return a `Reply` class that shows the model this schema. It accepts all that `Reply` does."""

    class OfferedReply(Reply):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> Schema:
            return reply_schema(options)

    return OfferedReply


class ShortAnswer(AnswerReply):
    """Only a text, and what it rests on."""

    @classmethod
    def model_json_schema(cls, *args: Any, **kwargs: Any) -> Schema:
        return object_with({"text": TEXT, "evidence": list_of(TEXT, MOST_CITED)})


def reply_schema(options: ReplyOptions) -> Schema:
    actions = [_repair(options) if options.fixes else _answer(options)]
    if options.tools:
        actions.append(_research(options))
    if options.ask:
        actions.append(object_with({"action": _only("ask"), "question": TEXT}))
    # Providers require an object at the top, so the choice stands one level down.
    members = {"next": {"anyOf": actions} if len(actions) > 1 else actions[0]}
    return object_with(members | ({"brief": _brief(options)} if options.brief else {}))


def _answer(options: ReplyOptions) -> Schema:
    # Copying out the sentence or row first keeps a small model from misreading it.
    cited = {"quote": TEXT, "evidence": list_of(TEXT, MOST_CITED)} if options.evidence else {}
    optional: Schema = {}
    if options.sections:
        optional |= {"title": TEXT, "sections": list_of(_section(options), options.sections)}
    if options.tables:
        kind = {"enum": ["bar", "line", "scatter"]}
        optional["tables"] = list_of(object_with({"sql": TEXT}, {"file": TEXT}))
        optional["charts"] = list_of(object_with({"sql": TEXT}, {"kind": kind, "title": TEXT, "file": TEXT}))
    if options.files:
        optional["files"] = list_of(object_with({"name": TEXT}, {"text": TEXT}))
    if options.evidence:
        optional["calculations"] = list_of(TEXT, MOST_CALCULATIONS)
    if options.researched:
        optional["gaps"] = list_of(TEXT, MOST_GAPS)
    return object_with({"action": _only("answer"), **cited, "text": TEXT}, optional)


def _section(options: ReplyOptions) -> Schema:
    lookups = _calls([tool for tool in options.tools if tool.name in options.lookups], {})
    optional = {"covers": TEXT, "words": NUMBER, "evidence": list_of(TEXT, MOST_NAMED)}
    optional |= {"tasks": list_of({"anyOf": lookups}, MOST_TASKS)} if lookups else {}
    return object_with({"heading": TEXT}, optional | ({"sql": TEXT} if options.tables else {}))


def _repair(options: ReplyOptions) -> Schema:
    fixes = list_of(object_with({"problem": NUMBER, "text": TEXT}), options.fixes) | {"minItems": 1}
    optional = {"calculations": list_of(TEXT, MOST_CALCULATIONS)}
    return object_with({"action": _only("repair"), "fixes": fixes}, optional)


def _research(options: ReplyOptions) -> Schema:
    known_id = {"id": TEXT} if options.open_tasks else {}
    ordering = {"after": list_of(TEXT), "times": NUMBER}
    calls = [
        *_calls([tool for tool in options.tools if tool.read_only], known_id),
        *_calls([tool for tool in options.tools if not tool.read_only], known_id | ordering),
    ]
    names = {"enum": [tool.name for tool in options.tools]}
    deferred = object_with({"purpose": TEXT, "tool": names, "after": list_of(TEXT)})
    optional = {"findings": list_of(TEXT, MOST_FINDINGS)} if options.evidence else {}
    if options.open_tasks:
        optional["drop"] = list_of(TEXT)
    if options.sections:
        optional["outline"] = list_of(TEXT, options.sections)
    tasks = list_of({"anyOf": [*calls, deferred]}, MOST_TASKS) | (
        {} if options.open_tasks else {"minItems": 1}
    )
    return object_with({"action": _only("research"), "reason": TEXT, "tasks": tasks}, optional)


def _calls(tools: list[ToolOption], optional: Schema) -> list[Schema]:
    """One form of task for each tool with typed arguments, and one for all the others."""
    forms = [([tool.name], json.loads(tool.arguments)) for tool in tools if tool.arguments]
    if untyped := [tool.name for tool in tools if not tool.arguments]:
        forms.append((untyped, {"type": "object", "additionalProperties": True}))
    return [object_with({"tool": {"enum": names}, "args": args}, optional) for names, args in forms]


def _brief(options: ReplyOptions) -> Schema:
    optional = {"words": NUMBER, "columns": list_of(TEXT, 50), "files": list_of(TEXT, 20)}
    optional["report"] = {"type": "boolean"}
    return object_with(
        {"language": TEXT}, optional | ({} if options.researched else {"needs_sources": {"type": "boolean"}})
    )


def object_with(required: Schema, optional: Schema | None = None) -> Schema:
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def list_of(item: Schema, most: int = 0) -> Schema:
    return {"type": "array", "items": item} | ({"maxItems": most} if most else {})


def _only(value: str) -> Schema:
    return {"enum": [value]}  # Gemini does not take `const`.
