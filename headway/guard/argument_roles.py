"""What a call's arguments are for, as far as their names and shapes tell."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

QUERY_NAME = re.compile(r"(?:^|_)(?:q|query|queries|question|search|keywords?|topic)$")
UNNAMED = {"input", "tool_input", "__arg1", "text", "term"}
FORMAL_TOOL = re.compile(r"sql|calc|math|grep|regex|python|shell|bash|exec", re.IGNORECASE)
FORMAL_TEXT = re.compile(
    r"""[{}=<>\\^]|\w\(|^[$./]|\|\|
    |^(?:select\b.*\bfrom|with\b.*\bselect|insert\ into|delete\ from|(?:create|drop|alter)\ table)\b
    |^(?:select|describe|show\ tables)\b[^a-z]*$""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
FILE_NAME = re.compile(r"(?:^|_)(?:path|file|filename|filepath|name)$")
CONTENT_NAMES = ("content", "contents", "text", "file_text", "new_str", "new_string", "data")


class Saved(NamedTuple):
    name: str
    text: str


def is_query(tool: str, name: str, text: str) -> bool:
    """Whether an argument is free text. In doubt it is not: two calls taken for one give a wrong result."""
    named = QUERY_NAME.search(name.lower()) or (name in UNNAMED and "search" in tool.lower())
    return bool(named) and not FORMAL_TOOL.search(tool) and not FORMAL_TEXT.search(text.strip())


def as_url(value: object) -> SplitResult | None:
    if not isinstance(value, str) or not re.fullmatch(r"(?i)https?://[^\n]+", value.strip()):
        return None
    try:
        return urlsplit(value.strip())
    except ValueError:
        return None


def site(host: str) -> str:
    return host.lower().removeprefix("www.")


def hosts(args: Mapping[str, Any]) -> list[str]:
    """The sites that a call addresses, each with its port and without."""
    urls = [url for value in args.values() if (url := as_url(value))]
    return [site(name) for url in urls for name in (url.netloc.rpartition("@")[2], url.hostname) if name]


def is_lookup(tool: str, args: Mapping[str, Any]) -> bool:
    """Whether the call asks the outside world, whose answer nothing that the run does will change."""
    texts = ((name, value) for name, value in args.items() if isinstance(value, str))
    return any(as_url(text) or is_query(tool, name, text) for name, text in texts)


def saved(args: Mapping[str, Any]) -> Saved | None:
    """The file that the call writes to and the text that it puts there, if it does."""
    name = next((value for key, value in args.items() if FILE_NAME.search(key)), None)
    text = next((args[key] for key in CONTENT_NAMES if key in args), None)
    return Saved(name, text) if isinstance(name, str) and isinstance(text, str) else None
