"""The HTTP client for `headway serve`. It turns error responses into Headway's exceptions."""

import time
from functools import cache
from typing import Any

import httpx

from headway.errors import HeadwayError, UsageError
from headway.runs.client_settings import token_of
from headway.settings import Settings

RETRY_FOR_S = 15.0
RETRY_DELAY_S = 0.5


class Unreachable(HeadwayError):
    """The server did not respond."""


class NotSent(Unreachable):
    """No connection was made, so the server cannot have received the request."""


class NoSuchRun(UsageError):
    """The server has no run of that name."""


@cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=httpx.Timeout(60, connect=10), limits=httpx.Limits(max_connections=None))


class ApiClient:
    def __init__(self, settings: Settings) -> None:
        self.url = _validated_url((settings.server or "").rstrip("/"))
        self._token = token_of(settings, "Set it to the server's token.")
        self._last_response_at = time.monotonic()

    def post(self, path: str, **body: Any) -> Any:
        """Send a POST. It is not retried, since the server may already have acted on it."""
        return self._json(self._send("POST", path, json=body))

    def get(self, path: str, **query: str) -> Any:
        return self._json(self.download(path, **query))

    def download(self, path: str, **query: str) -> httpx.Response:
        """Send a GET, retrying long enough for a server to restart or a load balancer to switch."""
        while True:
            try:
                return self._send("GET", path, params=query)
            except Unreachable:
                if time.monotonic() > self._last_response_at + RETRY_FOR_S:
                    raise
                time.sleep(RETRY_DELAY_S)

    def _send(self, method: str, path: str, **parts: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._token}"}
        try:
            response = _client().request(method, self.url + path, headers=headers, **parts)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise self._unreachable(str(error) or "timed out", NotSent) from None
        except httpx.RequestError as error:
            raise self._unreachable(str(error) or type(error).__name__) from None
        status = response.status_code
        if status >= 500 and response.headers.get("content-type") != "application/json":
            raise self._unreachable(f"HTTP {status}")
        self._last_response_at = time.monotonic()
        if response.is_success:
            return response
        message = self._json(response).get("error")
        if not isinstance(message, str):
            raise self._not_a_headway_server(response)
        raise (NoSuchRun if status == 404 else UsageError if status < 500 else HeadwayError)(message)

    def _json(self, response: httpx.Response) -> dict[str, Any]:
        try:
            body = response.json()
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise self._not_a_headway_server(response)
        return body

    def _unreachable(self, cause: str, kind: type[Unreachable] = Unreachable) -> Unreachable:
        return kind(f"No answer from {self.url} ({cause}). Check that `headway serve` runs there.")

    def _not_a_headway_server(self, response: httpx.Response) -> UsageError:
        return UsageError(
            f"{self.url} does not answer as a Headway server (HTTP {response.status_code}). Check --server."
        )


def _validated_url(address: str) -> str:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise UsageError("Give --server a plain address, such as http://127.0.0.1:2026.")
    return address
