"""A fully read HTTP response, and the error that each status stands for."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from headway.state import Kind
from headway.tools.web.request_error import RequestError

Shape = TypeVar("Shape", bound=BaseModel)

HTML = {"content-type": "text/html; charset=utf-8"}
KINDS: dict[int, Kind] = {
    400: "bad_arguments",
    401: "blocked",
    402: "blocked",
    403: "blocked",
    404: "not_found",
    410: "not_found",
    414: "bad_arguments",
    429: "throttled",
    451: "blocked",
}


def timestamp(moment: datetime | None = None) -> str:
    """A moment, by default the present, in the form of a passage's `read_at`."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Response:
    url: str
    status: int
    headers: Mapping[str, str]  # looked up in lower case
    body: bytes
    fetched_at: str = field(default_factory=timestamp)  # when the server last sent or confirmed the body
    is_copy: bool = False  # it comes from the cache, and the server was not asked
    is_unfinished: bool = False  # a browser gave it up before the page had finished loading

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("retry-after", "").strip()
        if value.isdecimal():
            return float(value)
        with suppress(ValueError, OverflowError):
            return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
        return None

    @property
    def error_text(self) -> str:
        """The status, and the reason if the body gives one in any of the usual JSON forms."""
        reason: object = None
        with suppress(ValueError, RecursionError):
            reason = json.loads(self.body[:10_000])
        while isinstance(reason, dict):
            reason = reason.get("reason") or reason.get("detail") or reason.get("error")
        return f"answered HTTP {self.status}" + (f": {reason}" if reason and isinstance(reason, str) else "")

    def check(self) -> None:
        """Raise RequestError unless the status is a success."""
        if 200 <= self.status < 300:
            return
        kind, wait = KINDS.get(self.status, "broken"), self.retry_after
        if self.status >= 500:
            kind, wait = ("broken", 0) if wait is None else ("throttled", wait)
        raise RequestError(kind, self.error_text, retry_after=wait)

    def check_service(self) -> None:
        """Like `check`, for a service's endpoint, where a 404 means that the configured URL is wrong."""
        if KINDS.get(self.status) == "not_found":
            raise RequestError("broken", f"{self.error_text}, so its address may be wrong")
        self.check()

    def parsed(self, shape: type[Shape]) -> Shape:
        """Check a service's response, and validate its JSON body against a pydantic model."""
        self.check_service()
        try:
            return shape.model_validate_json(self.body)
        except ValidationError:
            raise RequestError("broken", "sent something other than its usual JSON", retry_after=0) from None
