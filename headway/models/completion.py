"""One call to a LangChain chat model, under a deadline, and what came back."""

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

_CUT = {"length", "max_tokens", "context_exceeded"}
_REFUSED = {"refusal", "content_filter", "safety"}


@dataclass(frozen=True)
class Completion:
    text: str
    tool_calls: list[str]  # the arguments of each, as JSON
    cut: bool
    refusal: str | None
    read: int  # tokens as reported, and 0 where they are not
    written: int
    cache_read: int
    cache_write: int

    @property
    def parts(self) -> list[str]:
        """Where a JSON reply may be. In a cut reply, an object amid other text may be only a draft."""
        if not self.cut:
            return [self.text, *self.tool_calls]
        text = self.text.strip()
        return [text] if text.startswith("{") and text.endswith("}") else []


async def complete(
    chat: BaseChatModel, messages: list[BaseMessage], options: dict[str, Any], seconds: float
) -> Completion | ModelError:
    call = asyncio.ensure_future(_call(chat, messages, options))
    try:
        # Unlike a timeout, this does not wait for a model that ignores its cancellation.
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

    # LangChain would run a synchronous model in a pool whose threads hold up the exit.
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
    """Keep the tracers, but not the handlers that turn a call into a stream, whose end can go unnoticed."""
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
    usage: dict[str, Any] = dict(message.usage_metadata or {})
    details = usage.get("input_token_details") or {}
    return Completion(
        text=str(message.text),
        tool_calls=[json.dumps(call["args"]) for call in message.tool_calls]
        + [call["args"] or "" for call in message.invalid_tool_calls],
        cut=bool(reasons & _CUT),
        refusal=message.additional_kwargs.get("refusal") or min(reasons & _REFUSED, default=None),
        read=_count(usage.get("input_tokens")),
        written=_count(usage.get("output_tokens")),
        cache_read=_count(details.get("cache_read")),
        cache_write=_count(details.get("cache_creation")),
    )


def _count(reported: int | None) -> int:
    return max(0, int(reported or 0))
