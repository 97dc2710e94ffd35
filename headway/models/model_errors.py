"""Why a model call failed: the kinds of error, how exceptions map to them, and what the user is told.

The clients' own exception classes are not enough. They call a spent quota retryable, and do not recognise
most servers' messages for an overflow. So the status and the body of the response are read too.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from headway.models.endpoint import Endpoint

ModelErrorKind = Literal[
    "budget",  # the limit on calls, money or time allows no further call
    "cut",  # the reply reached the limit on output
    "malformed",  # the reply is empty or does not fit the schema
    "refused",  # the model or its content filter declined to answer
    "key",
    "quota",
    "overflow",  # the prompt does not fit the context window
    "not_found",  # there is no such model or path
    "rejected",  # the server does not accept the request in this form
    "busy",  # a rate limit or a server error, which may pass
    "connection_failed",
    "connection_timeout",
    "timeout",  # the request was sent, and no reply came in time
    "bad_response",  # the response is not a chat completion
]


@dataclass(frozen=True)
class ModelError:
    """A failed call, as a value.

    From `classify`, the message is the server's own text and may hold a key. From `explain`, and so in
    every `ModelResult`, it names the cause and the remedy and holds no key.
    """

    kind: ModelErrorKind
    message: str
    limit: str = ""  # for "budget": the name of the setting that was reached
    retry_after: float | None = None  # the seconds that the server asked to wait
    window: int | None = None  # the context window that the server stated, in tokens

    @property
    def may_be_billed(self) -> bool:
        return self.kind in ("timeout", "bad_response", "refused")


_QUOTA = re.compile(
    r"insufficient_quota|credit.balance|(usage|spend)_limit_exceeded|billing_hard_limit|PerDay"
    r"|exceeded your current quota(?!.*retry)",
    re.IGNORECASE | re.DOTALL,
)
_KEY = re.compile(r"invalid.api.key|api.key.(not valid|invalid|expired)", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context.(length|size|window|limit)|(prompt|input) is too long|maximum number of tokens allowed"
    r"|request.too.large|too many (input )?tokens|maximum (model|prompt) length|input tokens exceed",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:context (?:length|size|window)(?: is| of)?(?: only)?|n_ctx['\"]?:|tokens >|tokens allowed"
    r"|configured limit of|model length of) \(?(\d[\d,]{3,9})",
    re.IGNORECASE,
)
_FORMAT = re.compile(r"response_format|json_schema|grammar", re.IGNORECASE)
_RETRY_DELAY = re.compile(r"retryDelay['\"]: ['\"](\d{1,6}(?:\.\d+)?)s")
_BY_STATUS: dict[int, ModelErrorKind] = {
    401: "key",
    402: "quota",
    403: "key",
    404: "not_found",
    413: "overflow",
}
# Classes are matched by name, since the clients use several HTTP libraries. The first that matches wins.
_BY_CLASS: dict[str, ModelErrorKind] = {
    "ContextOverflowError": "overflow",
    "ModelAuthenticationError": "key",
    "ModelPermissionDeniedError": "key",
    "ModelNotFoundError": "not_found",
    "ModelRefusalError": "refused",
    "ContentFilterFinishReasonError": "refused",
    "ModelInvalidRequestError": "rejected",
    "ModelRateLimitError": "busy",
    "ConnectTimeout": "connection_timeout",
    "ConnectError": "connection_failed",
    "ClientConnectorError": "connection_failed",
    "ConnectionRefusedError": "connection_failed",
    "ProxyError": "connection_failed",
    "ModelTimeoutError": "timeout",
    "TimeoutException": "timeout",
    "TimeoutError": "timeout",
}


_ANOTHER = "choose another model with --model"
# For each kind: what the model did, and the remedy.
_WORDING: dict[ModelErrorKind, tuple[str, str]] = {
    "cut": ("had its reply cut off", f"Ask for a shorter answer, or {_ANOTHER}"),
    "malformed": ("gave a malformed reply", f"Resume to try again, or {_ANOTHER}"),
    "refused": ("declined to answer", f"Reword the goal, or {_ANOTHER}"),
    "key": ("refused the key", "Set {variable} to a valid key"),
    "quota": ("has no quota left", f"Add credit to the account, or {_ANOTHER}"),
    "overflow": (
        "has too small a window for the prompt",
        f"Shorten the goal or the persona, raise the server's window, or {_ANOTHER}",
    ),
    "not_found": ("was not found", "Check the model's name, and the address, which often ends in /v1"),
    "rejected": ("rejected the request", f"Check the model's settings, or {_ANOTHER}"),
    "busy": ("is busy or failing", "Resume later, or set --fallback-model"),
    "connection_failed": ("cannot be reached", "Check the network, and that the server is running"),
    "connection_timeout": ("cannot be reached", "Check the network and the server's address"),
    "timeout": ("did not answer in time", "Resume later, or raise --model-timeout"),
    "bad_response": ("gave no usable reply", f"Check the server's address, or {_ANOTHER}"),
}
_OLLAMA_REMEDIES: dict[ModelErrorKind, str] = {
    "not_found": "Run `ollama pull {model}`",
    "connection_failed": "Run `ollama serve`, or set OLLAMA_HOST",
}
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "gemini": "GOOGLE_API_KEY"}


def summarize(endpoint: Endpoint, error: ModelError) -> str:
    """One sentence that says what happened, with no key in it."""
    return f"{endpoint.name} {_WORDING[error.kind][0]} ({endpoint.sanitize(error.message)})."


def explain(endpoint: Endpoint, error: ModelError) -> ModelError:
    """The error with a message for the user, which names the cause and the remedy."""
    remedy = _WORDING[error.kind][1]
    if endpoint.dialect == "ollama":
        remedy = _OLLAMA_REMEDIES.get(error.kind, remedy)
    if error.kind in ("connection_failed", "connection_timeout"):
        error = replace(error, message=f"{endpoint.where}: {error.message}")
    variable = _KEY_VARIABLES.get(endpoint.dialect, "the provider's key variable")
    remedy = remedy.format(variable=variable, model=endpoint.name.partition(":")[2])
    return replace(error, message=f"{summarize(endpoint, error)} {remedy}.")


def over_budget(limit: Literal["calls", "cost", "seconds"], last_error: str) -> ModelError:
    what = {"calls": "model calls", "cost": "money", "seconds": "time"}[limit]
    message = f"{last_error} The budget of {what} allows no more. Raise --max-{limit}.".lstrip()
    return ModelError("budget", message, limit=f"max_{limit}")


def classify(error: BaseException) -> ModelError:
    """What an exception from any provider's client means."""
    chain = list(_chain(error))
    text = " ".join(f"{link} {getattr(link, 'body', None) or ''}"[:4000] for link in chain)
    status = next(filter(None, map(_status, chain)), None)
    classes = {cls.__name__ for link in chain for cls in type(link).__mro__}
    window = _WINDOW.search(text)
    return ModelError(
        kind=_kind(status, text, classes),
        message=(f"HTTP {status}: " if status else "") + _server_message(chain),
        retry_after=_retry_after(chain, text),
        window=int(window[1].replace(",", "")) if window else None,
    )


def _kind(status: int | None, text: str, classes: set[str]) -> ModelErrorKind:
    if _QUOTA.search(text):
        return "quota"
    if _KEY.search(text):
        return "key"
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if _OVERFLOW.search(text) or "ContextOverflowError" in classes:
        return "overflow"
    if status:
        passing = status in (408, 409, 429) or (status >= 500 and not _FORMAT.search(text))
        return "busy" if passing else "rejected"
    return next((kind for name, kind in _BY_CLASS.items() if name in classes), "bad_response")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _body(error: BaseException) -> dict[str, object]:
    """The error object that the server sent. One inside a 200 arrives as a ValueError's argument."""
    for body in (getattr(error, "body", None), getattr(error, "details", None), *error.args[:1]):
        if isinstance(body, dict):
            return inner if isinstance(inner := body.get("error"), dict) else body
    return {}


def _status(error: BaseException) -> int | None:
    codes = (getattr(error, "status_code", None), _body(error).get("code"))
    return next((code for code in codes if isinstance(code, int) and 300 <= code < 600), None)


def _server_message(chain: list[BaseException]) -> str:
    sent = next(filter(None, (_body(link).get("message") for link in chain)), None)
    if isinstance(chain[0], IndexError):  # how LangChain meets a reply with no choices
        return "it held no message"
    return str(sent or chain[0]) or type(chain[0]).__name__


def _retry_after(chain: list[BaseException], text: str) -> float | None:
    for link in chain:
        headers = getattr(getattr(link, "response", None), "headers", None) or {}
        for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                return max(0.0, float(headers[name]) * unit)
    delay = _RETRY_DELAY.search(text)
    return float(delay[1]) if delay else None
