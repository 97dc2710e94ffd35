"""The two kinds of request: to a service that the user configured, and for a page that anyone may name.

httpx is imported at the first request, since a run over local documents makes none.
"""

from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from importlib.metadata import version
from urllib.parse import quote, urlencode, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from headway.background import in_thread
from headway.settings import Settings
from headway.state import Kind
from headway.text.urls import host_of
from headway.tools.web import ssrf
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import Response
from headway.tools.web.urls import Sites, canonical

REDIRECTS = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 8


@lru_cache
def prepare() -> None:
    """The first request's work on the disk, to be done off the event loop."""
    import_module("headway.tools.web.http_cache")
    import_module("headway.tools.web.transport").shared(None)
    _product()


@lru_cache
def _product() -> str:
    return f"Headway/{version('headway')}"


def user_agent(settings: Settings) -> str:
    return f"{_product()} ({quote(settings.contact, safe=':/@+?=&;, ') or 'research agent'})"


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def get(url: str, params: Mapping[str, object], settings: Settings, *, keep: bool = False) -> Response:
    """Ask a service, wherever it is. Only with `keep` does the answer pass through the cache."""
    await in_thread(prepare)
    from httpx import Cookies

    from headway.tools.web import http_cache, transport

    url += ("&" if "?" in url else "?") + urlencode({k: v for k, v in params.items() if v is not None})
    home = host_of(url)
    for _ in range(MAX_REDIRECTS):
        request = transport.build("GET", url, {"User-Agent": user_agent(settings)}, None)
        connections = transport.shared(proxy_for(url))
        keeping = keep and "Authorization" not in request.headers
        route = await http_cache.over(connections, settings.home) if keeping else connections
        response = await transport.exchange(route, request, Cookies())
        if not (url := _redirect(response)):
            return response
        if host_of(url) != home:
            return await download(url, settings, Sites())  # The user vouched for one host only.
    raise RequestError("broken", "redirects without end")


async def download(
    url: str,
    settings: Settings,
    sites: Sites,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
) -> Response:
    """Fetch a page, under the site rules and the private-address rule at every redirect."""
    await in_thread(prepare)
    from httpx import AsyncBaseTransport, Cookies

    from headway.tools.web import http_cache, transport

    sent = {"User-Agent": user_agent(settings), "Accept": "text/html,*/*;q=0.8", **(headers or {})}
    cookies = Cookies()  # Some sites redirect until they get their cookie back.
    for hop in range(MAX_REDIRECTS):
        try:
            # The canonical form is what is checked, so it is also what is fetched.
            url = canonical(url)
            sites.check(url)
            proxy = proxy_for(url)
            addresses = await ssrf.checked(url, settings.allow_hosts, proxied=bool(proxy))
        except RequestError as refusal:
            if not hop:
                raise
            kind: Kind = "blocked" if refusal.kind == "blocked" else "broken"
            raise RequestError(kind, f"redirects to {host_of(url) or url}, which {refusal}") from None
        route: AsyncBaseTransport = transport.shared(proxy) if proxy else transport.PinnedTransport(addresses)
        if method == "GET" and not cookies and settings.redact(url) == url:
            route = await http_cache.over(route, settings.home)
        response = await transport.exchange(route, transport.build(method, url, sent, body), cookies)
        if not (url := _redirect(response)):
            return response
        if response.status not in (307, 308):
            method, body = "GET", None
    raise RequestError("broken", "redirects without end")


def _redirect(response: Response) -> str:
    location = response.headers.get("location") if response.status in REDIRECTS else None
    try:
        return urljoin(response.url, location) if location else ""
    except ValueError:
        raise RequestError("broken", "redirects to something that is not a URL") from None
