"""Decides which URLs may be requested: valid web addresses, on the sites that the user allows."""

import re
from dataclasses import dataclass

from headway.settings import Settings
from headway.text.urls import DEFAULT_PORTS, host_of, normalize_url
from headway.tools.web.request_error import RequestError


def canonical(url: str) -> str:
    """The normalised URL to request, without its fragment. Raises if it is not one that may be requested."""
    try:
        parts = normalize_url(url)
    except ValueError:
        raise RequestError("bad_arguments", "is not a valid URL") from None
    if parts.scheme not in DEFAULT_PORTS or not re.fullmatch(r"[\w.:-]+", parts.hostname or ""):
        raise RequestError("bad_arguments", "is not an http or https URL")
    if parts.username is not None:
        raise RequestError("bad_arguments", "has a user name in its URL; pages are read without logging in")
    return parts._replace(fragment="").geturl()


def site_of(name: str) -> str:
    """The domain that a person means by "https://www.example.org/news", "*.example.org" or ".gov"."""
    return host_of(name.strip().removeprefix("site:")).lstrip("*.").removeprefix("www.")


@dataclass(frozen=True)
class Sites:
    """The domains that a run is limited to, and those that it must avoid. Each covers its subdomains."""

    only: tuple[str, ...] = ()  # if empty, any site is allowed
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
        """The rules for a search of one site. They allow no site that the present rules forbid."""
        site = site_of(name)
        if inside := tuple(allowed for allowed in self.only if allowed.endswith(f".{site}")):
            return Sites(inside, self.never)
        self.check(site)
        return Sites((site,), self.never)


def _within(host: str, sites: tuple[str, ...]) -> bool:
    return any(host == site or host.endswith(f".{site}") for site in sites)
