"""Reading how a call ended from its text, for tools that do not report a typed outcome."""

import re
from collections.abc import Mapping
from typing import Any

from headway.guard.arguments import saved_content
from headway.guard.calls import Call
from headway.guard.identity import digest

ERROR = re.compile(r"\W*(?:error|exception|failed|traceback)\b", re.I)
NOTHING = re.compile(r"\W*(?:(?:none|null)?\W*$|no (?:\w+ ){0,3}(?:results?|match)|could not find)", re.I)


def observed(tool: str, args: Mapping[str, Any], text: str, error: bool = False) -> Call:
    if error or ERROR.match(text):
        return Call(tool, args, "broken", [digest(text)])
    if NOTHING.match(text[:200]):
        return Call(tool, args, "empty")
    return Call(tool, args, "ok", [digest(saved_content(args) or text)])
