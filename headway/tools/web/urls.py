"""One spelling for each page's URL, and the user's rules about sites."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, urlsplit, urlunsplit

from headway.settings import Settings
from headway.tools.web.request_error import RequestError

PORTS = {"http": 80, "https": 443}
TRACKING = re.compile(
    r"utm_\w+|(g|d|fb|ms|msclk|y|tw|tt)clid|msclkid|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|_ga|_gl"
    r"|_hsenc|_hsmi|mkt_tok|ref_src|wprov",
    re.IGNORECASE,
)
URL_SIGNS = "%/:=&?~+!$,;'@()*[]"


def canonical(url: str) -> str:
    """The URL in ASCII, without its fragment, tracking parameters or default port."""
    try:
        parts = urlsplit(url.strip())
        host, port = _ascii(parts.hostname or ""), parts.port
        path, query = quote(parts.path, URL_SIGNS), quote(parts.query, URL_SIGNS)
    except ValueError:
        raise RequestError("bad_arguments", "is not a valid URL") from None
    if parts.scheme not in PORTS or not re.fullmatch(r"[\w.:-]+", host):
        raise RequestError("bad_arguments", "is not an http or https URL")
    if parts.username is not None:
        raise RequestError("bad_arguments", "has a user name in its URL; pages are read without logging in")
    place = (f"[{host}]" if ":" in host else host) + (
        "" if port in (None, PORTS[parts.scheme]) else f":{port}"
    )
    kept = [pair for pair in query.split("&") if pair and not TRACKING.fullmatch(pair.partition("=")[0])]
    return urlunsplit((parts.scheme, place, path or "/", "&".join(kept), ""))


def host_of(url: str) -> str:
    """The host of a URL or of a bare site name, or "" if it has none."""
    with suppress(ValueError):
        return _ascii(urlsplit(url if "://" in url else f"//{url}").hostname or "")
    return ""


def _ascii(host: str) -> str:
    if host.isascii():
        return host.rstrip(".")
    import idna

    return idna.encode(host, uts46=True).decode().rstrip(".")


def site_of(name: str) -> str:
    """The domain that a person means by "https://www.example.org/news", "*.example.org" or ".gov"."""
    return host_of(name.strip().removeprefix("site:")).lstrip("*.").removeprefix("www.")


@dataclass(frozen=True)
class Sites:
    only: tuple[str, ...] = ()  # empty: any
    never: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings) -> "Sites":
        return cls(tuple(map(site_of, settings.sites)), tuple(map(site_of, settings.exclude_sites)))

    def permit(self, url: str) -> bool:
        host = host_of(url)
        return not _within(host, self.never) and (not self.only or _within(host, self.only))

    def check(self, url: str) -> None:
        if not self.permit(url):
            only = f"; use {', '.join(self.only)}" if self.only else ""
            raise RequestError("blocked", f"is outside the sites that this run may use{only}")

    def narrowed(self, name: str) -> "Sites":
        """The rules for a search of one site. They never allow more than these do."""
        site = site_of(name)
        if inside := tuple(allowed for allowed in self.only if allowed.endswith(f".{site}")):
            return Sites(inside, self.never)
        self.check(site)
        return Sites((site,), self.never)


def _within(host: str, sites: tuple[str, ...]) -> bool:
    return any(host == site or host.endswith(f".{site}") for site in sites)
