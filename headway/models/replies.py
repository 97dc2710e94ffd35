"""The parts of a model's reply. Parsing accepts any shape whose meaning is clear."""

import json
from contextlib import suppress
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
    """Accepts null for a missing field, a lone item for a list, and JSON that was sent as a string."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _take(cls, value: Any) -> Any:
        value = cls.normalize(plain_json(_unquoted(value)))
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value

    @classmethod
    def normalize(cls, value: Any) -> Any:
        return value


class BriefReply(Lenient):
    language: str = ""
    words: Maybe[int] = None
    columns: Many[str] = []
    files: Many[str] = []
    needs_sources: bool = True
    report: bool = False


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
    text: str | SkipJsonSchema[None] = Field(None, validation_alias=AliasChoices("text", "content"))

    @classmethod
    def normalize(cls, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(value.get("text"), dict | list):  # JSON, not yet as text
            return value | {"text": json.dumps(value["text"], ensure_ascii=False)}
        return {"name": value} if isinstance(value, str) else value


class SectionReply(Lenient):
    heading: str
    covers: str = ""
    words: Maybe[int] = None  # its planned length
    evidence: Many[str] = []  # the ids of passages that it is to use
    tasks: Many[TaskReply] = []  # the look-ups to make just before it is written
    sql: str = ""  # for a table that code copies into it


class AnswerReply(Lenient):
    evidence: Many[str] = []  # the ids that it rests on, for a text that cites none itself
    text: str = ""
    title: str = ""  # with `sections`, this makes it a report, which gets a summary and a list of contents
    sections: Many[SectionReply] = []
    tables: Many[TableReply] = []
    charts: Many[ChartReply] = []
    calculations: Many[str] = []
    files: Many[FileReply] = []
    gaps: Many[str] = []

    @classmethod
    def normalize(cls, value: Any) -> Any:
        return {"text": value} if isinstance(value, str) else value

    @property
    def is_blank(self) -> bool:
        parts = self.sections, self.tables, self.charts, self.gaps, [file for file in self.files if file.text]
        return not (self.text.strip() or any(parts))


class FixReply(Lenient):
    problem: int
    text: str = ""


class RepairReply(Lenient):
    fixes: Many[FixReply] = Field(min_length=1)
    calculations: Many[str] = []

    @classmethod
    def normalize(cls, value: Any) -> Any:
        return value.get("next", value) if isinstance(value, dict) else value


class Reply(Lenient):
    assessment: str = ""
    brief: BriefReply = Field(default_factory=BriefReply)
    findings: Many[str] = []
    tasks: Many[TaskReply] = []
    drop: Many[str] = []
    outline: Many[str] = []  # a report's sections as planned so far, a line each
    question: str = ""
    answer: Maybe[AnswerReply] = None
    repair: Maybe[RepairReply] = None

    @classmethod
    def normalize(cls, value: Any) -> Any:
        """Turn the schema's choice of action into these fields. A reply may also give them directly."""
        if not isinstance(value, dict):
            return {"tasks": value} if isinstance(value, list) else value
        chosen = _unquoted(value.get("next"))
        fields = value | chosen if isinstance(chosen, dict) else value
        if "reason" in fields:
            fields = {"assessment": fields["reason"]} | fields
        common = {name: fields.get(name) for name in ("assessment", "brief", "findings")}
        match fields.get("action"):
            case "answer":
                return common | {"answer": fields.get("answer") or fields}
            case "research":
                return common | {name: fields.get(name) for name in ("tasks", "drop", "outline")}
            case "repair":
                return common | {"repair": fields}
            case "ask":
                return common | {"question": fields.get("question")}
        return {"answer": fields} | fields if "text" in fields else fields

    @model_validator(mode="after")
    def _is_usable(self, info: ValidationInfo) -> Self:
        """Only the caller knows the task list, so it passes the test in the context."""
        if self.answer and self.answer.is_blank:
            self.answer = None
        if info.context and (objection := info.context["objection"](self)):
            raise ValueError(objection)
        return self
