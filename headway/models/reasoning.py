"""Translate the settings `reasoning_effort` and `thinking` into each provider's request options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from headway.errors import UsageError
from headway.models.endpoint import Endpoint, ModelProfile

Options = Mapping[str, Any]

# The tokens that one call is expected to spend on reasoning. They are billed and capped as output.
_TOKENS = {"minimal": 1024, "low": 2048, "medium": 4096, "high": 8192}
_TOKENS_ABOVE_HIGH = 16_384


@dataclass(frozen=True)
class Reasoning:
    """How much a model is asked to think."""

    # Servers and models take different options for the same wish. These are in order of preference.
    alternatives: tuple[Options, ...]
    tokens: int

    def options(self, profile: ModelProfile) -> Options:
        """The first alternative that the endpoint has not refused."""
        return next((each for each in self.alternatives if each not in profile.rejected_reasoning), {})


def choose_reasoning(endpoint: Endpoint, effort: str | None, thinking: bool | None) -> Reasoning:
    """An effort turns thinking on, unless thinking is turned off explicitly."""
    effort = (effort or "").strip().lower()
    if thinking is None and not effort:
        thinking = endpoint.thinking_default
    if thinking is False or effort == "none":
        return least_reasoning(endpoint)
    levels = _levels(endpoint)
    if effort and levels and effort not in levels:
        raise UsageError(
            f"{endpoint.name} has no reasoning effort '{effort}'. "
            f"Set --reasoning-effort to one of: {', '.join(levels)}."
        )
    expected = effort or endpoint.declared.get("reasoning_effort_default") or "medium"
    tokens = _TOKENS.get(expected, _TOKENS_ABOVE_HIGH) if _may_reason(endpoint) else 0
    if not effort and not thinking:
        return Reasoning((), tokens)
    return Reasoning(_turned_on(endpoint, effort, expected), tokens)


def least_reasoning(endpoint: Endpoint) -> Reasoning:
    """No thinking, or the lowest effort for a model that always thinks."""
    return Reasoning(_turned_off(endpoint) if _may_reason(endpoint) else (), 0)


def _levels(endpoint: Endpoint) -> list[str]:
    """The efforts that the model is known to take, lowest first."""
    return list(endpoint.declared.get("reasoning_effort_levels") or [])


def _may_reason(endpoint: Endpoint) -> bool:
    return endpoint.declared.get("reasoning_output") is not False


def _turned_on(endpoint: Endpoint, effort: str, expected: str) -> tuple[Options, ...]:
    level = {"reasoning_effort": expected}
    budget = _TOKENS.get(expected, _TOKENS_ABOVE_HIGH)
    match endpoint.dialect:
        case "openai":
            return (level,) if endpoint.declared else _for_compatible_server(level, thinking=True)
        case "anthropic":
            chosen = level if effort else {}
            adaptive = {"thinking": {"type": "adaptive"}, **chosen}
            budgeted = {"thinking": {"type": "enabled", "budget_tokens": budget}}
            is_older = endpoint.declared and not _levels(endpoint)
            return (budgeted, adaptive) if is_older else (adaptive, budgeted)
        case "gemini":
            return level, {"thinking_budget": budget}
        case "ollama":
            return ({"reasoning": effort}, {"reasoning": True}) if effort else ({"reasoning": True},)
    return ()


def _turned_off(endpoint: Endpoint) -> tuple[Options, ...]:
    levels = _levels(endpoint)
    lowest = {"reasoning_effort": levels[0] if levels else "low"}
    none = {"reasoning_effort": "none"}
    match endpoint.dialect:
        case "openai" if not endpoint.declared:
            return _for_compatible_server(none, thinking=False)
        case "openai":
            return (lowest, {"reasoning_effort": "low"}) if levels else (none, lowest)
        case "anthropic":
            return {"thinking": {"type": "disabled"}}, lowest
        case "gemini":
            return (lowest,) if levels else ({"thinking_budget": 0}, lowest)
        case "ollama":
            return ({"reasoning": False},)
    return ()


def _for_compatible_server(level: Options, *, thinking: bool) -> tuple[Options, ...]:
    """llama.cpp and vLLM pass a switch to the chat template. Ollama and most hosts read the effort."""
    template = {"chat_template_kwargs": {"enable_thinking": thinking}}
    return {**level, **template}, level, template
