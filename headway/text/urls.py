"""Finds URLs in text, and normalises them so that they can be compared."""

import re
from contextlib import suppress
from urllib.parse import SplitResult, quote, unquote, urlsplit

from headway.text.patterns import UNSPACED, compiled

DEFAULT_PORTS = {"http": 80, "https": 443}

_CHARACTER = r"""[^\s\0<>()\[\]"`|\u3000-\u303f\uff00-\uffef\ufdd0]"""
# Chinese, Japanese, Korean and Thai put no space after a URL. Their letters belong to it where they begin
# a part of it ("/wiki/東京") or continue a date ("/2020年"). Directly after ASCII, they are the sentence.
_SENTENCE_RESUMES = rf"を|(?<=[A-Za-z0-9])(?![年月日년월일])(?-i:[{UNSPACED}])"

URL = (
    r"(?i:(?:(?:https?|ftp|file)://|(?<![A-Za-z0-9_.])www\.)"
    rf"(?:(?!{_SENTENCE_RESUMES}){_CHARACTER}|\({_CHARACTER}*+\))+(?<![.,;:!?*_'”’»]))"
)
"""A pattern for a URL in running text, without the punctuation that follows it."""

_TRACKING_PARAMETER = re.compile(
    r"utm_\w+|(?:g|d|fb|ms|y|tw|tt)clid|msclkid|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|_ga|_gl"
    r"|_hsenc|_hsmi|mkt_tok|ref_src|wprov",
    re.IGNORECASE,
)
_UNESCAPED = "%/:=&?~+!$,;'@()*[]"

_PLAIN = r"[\w.~%():,+@!$'*=-]"
_PLAIN_PARAMETER = rf"(?!(?i:{_TRACKING_PARAMETER.pattern})\b)(?:{_PLAIN}|/)++"
NORMAL_URL = (
    r"(?a)(?:(?P<scheme>https?:)?(?P<host>//[a-z0-9-]++(?:\.[a-z0-9-]++)*+))?"
    rf"(?:(?:/(?!\.)(?:{_PLAIN}|&)++)++/?|/)(?:\?{_PLAIN_PARAMETER}(?:&{_PLAIN_PARAMETER})*+)?"
)
"""A pattern for most URLs that normalising would not change. They may lack the scheme, or the host too."""


def url_pattern() -> re.Pattern[str]:
    return compiled(URL)


def normalize_url(url: str) -> SplitResult:
    """The URL's parts in ASCII, without tracking parameters or a default port. Raises ValueError if invalid.

    Two URLs with the same parts, apart from the fragment, make the same request.
    """
    parts = urlsplit(url.strip())
    user, at, _ = parts.netloc.rpartition("@")
    host = _ascii_host(parts.hostname or "")
    port = "" if parts.port in (None, DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
    pairs = filter(None, quote(parts.query, _UNESCAPED).split("&"))
    return parts._replace(
        netloc=user + at + (f"[{host}]" if ":" in host else host) + port,
        path=quote(parts.path, _UNESCAPED) or "/",
        query="&".join(pair for pair in pairs if not _TRACKING_PARAMETER.fullmatch(pair.partition("=")[0])),
    )


def page_key(url: str) -> str:
    """A key that is equal for the ways in which a writer may give one page's URL.

    Beyond `normalize_url`, it ignores the scheme, "www.", the fragment, a final slash, escapes and case.
    """
    with suppress(ValueError):
        parts = normalize_url(url if "://" in url else f"//{url}")
        url = f"{parts.netloc}{parts.path.rstrip('/')}?{parts.query}".removesuffix("?")
    return unquote(url).casefold().removeprefix("www.")


def host_of(url: str) -> str:
    """The host of a URL or of a bare site name, or "" if it has none."""
    with suppress(ValueError):
        return _ascii_host(urlsplit(url if "://" in url else f"//{url}").hostname or "")
    return ""


def _ascii_host(host: str) -> str:
    if host.isascii():
        return host.rstrip(".")
    import idna

    return idna.encode(host, uts46=True).decode().rstrip(".")
