"""What a model may reply. Whatever is unambiguous is taken; the rest gets advice on how to mend it."""

import json
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from headway.state import plain_json

T = TypeVar("T")
MOST_ITEMS = {"tasks": 7, "findings": 12, "gaps": 7, "calculations": 30}


def _unquoted(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _listed(value: Any) -> Any:
    value = _unquoted(value)
    return value if isinstance(value, list) else [value] if value else []


Many = Annotated[list[T], BeforeValidator(_listed)]
Maybe = Annotated[T | SkipJsonSchema[None], BeforeValidator(_unquoted)]


class Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _take(cls, value: Any) -> Any:
        value = cls.meant(plain_json(_unquoted(value)))
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value

    @classmethod
    def meant(cls, value: Any) -> Any:
        return value


class BriefReply(Lenient):
    language: str = ""
    words: Maybe[int] = None
    columns: Many[str] = []
    files: Many[str] = []
    needs_sources: bool = True


class TaskReply(Lenient):
    id: str = ""
    purpose: str = ""
    tool: str = ""
    args: Maybe[dict[str, Any]] = Field(None, validation_alias=AliasChoices("args", "arguments"))
    after: Many[str] = []
    times: int = 1


class TableReply(Lenient):
    sql: str
    file: str = ""


class ChartReply(Lenient):
    kind: Literal["bar", "line", "scatter"] = "bar"
    sql: str
    title: str = ""
    file: str = ""


class FileReply(Lenient):
    name: str
    text: Maybe[str] = Field(None, validation_alias=AliasChoices("text", "content"))

    @classmethod
    def meant(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class SectionReply(Lenient):
    heading: str
    covers: str = ""


class AnswerReply(Lenient):
    text: str = ""
    sections: Many[SectionReply] = []
    tables: Many[TableReply] = []
    charts: Many[ChartReply] = []
    calculations: Many[str] = []
    files: Many[FileReply] = []
    names: dict[str, str] = {}
    gaps: Many[str] = []

    @classmethod
    def meant(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value

    @property
    def is_blank(self) -> bool:
        parts = self.sections, self.tables, self.charts, self.gaps, [file for file in self.files if file.text]
        return not (self.text.strip() or any(parts))


class Reply(Lenient):
    assessment: str = ""
    brief: BriefReply = Field(default_factory=BriefReply)
    findings: Many[str] = []
    tasks: Many[TaskReply] = []
    drop: Many[str] = []
    question: str = ""
    answer: Maybe[AnswerReply] = None

    @classmethod
    def meant(cls, value: Any) -> Any:
        return {"tasks": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _is_usable(self, info: ValidationInfo) -> Self:
        """Only the caller knows the task list, so it passes the test in the context."""
        if self.answer and self.answer.is_blank:
            self.answer = None
        if info.context and (objection := info.context["objection"](self)):
            raise ValueError(objection)
        return self


def _offer(schema: dict[str, Any], members: tuple[str, ...], tools: tuple[str, ...]) -> dict[str, Any]:
    """Only what may be used now: it costs fewer tokens, and a server that enforces it rules out the rest."""
    kinds = schema["$defs"]
    kinds["TaskReply"]["properties"]["tool"]["enum"] = list(tools)
    kinds["TaskReply"]["required"] = ["purpose", "tool"]
    kinds["AnswerReply"]["required"] = ["text"]
    # Under a grammar, a small model would go on with a list until its output is cut.
    for lists in (schema["properties"], kinds["AnswerReply"]["properties"]):
        for name in lists.keys() & MOST_ITEMS.keys():
            lists[name]["maxItems"] = MOST_ITEMS[name]
    answer = kinds["AnswerReply"]["properties"]
    kinds["AnswerReply"]["properties"] = {
        name: answer[name] for name in answer if f"answer.{name}" in members
    }
    offered = {name: member for name, member in schema["properties"].items() if name in members}
    required = [
        "assessment",
        *(["brief"] if "brief" in members else [] if "tasks" in members else ["answer"]),
    ]
    return dict(_inlined({"type": "object", "properties": offered, "required": required}, kinds))


def _inlined(node: Any, kinds: dict[str, Any]) -> Any:
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inlined(kinds[node["$ref"].rsplit("/", 1)[1]], kinds)
    return {key: _inlined(value, kinds) for key, value in node.items() if key != "default"}


@cache
def reply_type(members: tuple[str, ...], tools: tuple[str, ...]) -> type[Reply]:
    class OfferedReply(Reply):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> dict[str, Any]:
            return _offer(Reply.model_json_schema(*args, **kwargs), members, tools)

    return OfferedReply
