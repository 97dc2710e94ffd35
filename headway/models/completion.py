"""Make one call to a LangChain chat model under a deadline, and normalise the response."""

import asyncio
import json
from dataclasses import dataclass
from typing import Any

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.language_models import BaseChatModel, SimpleChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.runnables import RunnableConfig, ensure_config

from headway.background import in_thread
from headway.models.model_errors import ModelError, classify
from headway.models.payload import Payload
from headway.models.tokens import estimate_tokens

_CUT = {"length", "max_tokens", "context_exceeded", "model_context_window_exceeded"}
_REFUSED = {
    "refusal",
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "safety",
    "prohibited_content",
    "blocklist",
    "spii",
    "recitation",
}


@dataclass(frozen=True)
class Completion:
    text: str
    tool_calls: list[str]  # the name and the arguments of each, as JSON
    cut: bool  # the output reached its limit
    refusal: str | None
    block_reason: str | None  # why a filter kept the prompt from the model
    # Each count is 0 if the server does not report it.
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int

    @property
    def parts(self) -> list[str]:
        """The texts that may hold a JSON reply. In a cut reply, JSON amid other text may be only a draft."""
        if not self.cut:
            return [self.text, *self.tool_calls]
        text = self.text.strip()
        return [text] if text.startswith("{") and text.endswith("}") else []

    @property
    def was_mostly_reasoning(self) -> bool:
        """Whether thinking took most of the output, outside the text or in an unclosed block."""
        text = self.text.strip()
        is_unclosed = text.startswith("<think>") and "</think>" not in text
        return is_unclosed or estimate_tokens(text) <= self.output_tokens // 2


async def complete(payload: Payload, seconds: float) -> Completion | ModelError:
    call = asyncio.ensure_future(_call(payload.chat, payload.messages, payload.options))
    try:
        # Unlike asyncio.timeout, this does not wait for a model that ignores its cancellation.
        await asyncio.wait([call], timeout=seconds)
        if not call.done():
            return ModelError("timeout", f"no reply in {seconds:.3g} s")
        return ModelError("bad_response", "the call cancelled itself") if call.cancelled() else call.result()
    finally:
        call.cancel()


async def _call(
    chat: BaseChatModel, messages: list[BaseMessage], options: dict[str, Any]
) -> Completion | ModelError:
    config = _without_streaming(ensure_config())

    def blocking() -> Completion | ModelError:
        try:
            return _completion(chat.invoke(messages, config, **options))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - a future cannot carry StopIteration
            return classify(error)

    # LangChain would run a synchronous model in a thread pool, which keeps the process from exiting.
    if getattr(type(chat), "_agenerate", None) in (
        None,
        BaseChatModel._agenerate,
        SimpleChatModel._agenerate,
    ):
        return await in_thread(blocking)
    try:
        return _completion(await chat.ainvoke(messages, config, **options))
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a model object may raise anything
        return classify(error)


def _without_streaming(config: RunnableConfig) -> RunnableConfig:
    """Remove the callbacks that make a call stream, since a broken stream can look like a whole reply."""
    callbacks = config.get("callbacks")
    if isinstance(callbacks, BaseCallbackManager):
        config["callbacks"] = callbacks = callbacks.copy()
        for handler in [*callbacks.handlers]:
            if hasattr(handler, "tap_output_aiter"):
                callbacks.remove_handler(handler)
    return config


def _completion(message: BaseMessage | str) -> Completion:
    if not isinstance(message, AIMessage):
        message = AIMessage(message if isinstance(message, str) else message.content)
    names = ("normalized_finish_reason", "finish_reason", "done_reason", "stop_reason", "stopReason")
    reasons = {str(message.response_metadata.get(name)).lower() for name in names}
    calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
    blocked = (message.response_metadata.get("prompt_feedback") or {}).get("block_reason")
    usage: dict[str, Any] = dict(message.usage_metadata or {})
    details = usage.get("input_token_details") or {}
    return Completion(
        text=str(message.text),
        tool_calls=[json.dumps({"name": call["name"], "arguments": call["args"]}) for call in calls],
        cut=bool(reasons & _CUT),
        refusal=message.additional_kwargs.get("refusal") or min(reasons & _REFUSED, default=None),
        block_reason=str(getattr(blocked, "value", blocked)) if blocked else None,
        input_tokens=_count(usage.get("input_tokens")),
        output_tokens=_count(usage.get("output_tokens")),
        cache_read_tokens=_total(details, "cache_read"),
        # Anthropic's client moves the writes to one key for each cache lifetime.
        cache_write_tokens=_total(details, "cache_creation") or _total(details, "ephemeral_"),
    )


def _total(details: dict[str, int | None], name: str) -> int:
    """The sum of the counts whose keys contain the name. OpenAI's keys may start with a service tier."""
    return sum(_count(tokens) for key, tokens in details.items() if name in key)


def _count(reported: int | None) -> int:
    return max(0, int(reported or 0))
