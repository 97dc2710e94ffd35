"""After a server refuses a request, choose another form of it that the server may accept.

An option that the error names is changed first. If it names none, the request is made simpler in two
steps: without the schema option, and then without any option.
"""

import re
from dataclasses import dataclass
from typing import Any

from headway.models.endpoint import Endpoint, ModelProfile
from headway.models.model_errors import ModelError
from headway.models.reasoning import Reasoning
from headway.models.request_size import SHORTEST_REPLY, Request

_RESPONSES_API = re.compile(r"/responses|responses api|chat/completions.? endpoint", re.IGNORECASE)
_SYSTEM_ROLE = re.compile(r"system.{0,20}(role|message)|role.{0,40}system|developer instruction", re.I)
_REASONING = re.compile(r"think|reasoning|effort|chat_template", re.IGNORECASE)
_AFFORDABLE = re.compile(r"afford (\d{1,9})")
_OTHER_CAP_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_LOW_CAP = 4096


@dataclass(frozen=True)
class Adaptation:
    announcement: str
    changes: dict[str, Any]  # new values for fields of the ModelProfile
    is_guess: bool = False  # the error did not point to this change


WITHOUT_SCHEMA_OPTION = Adaptation(
    "Asking with the schema in the prompt",
    {"schema_as_option": False, "schema_in_prompt": True},
    is_guess=True,
)


def after_rejection(
    endpoint: Endpoint, profile: ModelProfile, request: Request, reasoning: Reasoning, error: ModelError
) -> Adaptation | None:
    """The next form to try, or None if the request is already as simple as it can be."""
    if named := _for_named_option(endpoint, profile, request, reasoning, error.message[:2000]):
        return named
    if request.schema and profile.schema_as_option:
        return WITHOUT_SCHEMA_OPTION
    plain: dict[str, Any] = {"system_role": False, "cache_breakpoints": False, "always_cap": False}
    changes = {name: value for name, value in plain.items() if getattr(profile, name) != value}
    announcement = "Asking in one message"
    if reasoning.options(profile):
        changes["rejected_reasoning"] = (*profile.rejected_reasoning, *reasoning.alternatives)
        announcement += ", without the settings for reasoning"
    return Adaptation(announcement, changes, is_guess=True) if changes else None


def _for_named_option(
    endpoint: Endpoint, profile: ModelProfile, request: Request, reasoning: Reasoning, message: str
) -> Adaptation | None:
    is_chat_completions = endpoint.dialect == "openai" and not profile.responses_api
    if is_chat_completions and _RESPONSES_API.search(message):
        return Adaptation("Asking through the Responses API", {"responses_api": True})
    if profile.cache_breakpoints and "cache" in message.lower():
        return Adaptation("Asking without prompt caching", {"cache_breakpoints": False})
    if (options := reasoning.options(profile)) and _REASONING.search(message):
        rejected = (*profile.rejected_reasoning, options)
        has_another = any(each not in rejected for each in reasoning.alternatives)
        how = "with other options" if has_another else "without the settings"
        return Adaptation(f"Asking {how} for reasoning", {"rejected_reasoning": rejected})
    names_cap = request.cap and profile.cap_name in message
    if names_cap and is_chat_completions and profile.cap_name == endpoint.profile.cap_name:
        return Adaptation("Renaming the limit on output", {"cap_name": _OTHER_CAP_NAME[profile.cap_name]})
    if names_cap and profile.always_cap:
        return Adaptation("Asking without a limit on output", {"always_cap": False})
    if profile.system_role and _SYSTEM_ROLE.search(message):
        return Adaptation("Asking in one message", {"system_role": False})
    return None


def lower_cap(endpoint: Endpoint, request: Request, error: ModelError) -> Adaptation | None:
    """A lower limit on output, if the error is about tokens.

    OpenRouter checks the account's credit against the cap, or against the model's maximum if there is
    none. Azure counts the cap against the quota of tokens per minute.
    """
    if endpoint.dialect != "openai" or "token" not in error.message.lower():
        return None
    stated = _AFFORDABLE.search(error.message)
    # Half is left for the calls that follow.
    cap = min(int(stated[1]) // 2, 2 * _LOW_CAP) if stated else _LOW_CAP
    if cap < SHORTEST_REPLY or (request.cap and cap >= request.cap):
        return None
    return Adaptation(f"Limiting the reply to {cap:,} tokens", {"output_cap": cap})
