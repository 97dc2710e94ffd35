"""Infers how a call ended from the text that it returned, for tools that report no typed outcome."""

import re
from collections.abc import Mapping
from typing import Any

from headway.guard.calls import Call
from headway.guard.identity import digest, file_write, hosts, is_lookup, result_digest
from headway.state import Kind

OPENING_CHARS = 400  # only this much of a result is examined, since errors are stated at the start
ONE_LINE_CHARS = 100  # a longer result that mentions an outage is probably a text about outages

ERROR = re.compile(
    r"""\W{0,3}(?:
        (?:(?:tool|http|api|client|server|connection|network|search)\ )?
            [\w.]*(?:error|exception)(?:\ \d{3})?(?:\s*[:\]]|\()
        | (?:\w+\ ){0,2}failed: | failure:
        | error\ (?:\w+ing|while|in\ tool|code)\b | an\ (?:error|exception)\ occurred | failed\ to\b
        | traceback\ \( | error["']:\s*(?:true|["'{][^"'}])
    )""",
    re.IGNORECASE | re.VERBOSE,
)
NOTHING = re.compile(
    r"""[\s\[\]{}()"']*$ | \W{0,3}(?:
        (?:none|null)\W*$ | (?:results?|items|hits)["']:\s*\[\]
        | (?:no|0)\ (?:\w+\ ){0,4}(?:results?|match(?:es)?|hits|found)\b | nothing\ (?:was\ )?found
        | (?:could\ not|couldn't|unable\ to)\ find\b
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def _status(codes: str) -> str:
    """A pattern for HTTP status codes.

    It requires a word such as "status" before the code, since a bare number may be a price or a line number.
    """
    return rf"(?:http|status|code|error)\W{{1,3}}(?:{codes})\b"


FAILURE_PATTERNS: Mapping[Kind, str] = {
    "throttled": rf"rate.?limit(?!ing)|too many requests|throttled|quota exceeded|{_status('429')}",
    "timed_out": r"timed out|timeout(?:error|exception|:| \d)",
    "blocked": rf"(?:403|:) forbidden|401 unauthorized|access denied|invalid api.key|{_status('40[13]')}",
    "not_found": rf"404 not found|page not found|no such file|{_status('404|410')}",
    "broken": (
        r"connect(?:ion)? ?(?:error|refused|reset)|not installed|executable does ?n|no module named"
        rf"|service unavailable|server error|bad gateway|name resolution|{_status('50[0-4]')}"
    ),
}
CRASH = re.compile(r"\b(?:Runtime|OS|Import|ModuleNotFound|NotImplemented)Error\b|\bException:")
SITE_FAILURE = re.compile(rf"connect|unavailable|server error|gateway|resolution|{_status('50[0-4]')}", re.I)


def observed(tool: str, args: Mapping[str, Any], text: str, error: bool = False) -> Call:
    """Build a `Call` from the text that a tool returned. `error` means that it is known to have failed."""
    opening = text.strip()[:OPENING_CHARS]
    lookup = is_lookup(tool, args)
    failed = error or bool(ERROR.match(opening))
    if (failed or (lookup and len(opening) <= ONE_LINE_CHARS)) and (kind := _failure_kind(opening)):
        return Call(tool, args, kind, [digest(text)], host=_host(args, kind, opening))
    silent = opening.lower() in ("", "none", "null") and not (lookup or failed)  # usual for an action
    if NOTHING.match(opening) and not silent:
        return Call(tool, args, "empty")
    if failed:
        return Call(tool, args, "broken" if CRASH.search(opening) else "bad_arguments", [digest(text)])
    file = file_write(args)
    return Call(tool, args, "ok", [digest(file.text) if file else result_digest(tool, args, text)])


def _failure_kind(opening: str) -> Kind | None:
    return next(
        (kind for kind, sign in FAILURE_PATTERNS.items() if re.search(sign, opening, re.IGNORECASE)), None
    )


def _host(args: Mapping[str, Any], kind: Kind, opening: str) -> str:
    """The host that the failure counts against, or "" if the tool itself broke."""
    return next(iter(hosts(args)), "") if kind != "broken" or SITE_FAILURE.search(opening) else ""
