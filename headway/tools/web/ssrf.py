"""Prevents server-side request forgery: a page must be on the public internet, or on an allowed host."""

import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from headway.background import in_thread
from headway.errors import UsageError
from headway.text.urls import DEFAULT_PORTS, host_of
from headway.tools.web.request_error import RequestError

NAT64 = ip_network("64:ff9b::/96")
FAKE_IP = ip_network("198.18.0.0/15")  # Clash, Surge and sing-box resolve every name into this range.
LOCAL_SUFFIXES = (".localhost", ".localdomain", ".local", ".internal", ".lan", ".home", ".corp", ".arpa")
REMEDY = "name it in HEADWAY_ALLOW_HOSTS"


@dataclass(frozen=True)
class Destination:
    """Where a request may go. Resolving the name again could give other, unchecked addresses."""

    url: str
    addresses: list[str]


async def check(url: str, allow_hosts: Sequence[str], *, proxied: bool) -> Destination:
    """Resolve the URL's host, and raise RequestError if it is private and not allowed."""
    host = host_of(url)
    addresses = await _resolve(host)
    if not addresses and not proxied:
        raise RequestError("broken", "has no address: the name is wrong, or there is no network")
    if is_allowed(url, allow_hosts):
        return Destination(url, addresses)
    fake = [address for address in addresses if ip_address(address) in FAKE_IP]
    if fake:  # Such a proxy may also give a private IPv6 address, which is left unused.
        addresses = [address for address in addresses if ":" not in address]
    ranges = allowed_ranges(allow_hosts)
    private = [address for address in addresses if not is_public(address) and not _within(address, ranges)]
    if addresses and not private:
        return Destination(url, addresses)
    # The remaining cases are resolved by a proxy, so only the name can be judged here.
    if not _is_public_name(host) or not set(private) <= set(fake):
        raise RequestError("blocked", f"is a private address; to read it, {REMEDY}")
    return Destination(_over_https(url) if fake else url, addresses)


def is_public(address: str) -> bool:
    ip = _unwrapped(address)
    if isinstance(ip, IPv6Address) and ip.is_site_local:
        return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def is_allowed(url: str, allow_hosts: Sequence[str]) -> bool:
    """Whether the list names the URL's host, alone or with its port."""
    parts, host = urlsplit(url), host_of(url)
    spelled = f"[{host}]" if ":" in host else host
    names = {host, spelled, f"{spelled}:{parts.port or DEFAULT_PORTS[parts.scheme]}"}
    return any(entry.lower().split("://")[-1].rstrip("/") in names for entry in allow_hosts)


def allowed_ranges(allow_hosts: Sequence[str]) -> list[IPv4Network | IPv6Network]:
    """The list's CIDR ranges. Raises UsageError for a malformed one."""
    entries = [entry for entry in allow_hosts if "://" not in entry and "/" in entry.rstrip("/")]
    try:
        return [ip_network(entry, strict=False) for entry in entries]
    except ValueError as error:
        raise UsageError(
            f"In HEADWAY_ALLOW_HOSTS, {error}. Give a host, HOST:PORT or a range such as 10.0.0.0/8."
        ) from None


def _within(address: str, ranges: list[IPv4Network | IPv6Network]) -> bool:
    return any(_unwrapped(address) in network for network in ranges)


def _unwrapped(address: str) -> IPv4Address | IPv6Address:
    """The address, or the IPv4 address that it reaches if it is an IPv6 form of one."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    return IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour or ip


def _is_public_name(host: str) -> bool:
    """Whether the host is a name under a top-level domain. No spelling of an IP address is one."""
    return bool(re.fullmatch(r"[\w.-]+\.[a-z][a-z0-9-]*", host)) and not host.endswith(LOCAL_SUFFIXES)


def _over_https(url: str) -> str:
    """A fake-IP proxy hides the real address, so a certificate must prove that the server owns the name.

    Otherwise anyone could point a public name at a private server, and have it read through the proxy.
    """
    parts = urlsplit(url)
    if parts.scheme == "http" and parts.port:
        raise RequestError("blocked", f"is behind a fake-IP proxy and has no HTTPS; to read it, {REMEDY}")
    return parts._replace(scheme="https").geturl()


async def _resolve(host: str) -> list[str]:
    try:
        found = await in_thread(socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    # IPv4 goes first, since a broken IPv6 route hangs, which would use up the timeout.
    return sorted(dict.fromkeys(str(entry[4][0]) for entry in found), key=lambda address: ":" in address)
