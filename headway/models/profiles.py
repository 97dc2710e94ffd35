"""Inspect a LangChain chat model to find its API dialect, address, context window and price."""

from typing import Any

from langchain_core.language_models import BaseChatModel

from headway.models.endpoint import (
    ASSUMED_WINDOW,
    LOCAL_WINDOW,
    THIS_MACHINE,
    Dialect,
    Endpoint,
    ModelProfile,
    host_of,
    is_loopback,
    reply_room,
)
from headway.models.prices import Price, find_price

# Classes are matched by name, so that no provider's package has to be imported.
_DIALECTS: dict[str, Dialect] = {
    "BaseChatOpenAI": "openai",
    "ChatAnthropic": "anthropic",
    "ChatGoogleGenerativeAI": "gemini",
    "ChatOllama": "ollama",
}
# These providers' own models are shown the reply's schema, and are not held to it.
_SCHEMA_IS_ADVICE = ("openai", "azure", "anthropic")


def describe(chat: BaseChatModel, window: int | None) -> Endpoint:
    """The endpoint for a chat model. The object is never changed: other settings go on a copy."""
    dialect = _dialect(chat)
    if dialect == "ollama":
        return _ollama(chat, window)
    traced = chat._get_ls_params() if hasattr(chat, "_get_ls_params") else {}
    provider, model = traced.get("ls_provider", ""), traced.get("ls_model_name", "")
    url = _address(chat, dialect)
    price = find_price(provider, model, url) if model else None
    declared = getattr(chat, "profile", None) or {}
    chat = _without_retries(chat, dialect)
    declared_output = declared.get("max_output_tokens")
    max_output = traced.get("ls_max_tokens") or declared_output
    # Anthropic's schema option forbids free-form objects, which some tools take as arguments.
    as_option = dialect in ("openai", "gemini")
    return Endpoint(
        chat=chat,
        dialect=dialect,
        name=f"{provider}:{model}" if model else type(chat).__name__,
        where=host_of(url) if url else "its own address",
        profile=ModelProfile(
            window=window or declared.get("max_input_tokens") or ASSUMED_WINDOW,
            schema_as_option=as_option,
            schema_in_prompt=not as_option,
            responses_api=dialect == "openai" and _uses_responses_api(chat),
            cache_breakpoints=_takes_breakpoints(chat, dialect, url, price),
            cap_name=_cap_name(chat, dialect, price),
            # A limit that the user set on the object is left as it is.
            always_cap=bool(price and declared_output and max_output == declared_output),
        ),
        price=price,
        max_output=max_output,
        is_local=bool(url and is_loopback(url) and not price),
        needs_typed_arguments=not (price and declared and price.provider in _SCHEMA_IS_ADVICE),
        declared=declared,
    )


def _dialect(chat: BaseChatModel) -> Dialect:
    for kind in type(chat).__mro__:
        if kind.__name__ in _DIALECTS:
            return _DIALECTS[kind.__name__]
    return "other"


def _ollama(chat: Any, window: int | None) -> Endpoint:
    """Set a window and a limit on output. By default Ollama truncates long prompts and limits no reply."""
    window = window or chat.num_ctx or LOCAL_WINDOW
    max_output = chat.num_predict if (chat.num_predict or 0) > 0 else reply_room(window)
    url = str(chat._async_client._client.base_url)
    if chat.model.endswith((":cloud", "-cloud")):  # the local server forwards these requests
        url = "https://ollama.com"
    return Endpoint(
        chat=chat.model_copy(update={"num_ctx": window, "num_predict": max_output}),
        dialect="ollama",
        name=f"ollama:{chat.model}",
        where=THIS_MACHINE if is_loopback(url) else host_of(url),
        # The option only constrains sampling: the model does not see the schema.
        profile=ModelProfile(window, schema_as_option=True, schema_in_prompt=True),
        price=None,
        max_output=max_output,
        is_local=is_loopback(url),
        is_free=host_of(url) != "ollama.com",
        # Ollama applies the schema only after the thinking, which can use up the whole reply.
        thinking_default=False if chat.reasoning is None else None,
    )


def _address(chat: Any, dialect: Dialect) -> str | None:
    if dialect == "openai":
        return str(chat.root_async_client.base_url) if chat.root_async_client else None
    if dialect == "gemini":
        return str(chat.client._api_client._http_options.base_url)
    names = ("anthropic_api_url", "openai_api_base", "base_url", "endpoint_url", "endpoint", "api_base")
    return next((url for name in names if isinstance(url := getattr(chat, name, None), str) and url), None)


def _uses_responses_api(chat: Any) -> bool:
    return bool(chat._use_responses_api({}))


def _takes_breakpoints(chat: Any, dialect: Dialect, url: str | None, price: Price | None) -> bool:
    """Whether to send cache breakpoints: to Anthropic, and to OpenAI itself if it charges for writes."""
    if dialect == "openai":
        is_openai = f".{host_of(url or '')}".endswith(".api.openai.com")
        return bool(is_openai and price and price.charges_for_cache_writes and not chat.prompt_cache_options)
    return dialect == "anthropic" and "cache_control" not in chat.model_kwargs


def _cap_name(chat: Any, dialect: Dialect, price: Price | None) -> str:
    if dialect == "gemini":
        return "max_output_tokens"
    # Many compatible services silently ignore the newer name, which OpenAI's own models insist on.
    if dialect == "openai" and ((price and price.provider in ("openai", "azure")) or chat.max_tokens):
        return "max_completion_tokens"
    return "max_tokens"


def _without_retries(chat: Any, dialect: Dialect) -> Any:
    """A copy with the client's retries off. They would go uncounted, and repeat hopeless requests."""
    if dialect == "openai" and chat.root_async_client:
        root = chat.root_async_client.with_options(max_retries=0)
        clients = {"root_async_client": root, "async_client": root.chat.completions}
        return chat.model_copy(update=clients | {"streaming": False})
    if dialect == "anthropic" and chat.max_retries != 0:
        chat = chat.model_copy(update={"max_retries": 0, "streaming": False})
        for cached in ("_client_params", "_client", "_async_client"):
            vars(chat).pop(cached, None)
    return chat
