"""Applies each site's robots.txt (RFC 9309) to the pages that the user did not name."""

import asyncio
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from headway.background import in_thread
from headway.settings import Settings
from headway.text.urls import host_of, page_key, url_pattern
from headway.tools.service_client import ServiceClient
from headway.tools.web import http
from headway.tools.web.allowed_urls import Sites
from headway.tools.web.request_error import RequestError

if TYPE_CHECKING:
    from protego import Protego

CACHE_SECONDS = 24 * 3600.0  # the longest that the RFC allows
MAX_CACHED_SITES = 1000
MAX_BYTES = 512 * 1024  # The RFC asks that at least 500 KiB be parsed.


class Disallowed(RequestError):
    """The site's robots.txt forbids the page."""

    def __init__(self) -> None:
        super().__init__("blocked", "disallows this page in its robots.txt, so it was not requested")


@dataclass(frozen=True)
class CachedRules:
    expires: float  # in monotonic time
    loading: "asyncio.Task[Protego | RequestError]"


cache: dict[tuple[str, ...], CachedRules] = {}
"""The process's rules, by the file's URL and the settings that decide whether it can be fetched."""


def is_named(url: str, goal: str) -> bool:
    """Whether the user's text gives this page's URL, with or without its scheme."""
    words = [word.strip("\"'`<>()[]“”‘’«».,;:!?") for word in goal.split() if "." in word]
    written = [*(found[0] for found in url_pattern().finditer(goal)), *words]
    return page_key(url) in map(page_key, written)


async def check(url: str, settings: Settings, seconds: float) -> None:
    """Raise RequestError if the site's robots.txt forbids the URL, or is unreachable within `seconds`."""
    location = urljoin(url, "/robots.txt")
    key = _cache_key(location, settings)
    entry = cache.pop(key, None)
    if not entry or entry.expires < time.monotonic():
        loading = asyncio.create_task(_load(location, settings, seconds))
        entry = CachedRules(time.monotonic() + CACHE_SECONDS, loading)
    cache[key] = entry  # The dictionary is kept in order of last use.
    if len(cache) > MAX_CACHED_SITES:
        del cache[next(iter(cache))]
    rules = await asyncio.shield(entry.loading)
    if isinstance(rules, RequestError):
        raise RequestError(rules.kind, f"{rules.detail}; a page is not requested without its robots.txt")
    if not rules.can_fetch(url, http.PRODUCT):
        raise Disallowed


def _cache_key(location: str, settings: Settings) -> tuple[str, ...]:
    return (location, str(settings.allow_hosts), str(settings.exclude_sites))


async def _load(location: str, settings: Settings, seconds: float) -> "Protego | RequestError":
    """The rules, or the error that made the file unreachable, which is not kept in the cache."""
    site = ServiceClient.site(host_of(location), settings)
    try:
        body = await site.request(lambda: _download(location, settings), seconds=seconds, wait=seconds)
    except RequestError as error:
        cache.pop(_cache_key(location, settings), None)
        return error
    return await in_thread(_parse, body)


async def _download(location: str, settings: Settings) -> bytes:
    """The file's content. A missing or forbidden file allows everything, as an empty one does."""
    try:
        response = await http.download(location, settings, Sites(never=Sites.of(settings).never))
    except http.RedirectError:
        return b""
    except RequestError as error:
        if error.kind == "blocked":  # The same rule refuses the page itself, with the right message.
            return b""
        raise
    if response.status == 429 or response.status >= 500:
        response.check()
    return response.body if response.status < 300 else b""


def _parse(body: bytes) -> "Protego":
    from protego import Protego

    whole_lines = body if len(body) <= MAX_BYTES else body[:MAX_BYTES].rpartition(b"\n")[0]
    return Protego.parse(whole_lines.decode("utf-8-sig", errors="replace"))
