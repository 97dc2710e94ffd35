"""A chat model together with what is known about it. All runs in a process share one per model."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from headway.models.prices import Price

Dialect = Literal["openai", "anthropic", "gemini", "ollama", "other"]

THIS_MACHINE = "this machine"
ASSUMED_WINDOW = 128_000  # if it is too large, the first overflow corrects it at no cost
LOCAL_WINDOW = 16_384  # holds a full prompt, and fits an ordinary computer's memory
_KEY_LIKE = re.compile(r"\b(?:sk-|AIza)[\w*-]{8,}|(?<=://)[^/\s@]{1,200}(?=@)|(?<=Bearer )\S+")


@dataclass(frozen=True)
class ModelProfile:
    """The form of request that an endpoint accepts. It starts as a guess, and errors correct it."""

    window: int  # the context window, in tokens
    schema_as_option: bool  # send the reply's schema as `response_format`
    schema_in_prompt: bool
    system_role: bool = True
    responses_api: bool = False  # use OpenAI's Responses API instead of chat completions
    cache_breakpoints: bool = False
    cap_name: str = "max_tokens"  # the name of the option that limits the output
    always_cap: bool = False  # limit the output even when the budget could pay for the longest reply
    output_cap: int | None = None  # that limit, if the usual one has proved too high or too low
    rejected_reasoning: tuple[Mapping[str, Any], ...] = ()  # reasoning options that the server refused


@dataclass
class Endpoint:
    chat: BaseChatModel
    dialect: Dialect
    name: str
    where: str  # the host that receives the prompts, for display
    profile: ModelProfile
    price: Price | None
    max_output: int | None  # the most tokens that it writes when a request sets no cap
    is_local: bool = False
    is_free: bool = False
    # False for a capable model whose server does not enforce the schema. It reads the tools' signatures.
    needs_typed_arguments: bool = True
    thinking_default: bool | None = None  # used when the settings say nothing; None leaves it to the model
    declared: Mapping[str, Any] = field(default_factory=dict)  # LangChain's data about the model
    longest_accepted: int = 0  # the longest prompt that it has answered, in estimated tokens

    def reply_tokens(self, window: int) -> int:
        """The tokens to keep free for the reply in a window of this size."""
        return min(self.max_output or 4096, reply_room(window))

    def sanitize(self, text: str) -> str:
        """Text from a server or a model as one short line, with no key or terminal escape in it."""
        for value in vars(self.chat).values():
            if isinstance(value, SecretStr) and len(secret := value.get_secret_value()) >= 8:
                text = text.replace(secret, "[key]")
        printable = "".join(char if char.isprintable() else " " for char in text[:2000])
        return " ".join(_KEY_LIKE.sub("[key]", printable).split())[:300].rstrip(".")


def reply_room(window: int) -> int:
    """The largest part of a window that is kept free for the reply."""
    return min(window // 4, 8192)


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
