"""The error of a failed web request: its kind, its cause, and whether a retry could help."""

from headway.state import Kind

MAX_RETRY_DELAY = 3.0
MIN_RETRY_DELAY = 0.2


class RequestError(Exception):
    """A failed request. `detail` reads like "answered HTTP 503", and is shown after the service's name."""

    def __init__(
        self, kind: Kind, detail: str, *, retry_after: float | None = None, key_refused: bool = False
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.detail = detail
        self.retry_after = retry_after  # the seconds after which the same request may work, if known
        self.key_refused = key_refused  # the API key is wrong, or its quota is spent

    @property
    def retry_delay(self) -> float | None:
        """The seconds to wait before a retry, or None if the request should not be retried."""
        if self.key_refused or self.retry_after is None or self.retry_after > MAX_RETRY_DELAY:
            return None
        return max(self.retry_after, MIN_RETRY_DELAY)


class RequestNotSent(RequestError):
    """The request was not sent, because of an open circuit breaker or the rate limit."""
