"""Failures that a tool reports in its result, and which must never become evidence."""

import re
from typing import Any

from headway.tools.tool import Outcome

_ERROR = re.compile(r"\s*(\w*error|\w*exception)\s*[:(]|\s*traceback \(most", re.I)


def failure(text: str) -> Outcome:
    return Outcome("broken", text[:1000])


def failure_in(data: Any) -> Outcome | None:
    return failure(data) if isinstance(data, str) and _ERROR.match(data) else None
