"""A chat model, with what is known and what has been learned about it. Runs of a process share it."""

import ipaddress
import json
import re
from dataclasses import dataclass, replace
from typing import Any, Literal
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage
from pydantic import SecretStr

from headway.models.prices import Price

Dialect = Literal["openai", "anthropic", "gemini", "ollama", "other"]

THIS_MACHINE = "this machine"
ASSUMED_WINDOW = 128_000  # an overflow corrects it at no cost
LOCAL_WINDOW = 16_384  # holds a full prompt, and fits an ordinary computer's memory
_KEY_LIKE = re.compile(r"\b(?:sk-|AIza)[\w*-]{8,}|(?<=://)[^/\s@]{1,200}(?=@)|(?<=Bearer )\S+")


@dataclass(frozen=True)
class ModelProfile:
    """How a request has to be put to an endpoint."""

    window: int
    schema_as_option: bool
    schema_in_prompt: bool
    cap_name: str = "max_tokens"
    system_role: bool = True
    runs_on: bool = False  # it has been known to write until the deadline

    def without_schema_option(self) -> "ModelProfile":
        return replace(self, schema_as_option=False, schema_in_prompt=True)


@dataclass
class Endpoint:
    chat: BaseChatModel
    dialect: Dialect
    name: str
    where: str
    profile: ModelProfile
    price: Price | None
    max_output: int | None  # the most it writes when a request sets no cap
    is_local: bool = False
    is_free: bool = False

    def reply_tokens(self, window: int) -> int:
        return min(self.max_output or 4096, reply_room(window))

    def options(self, profile: ModelProfile, schema: str | None, cap: int | None) -> dict[str, Any]:
        options: dict[str, Any] = {profile.cap_name: cap} if cap else {}
        if schema and profile.schema_as_option:
            described = {"name": "reply", "strict": False, "schema": json.loads(schema)}
            options["response_format"] = {"type": "json_schema", "json_schema": described}
        if self.dialect == "ollama":
            return options | {"stream": False}
        if self.dialect == "gemini":
            return options | {"max_retries": 1}  # it counts attempts
        if self.dialect == "openai" and options:
            # Given as keywords, these make the client rename the cap and raise on a cut reply.
            return {"extra_body": dict(getattr(self.chat, "extra_body", None) or {}) | options}
        return options

    def sanitize(self, text: str) -> str:
        """A server's or a model's words as one short line, with no key or terminal escape in it."""
        for value in vars(self.chat).values():
            if isinstance(value, SecretStr) and len(secret := value.get_secret_value()) >= 8:
                text = text.replace(secret, "[key]")
        printable = "".join(char if char.isprintable() else " " for char in text[:2000])
        return " ".join(_KEY_LIKE.sub("[key]", printable).split())[:300].rstrip(".")


def reply_room(window: int) -> int:
    return min(window // 4, 8192)


def messages(profile: ModelProfile, system: str, user: str) -> list[BaseMessage]:
    if profile.system_role and system:
        return [SystemMessage(system), HumanMessage(user)]
    return [HumanMessage(f"{system}\n\n{user}".lstrip())]


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
