"""Build the messages and options of a request in the form that each provider's client takes."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage

from headway.models.endpoint import Endpoint, ModelProfile
from headway.models.prompt_cache import PromptHistory
from headway.models.request_size import Request

_BREAKPOINTS = {
    "anthropic": {"cache_control": {"type": "ephemeral"}},
    "openai": {"prompt_cache_breakpoint": {"mode": "explicit"}},
}
_USER_BREAKPOINTS = 2  # a request may have four, and the system message takes two


@dataclass(frozen=True)
class Payload:
    """The arguments of one call to a LangChain chat model."""

    chat: BaseChatModel
    messages: list[BaseMessage]
    options: dict[str, Any]


def build_payload(
    endpoint: Endpoint,
    profile: ModelProfile,
    request: Request,
    reasoning: Mapping[str, Any],
    history: PromptHistory,
) -> Payload:
    chat = endpoint.chat
    if profile.responses_api:
        chat = chat.model_copy(update={"use_responses_api": True})
    options = _options(endpoint, profile, request, reasoning)
    return Payload(chat, _messages(endpoint, profile, request, history), options)


def _messages(
    endpoint: Endpoint, profile: ModelProfile, request: Request, history: PromptHistory
) -> list[BaseMessage]:
    system = request.system + request.schema_instruction
    if not (profile.system_role and system):
        return [HumanMessage(f"{system}\n\n{request.user}".lstrip())]
    if not profile.cache_breakpoints:
        return [SystemMessage(system), HumanMessage(request.user)]
    mark = _BREAKPOINTS[endpoint.dialect]
    # The schema is a block of its own, so that the text before it is reused when the schema changes.
    parts = [part for part in (request.system, request.schema_instruction) if part]
    blocks: list[dict[str, Any]] = [{"type": "text", "text": part} for part in history.split(request)]
    for block in blocks[:-1][-_USER_BREAKPOINTS:]:
        block.update(mark)
    return [
        SystemMessage([{"type": "text", "text": part, **mark} for part in parts]),
        HumanMessage([*blocks]),
    ]


def _options(
    endpoint: Endpoint, profile: ModelProfile, request: Request, reasoning: Mapping[str, Any]
) -> dict[str, Any]:
    options = dict(reasoning)
    if request.cap:
        options[profile.cap_name] = request.cap
    if request.schema and profile.schema_as_option:
        described = {"name": "reply", "strict": False, "schema": json.loads(request.schema)}
        options["response_format"] = {"type": "json_schema", "json_schema": described}
    match endpoint.dialect:
        case "ollama":
            return options | {"stream": False}
        case "gemini":
            return options | {"max_retries": 1}  # this client counts the first attempt as a retry
        case "openai":
            return _openai_options(endpoint.chat, profile, request, options)
    return options


def _openai_options(
    chat: Any, profile: ModelProfile, request: Request, options: dict[str, Any]
) -> dict[str, Any]:
    if profile.cache_breakpoints:
        # Without explicit mode, OpenAI writes the whole prompt to its cache, and no later one matches it.
        options["prompt_cache_options"] = {"mode": "explicit"}
        # Requests with the same key are routed to the same cache.
        options["prompt_cache_key"] = hashlib.sha256(request.system.encode(errors="replace")).hexdigest()[:32]
    if profile.responses_api:
        options = _for_responses_api(chat, profile, options)
    # Given as keywords, these options make the client rename the cap and raise an error on a cut reply.
    return {"extra_body": dict(chat.extra_body or {}) | options} if options else {}


def _for_responses_api(chat: Any, profile: ModelProfile, options: dict[str, Any]) -> dict[str, Any]:
    renamed = dict(options)
    if cap := renamed.pop(profile.cap_name, None):
        renamed["max_output_tokens"] = cap
    if effort := renamed.pop("reasoning_effort", None):
        renamed["reasoning"] = (chat.reasoning or {}) | {"effort": effort}
    if schema := renamed.pop("response_format", None):
        verbosity = {"verbosity": chat.verbosity} if chat.verbosity else {}
        renamed["text"] = {"format": {"type": "json_schema", **schema["json_schema"]}, **verbosity}
    if chat.store is None:  # unlike chat completions, this API keeps prompts and replies by default
        renamed["store"] = False
    return renamed
