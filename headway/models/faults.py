"""What an exception from any provider's client means.

The clients' own error classes are not enough: they call a spent quota retryable and miss most
servers' words for an overflow. So the status and the body are read too.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

Cause = Literal[
    "key",
    "quota",
    "overflow",
    "missing",  # no such model or path
    "rejected",  # the request, as it was put
    "declined",  # by the model or its filter
    "busy",
    "closed",  # nothing listens at the address
    "unreachable",  # nothing answers at the address
    "silent",  # the request was sent, and no reply came
    "garbled",
]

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
_BY_STATUS: dict[int, Cause] = {401: "key", 402: "quota", 403: "key", 404: "missing", 413: "overflow"}
# By name, since the clients use several HTTP libraries. The first that matches wins.
_BY_CLASS: dict[str, Cause] = {
    "ContextOverflowError": "overflow",
    "ModelAuthenticationError": "key",
    "ModelPermissionDeniedError": "key",
    "ModelNotFoundError": "missing",
    "ModelRefusalError": "declined",
    "ContentFilterFinishReasonError": "declined",
    "ModelInvalidRequestError": "rejected",
    "ModelRateLimitError": "busy",
    "ConnectTimeout": "unreachable",
    "ConnectError": "closed",
    "ClientConnectorError": "closed",
    "ConnectionRefusedError": "closed",
    "ProxyError": "closed",
    "ModelTimeoutError": "silent",
    "TimeoutException": "silent",
    "TimeoutError": "silent",
}


@dataclass(frozen=True)
class Fault:
    cause: Cause
    detail: str  # the server's words, which may hold a key
    retry_after: float | None = None
    window: int | None = None

    @property
    def may_be_paid(self) -> bool:
        return self.cause in ("silent", "garbled", "declined")


def diagnose(error: BaseException) -> Fault:
    chain = list(_chain(error))
    text = " ".join(f"{link} {getattr(link, 'body', None) or ''}"[:4000] for link in chain)
    status = next(filter(None, map(_status, chain)), None)
    classes = {cls.__name__ for link in chain for cls in type(link).__mro__}
    window = _WINDOW.search(text)
    return Fault(
        cause=_cause(status, text, classes),
        detail=(f"HTTP {status}: " if status else "") + _words(chain),
        retry_after=_retry_after(chain, text),
        window=int(window[1].replace(",", "")) if window else None,
    )


def _cause(status: int | None, text: str, classes: set[str]) -> Cause:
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
    return next((cause for name, cause in _BY_CLASS.items() if name in classes), "garbled")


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


def _words(chain: list[BaseException]) -> str:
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
