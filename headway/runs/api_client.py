"""Requests to a Headway server, and its refusals as Headway's own errors."""

import time
from functools import cache
from typing import Any

import httpx

from headway.errors import HeadwayError, UsageError
from headway.runs.client_settings import token_of
from headway.settings import Settings

PATIENCE_S = 15.0
RETRY_S = 0.5


class Unreachable(HeadwayError):
    pass


class NotSent(Unreachable):
    pass


class NoSuchRun(UsageError):
    pass


@cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=httpx.Timeout(60, connect=10), limits=httpx.Limits(max_connections=None))


class ApiClient:
    def __init__(self, settings: Settings) -> None:
        self.url = _checked((settings.server or "").rstrip("/"))
        self._token = token_of(settings, "Set it to the server's token.")
        self._answered = time.monotonic()

    def post(self, path: str, **body: Any) -> Any:
        """Sent only once, as it may have had its effect."""
        return self._json(self._send("POST", path, json=body))

    def get(self, path: str, **query: str) -> Any:
        return self._json(self.download(path, **query))

    def download(self, path: str, **query: str) -> httpx.Response:
        """Outlasts a restart, or a load balancer's move to another worker."""
        while True:
            try:
                return self._send("GET", path, params=query)
            except Unreachable:
                if time.monotonic() > self._answered + PATIENCE_S:
                    raise
                time.sleep(RETRY_S)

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
        self._answered = time.monotonic()
        if response.is_success:
            return response
        said = self._json(response).get("error")
        if not isinstance(said, str):
            raise self._foreign(response)
        raise (NoSuchRun if status == 404 else UsageError if status < 500 else HeadwayError)(said)

    def _json(self, response: httpx.Response) -> dict[str, Any]:
        try:
            body = response.json()
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise self._foreign(response)
        return body

    def _unreachable(self, cause: str, kind: type[Unreachable] = Unreachable) -> Unreachable:
        return kind(f"No answer from {self.url} ({cause}). Check that `headway serve` runs there.")

    def _foreign(self, response: httpx.Response) -> UsageError:
        return UsageError(
            f"{self.url} does not answer as a Headway server (HTTP {response.status_code}). Check --server."
        )


def _checked(address: str) -> str:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise UsageError("Give --server a plain address, such as http://127.0.0.1:2026.")
    return address
