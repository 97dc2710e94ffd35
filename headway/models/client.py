"""The interface that the graph uses: connect to the configured model, and ask it for a validated reply."""

import os
import threading
from dataclasses import replace
from typing import Any, TypeVar, overload

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from pydantic import BaseModel

from headway.errors import UsageError
from headway.garbage_collection import collector_paused
from headway.models import local, providers
from headway.models.endpoint import Endpoint
from headway.models.model_errors import ModelError
from headway.models.profiles import describe
from headway.models.prompt_cache import PromptHistory
from headway.models.reasoning import Reasoning, choose_reasoning
from headway.models.request_size import PromptBuilder
from headway.models.retry import ModelResult, Notify, RetryingRequest, UsageLimits
from headway.settings import Settings, check_model_is_chosen
from headway.state import Usage, add_usage, no_usage

__all__ = ["Model", "ModelError", "ModelResult", "UsageLimits", "connect"]

R = TypeVar("R", bound=BaseModel)

_WRITE_UP_TOKENS = 2048
_LOCAL_TIMEOUT = 900.0  # a CPU can take minutes just to read a prompt
_MOST_CACHED = 64
# After any other kind of error, the fallback serves the rest of the run.
_SPECIFIC_TO_THE_REQUEST = ("cut", "malformed", "refused", "rejected", "overflow")

_cache_lock = threading.Lock()
_endpoint_cache: dict[tuple[object, ...], tuple[object, Endpoint]] = {}


class Model:
    """One run's model and its fallback."""

    def __init__(self, endpoints: list[Endpoint], settings: Settings) -> None:
        first = endpoints[0]
        self.name = first.name
        self.where = first.where + "".join(f" (if it fails, {e.name} at {e.where})" for e in endpoints[1:])
        self.is_local = first.is_local
        # What llama.cpp or Ollama runs on this machine is seldom a large model.
        self.is_small = first.is_local and first.is_free
        # Whether every call costs a known sum above zero, so that --max-cost ends a run.
        self.is_priced = all(each.price and each.price.cost(1000, 1000) for each in endpoints)
        self.needs_typed_arguments = any(each.needs_typed_arguments for each in endpoints)
        self._endpoints = endpoints
        self._settings = settings
        self._history = PromptHistory()
        # Each request that has not returned, with what was spent on it at an earlier endpoint.
        self._unfinished: dict[RetryingRequest, Usage] = {}

    @property
    def reply_tokens(self) -> int:
        """The tokens that are kept free for a reply."""
        endpoint = self._endpoints[0]
        return endpoint.reply_tokens(endpoint.profile.window)

    @property
    def prompt_tokens(self) -> int:
        """The tokens that the window has for a prompt."""
        return self._endpoints[0].profile.window - self.reply_tokens

    @property
    def write_up_tokens(self) -> int:
        """The tokens of reply to keep for one write-up and its reasoning."""
        return min(self.reply_tokens, _WRITE_UP_TOKENS) + self._reasoning(self._endpoints[0]).tokens

    def reserve(self, prompt_tokens: int) -> float:
        """Dollars to keep for one write-up and its reasoning; 0 if it is free or its price is unknown."""
        price = self._endpoints[0].price
        return price.max_cost(prompt_tokens, self.write_up_tokens) if price else 0.0

    def cost(self, prompt_tokens: int, output_tokens: int) -> float:
        """Dollars for one call of this size; 0 if it is free or its price is unknown."""
        price = self._endpoints[0].price
        return price.cost(prompt_tokens, output_tokens) if price else 0.0

    @overload
    async def ask(
        self,
        prompt: PromptBuilder,
        reply: type[R],
        limits: UsageLimits,
        notify: Notify,
        context: dict[str, Any] | None = None,
    ) -> ModelResult[R]: ...

    @overload
    async def ask(
        self,
        prompt: PromptBuilder,
        reply: None,
        limits: UsageLimits,
        notify: Notify,
        context: dict[str, Any] | None = None,
        timeouts: float = 1,
    ) -> ModelResult[str]: ...

    async def ask(
        self,
        prompt: PromptBuilder,
        reply: type[BaseModel] | None,
        limits: UsageLimits,
        notify: Notify,
        context: dict[str, Any] | None = None,
        timeouts: float = 1,
    ) -> ModelResult[Any]:
        """Ask for an instance of `reply`, validated with `context`, or plain text if `reply` is None.

        A long reply may take `timeouts` times the default timeout. One that the user set is never extended.
        """
        usage, messages = no_usage(), []
        endpoints = self._endpoints

        def say(text: str) -> None:
            notify(self._settings.redact(text))

        for endpoint in endpoints:
            request = RetryingRequest(
                endpoint=endpoint,
                prompt=prompt,
                reply=reply,
                context=context,
                limits=limits.less(usage),
                timeout=self._timeout(endpoint, timeouts),
                reasoning=self._reasoning(endpoint),
                history=self._history,
                has_fallback=endpoint is not endpoints[-1],
                notify=say,
            )
            self._unfinished[request] = usage
            result = await request.run()
            self._unfinished.pop(request, None)
            usage = add_usage(usage, result.usage)
            if not (failure := result.failure):
                return ModelResult(result.value, None, usage)
            messages.append(failure.message)
            if failure.kind == "budget" or endpoint is endpoints[-1]:
                break
            say(f"{failure.message} {endpoints[-1].name} takes over.")
            if failure.kind not in _SPECIFIC_TO_THE_REQUEST:
                self._endpoints = endpoints[1:]
        assert failure
        return ModelResult(None, replace(failure, message=self._settings.redact(" ".join(messages))), usage)

    def take_unfinished(self) -> Usage:
        """Return what the requests that a stop has cut off have cost, and forget them."""
        usage = no_usage()
        for request, earlier in self._unfinished.copy().items():
            self._unfinished.pop(request, None)
            usage = add_usage(usage, add_usage(earlier, request.spent_if_cut_off()))
        return usage

    def _reasoning(self, endpoint: Endpoint) -> Reasoning:
        return choose_reasoning(endpoint, self._settings.reasoning_effort, self._settings.thinking)

    def _timeout(self, endpoint: Endpoint, times: float) -> float:
        if "model_timeout" in self._settings.model_fields_set:
            return self._settings.model_timeout
        return (_LOCAL_TIMEOUT if endpoint.is_local else self._settings.model_timeout) * max(times, 1)


def connect(
    settings: Settings,
    model: BaseChatModel | None = None,
    fallback: BaseChatModel | None = None,
    notify: Notify = lambda text: None,
) -> Model | None:
    """The configured model, or None if there is none. A missing key, package or file is a `UsageError`."""
    default = providers.DEFAULT_MODEL if settings.openai_api_key else None
    if model is None:
        check_model_is_chosen(settings)
    first = model if model is not None else _spec(settings.model or default)
    second = fallback if fallback is not None else _spec(settings.fallback_model)
    if first is None:
        return None
    endpoints = [_endpoint(choice, settings, notify) for choice in (first, second) if choice is not None]
    if len(endpoints) == 2 and endpoints[0] is endpoints[1]:
        endpoints.pop()
    for endpoint in endpoints:
        if "max_cost" in settings.model_fields_set and not (endpoint.price or endpoint.is_free):
            notify(
                f"The price of {endpoint.name} is unknown, so --max-cost cannot limit it; "
                "--max-calls and --max-tokens do."
            )
        is_set = settings.reasoning_effort or settings.thinking is not None
        choose_reasoning(endpoint, settings.reasoning_effort, settings.thinking)  # checks the effort
        if is_set and endpoint.dialect == "other":
            notify(
                f"--reasoning-effort and --thinking do not reach {endpoint.name}. "
                "Set that provider's own option on a LangChain model object."
            )
    return Model(endpoints, settings)


def _spec(text: str | None) -> str | None:
    spec = (text or "").strip()
    return None if spec.lower() in ("", "none") else spec


def _endpoint(choice: str | BaseChatModel, settings: Settings, notify: Notify) -> Endpoint:
    """The process's one endpoint for this model and these settings."""
    key: tuple[object, ...] = (choice if isinstance(choice, str) else id(choice), settings.context_window)
    if isinstance(choice, str) and not _is_local(choice):
        keys = (settings.openai_api_key, settings.anthropic_api_key, settings.google_api_key)
        key += (settings.openai_base_url, *keys, *map(os.environ.get, providers.VARIABLES))
    with _cache_lock:
        if key not in _endpoint_cache:
            if len(_endpoint_cache) >= _MOST_CACHED:
                del _endpoint_cache[
                    next(
                        old
                        for old in _endpoint_cache
                        if not _endpoint_cache[old][1].name.startswith("local:")
                    )
                ]
            # Keeping the object alive stops Python from reusing its id, which is part of the key.
            _endpoint_cache[key] = choice, _new_endpoint(choice, settings, notify)
        return _endpoint_cache[key][1]


def _is_local(spec: str) -> bool:
    return spec.partition(":")[0].lower() == "local"


def _new_endpoint(choice: str | BaseChatModel, settings: Settings, notify: Notify) -> Endpoint:
    if not isinstance(choice, str | Runnable):
        raise UsageError(f"A model is provider:name or a LangChain chat model, not {type(choice).__name__}.")
    if isinstance(choice, str) and _is_local(choice):
        return local.load(choice.partition(":")[2], settings.context_window, notify)
    with collector_paused():
        chat = providers.build(choice, settings) if isinstance(choice, str) else choice
        return describe(chat, settings.context_window)
