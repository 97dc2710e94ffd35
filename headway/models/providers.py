"""Build a LangChain chat model from `provider:name`. Only the chosen provider's package is imported."""

import logging
import math
import os
from typing import Any

from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from headway.errors import UsageError, require
from headway.models.endpoint import is_loopback
from headway.settings import Settings

DEFAULT_MODEL = "openai:gpt-6-luna"
CONNECT_SECONDS = 5.0
# The environment variables that the providers' own packages read.
VARIABLES = (
    "OPENAI_API_BASE",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "GEMINI_API_KEY",
    "OLLAMA_HOST",
)
_FAMILIES = {"openai": ("gpt-", "o1", "o3", "o4"), "anthropic": ("claude",), "gemini": ("gemini-",)}


def build(spec: str, settings: Settings) -> BaseChatModel:
    provider, name = _split(spec, settings)
    if not name:
        raise UsageError(f"'{spec}' names no model. Write provider:name, such as {DEFAULT_MODEL}.")
    try:
        chat: BaseChatModel = (
            _BUILDERS[provider](name, settings) if provider in _BUILDERS else _other(spec, settings)
        )
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Could not set up {spec}: {_reason(error, settings)}") from error
    return chat


def _split(spec: str, settings: Settings) -> tuple[str, str]:
    provider, colon, name = spec.partition(":")
    if provider.lower() in _BUILDERS:
        return provider.lower(), name
    if colon:
        from langchain.chat_models.base import _BUILTIN_PROVIDERS

        if provider in _BUILTIN_PROVIDERS:
            return provider, name
    if settings.openai_base_url:
        return "openai", spec
    for provider, prefixes in _FAMILIES.items():
        if spec.startswith(prefixes):
            return provider, spec
    raise UsageError(
        f"'{spec}' names no known provider. Write openai:NAME, anthropic:NAME, gemini:NAME, ollama:NAME, "
        "local or none, or set OPENAI_BASE_URL to the server that has this model."
    )


def _reason(error: Exception, settings: Settings) -> str:
    """The error's message without the input that Pydantic would quote, which includes the key."""
    problems = error.errors() if hasattr(error, "errors") else [{"msg": str(error)}]
    return settings.redact("; ".join(problem["msg"] for problem in problems))


def _key(secret: SecretStr | None, variable: str) -> str:
    key = secret.get_secret_value().strip() if secret else ""
    if not key:
        raise UsageError(f"This model needs a key. Run `export {variable}=...`, or put it in .env.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds a character that no key has. Copy the key again.")
    return key


def openai_compatible(name: str, url: str | None, key: str, **settings: Any) -> BaseChatModel:
    import openai
    from langchain_openai.chat_models._client_utils import _default_ssl_context
    from langchain_openai.chat_models.base import ChatOpenAI

    # Prompts for this machine must not travel through a proxy.
    direct = bool(url and is_loopback(url))
    return ChatOpenAI(
        model=name,
        base_url=url,
        api_key=SecretStr(key),
        use_responses_api=False,
        max_retries=0,
        timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
        # The synchronous client has this context too, so the certificates are loaded only once.
        http_async_client=openai.DefaultAsyncHttpxClient(trust_env=not direct, verify=_default_ssl_context()),
        **settings,
    )


def _openai(name: str, settings: Settings) -> BaseChatModel:
    url = settings.openai_base_url
    keyless = url and not settings.openai_api_key
    return openai_compatible(
        name, url, "none" if keyless else _key(settings.openai_api_key, "OPENAI_API_KEY")
    )


def _anthropic(name: str, settings: Settings) -> Any:
    return require("langchain_anthropic", "anthropic").ChatAnthropic(
        model=name,
        api_key=_key(settings.anthropic_api_key, "ANTHROPIC_API_KEY"),
        max_retries=0,
        timeout=require("anthropic", "anthropic").Timeout(None, connect=CONNECT_SECONDS),
    )


def _gemini(name: str, settings: Settings) -> Any:
    package = require("langchain_google_genai", "gemini")
    # The client logs a blocked prompt, which Python would print. It is reported as a ModelError.
    logging.getLogger(package.__name__).addHandler(logging.NullHandler())
    secret = settings.google_api_key or SecretStr(os.environ.get("GEMINI_API_KEY", ""))
    return package.ChatGoogleGenerativeAI(model=name, api_key=_key(secret, "GOOGLE_API_KEY"))


def _ollama(name: str, settings: Settings) -> Any:
    import httpx

    host = os.environ.get("OLLAMA_HOST", "")
    direct = host[:1] in ("", ":") or is_loopback(host if "://" in host else f"http://{host}")
    client = {"timeout": httpx.Timeout(None, connect=CONNECT_SECONDS), "trust_env": not direct}
    return require("langchain_ollama", "ollama").ChatOllama(model=name, client_kwargs=client)


def _other(spec: str, settings: Settings) -> BaseChatModel:
    """Any provider that LangChain knows, with its own retries off, since Headway could not count them."""
    from langchain.chat_models import init_chat_model

    chat = init_chat_model(spec)
    options: dict[str, Any] = {"max_retries": 0} if getattr(chat, "max_retries", 0) != 0 else {}
    if spec.startswith("bedrock") and getattr(chat, "timeout", 0) is None:  # botocore would wait only 60 s
        options["timeout"] = math.ceil(settings.model_timeout)
    return init_chat_model(spec, **options) if options else chat


_BUILDERS = {
    "openai": _openai,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "google_genai": _gemini,
    "ollama": _ollama,
}
