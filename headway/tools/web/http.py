"""Makes HTTP requests: `get` for a service that the user configured, and `download` for any other page.

httpx is imported at the first request, since a run over local documents makes none.
"""

from collections.abc import Awaitable, Callable, Mapping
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
from headway.tools.web.allowed_urls import Sites, canonical
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import Response

PRODUCT = "Headway"
REDIRECTS = (301, 302, 303, 307, 308)
MAX_REDIRECTS = 8


class RedirectError(RequestError):
    """A redirect is malformed or endless, or leads to a page that may not be requested."""


@lru_cache
def prepare() -> None:
    """Load the modules and certificates that requests need. It reads files, so call it in a thread."""
    import_module("headway.tools.web.http_cache")
    import_module("headway.tools.web.transport").shared(None)
    _version()


@lru_cache
def _version() -> str:
    return version("headway")


def user_agent(contact: str = "") -> str:
    return f"{PRODUCT}/{_version()} ({quote(contact, safe=':/@+?=&;, ') or 'research agent'})"


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def get(
    url: str, params: Mapping[str, object], settings: Settings, *, cache: bool = False, contact: str = ""
) -> Response:
    """Send a GET request to a configured service, which may be at a private address.

    `contact` goes in the User-Agent. Pass it only for a service whose policy asks for one.
    """
    await in_thread(prepare)
    from httpx import Cookies

    from headway.tools.web import http_cache, transport

    url += ("&" if "?" in url else "?") + urlencode({k: v for k, v in params.items() if v is not None})
    service_host = host_of(url)
    for _ in range(MAX_REDIRECTS):
        request = transport.build("GET", url, {"User-Agent": user_agent(contact)}, None)
        connections = transport.shared(proxy_for(url))
        cached = cache and "Authorization" not in request.headers
        route = await http_cache.wrap(connections, settings.home) if cached else connections
        response = await transport.exchange(route, request, Cookies())
        if not (url := _redirect(response)):
            return response
        if host_of(url) != service_host:  # Only the configured host is exempt from the rules for pages.
            return await download(url, settings, Sites())
    raise RedirectError("broken", "redirects without end")


async def download(
    url: str,
    settings: Settings,
    sites: Sites,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    check_robots: Callable[[str], Awaitable[None]] | None = None,
) -> Response:
    """Fetch a page. The site rules, the private-address rule and `check_robots` apply at every redirect."""
    await in_thread(prepare)
    from httpx import AsyncBaseTransport, Cookies

    from headway.tools.web import http_cache, transport

    sent = {"User-Agent": user_agent(), "Accept": "text/html,*/*;q=0.8", **(headers or {})}
    cookies = Cookies()  # Some sites redirect until they get their cookie back.
    for hop in range(MAX_REDIRECTS):
        try:
            # The canonical form is what is checked, so it is also what is fetched.
            url = canonical(url)
            sites.check(url)
            destination = await ssrf.check(url, settings.allow_hosts, proxied=bool(proxy_for(url)))
            if check_robots:
                await check_robots(url)
        except RequestError as refusal:
            if not hop:
                raise
            kind: Kind = "blocked" if refusal.kind == "blocked" else "broken"
            raise RedirectError(kind, f"redirects to {host_of(url) or url}, which {refusal}") from None
        url, proxy = destination.url, proxy_for(destination.url)
        route: AsyncBaseTransport = (
            transport.shared(proxy) if proxy else transport.PinnedTransport(destination.addresses)
        )
        if method == "GET" and not cookies and settings.redact(url) == url:
            route = await http_cache.wrap(route, settings.home)
        response = await transport.exchange(route, transport.build(method, url, sent, body), cookies)
        if not (url := _redirect(response)):
            return response
        if response.status not in (307, 308):
            method, body = "GET", None
    raise RedirectError("broken", "redirects without end")


def _redirect(response: Response) -> str:
    location = response.headers.get("location") if response.status in REDIRECTS else None
    try:
        return urljoin(response.url, location) if location else ""
    except ValueError:
        raise RedirectError("broken", "redirects to something that is not a URL") from None
