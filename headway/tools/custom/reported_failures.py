"""Failures that a tool reports in what it returns, and which must never become evidence."""

import re
from typing import Any

from headway.guard.observations import observed
from headway.tools.custom.values import render
from headway.tools.runner import DETAIL_CHARS
from headway.tools.tool import Outcome

# "Standard error: 0.02" and "Failed: 0" are findings. Three digits alone are an HTTP status.
_MEASURE = re.compile(r"[\w ]{1,40}: ?-?(?![45]\d\d\b(?!\.\d))\d[\d.e+-]*%? ?(?:[,;(\n]|$)")
# So are "No conflicts found" and a tick, unlike a search that matched nothing.
_NO_MATCH = re.compile(r"result|match|\bhits\b|nothing|\bfind\b|\b(?:items|documents?)\b", re.IGNORECASE)
_ENVELOPE = {"error", "errors", "ok", "success", "status", "status_code", "code", "message", "detail", "type"}


def failure(name: str, args: dict[str, Any], text: str) -> Outcome:
    """A call that is known to have failed, with the kind that its message suggests."""
    seen = observed(name, args, text, error=True)
    # A call with no arguments cannot be mended by changing them.
    kind = "broken" if seen.kind == "bad_arguments" and not args else seen.kind
    return Outcome(kind, text[:DETAIL_CHARS], host=seen.host)


def failure_in(name: str, args: dict[str, Any], data: Any) -> Outcome | None:
    """The failure that a result amounts to, if it does."""
    if isinstance(data, dict):
        return failure(name, args, render(data)) if _is_error(data) else None
    if not isinstance(data, str) or _MEASURE.match(data):
        return None
    seen = observed(name, args, data)
    if seen.kind == "ok" or (seen.kind == "empty" and not _says_no_match(data)):
        return None
    return failure(name, args, data)


def _says_no_match(text: str) -> bool:
    """A longer text goes on to say something else."""
    return len(text) <= 200 and bool(_NO_MATCH.search(text))


def _is_error(data: dict[str, Any]) -> bool:
    """An object that holds an error and nothing else. A record of a failed job is a result."""
    if any(value and key not in _ENVELOPE for key, value in data.items()):
        return False
    error = data.get("error") or data.get("errors")
    if isinstance(error, str):
        return not re.fullmatch(r"-?\d+\.\d+", error)
    refused = data.get("ok") is False or data.get("success") is False or data.get("status") == "error"
    explained = "message" in data or "detail" in data
    return error is True or isinstance(error, list | dict) or (refused and explained)
