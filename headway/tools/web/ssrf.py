"""The private-address rule: a page may come only from the public internet, or from a host that is allowed."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from headway.background import in_thread
from headway.text.urls import DEFAULT_PORTS, host_of
from headway.tools.web.request_error import RequestError

NAT64 = ip_network("64:ff9b::/96")
LOCAL_NAMES = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These forms carry an IPv4 address, and reach it.
        inner = IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def is_allowed(url: str, allow_hosts: Sequence[str]) -> bool:
    """Whether the list names the URL's host, alone or with its port."""
    parts, host = urlsplit(url), host_of(url)
    spelled = f"[{host}]" if ":" in host else host
    names = {host, spelled, f"{spelled}:{parts.port or DEFAULT_PORTS[parts.scheme]}"}
    return any(entry.lower().split("://")[-1].rstrip("/") in names for entry in allow_hosts)


async def checked(url: str, allow_hosts: Sequence[str], *, proxied: bool) -> list[str]:
    """The addresses to connect to. Looking the name up again could give others, which nobody checked."""
    host = host_of(url)
    addresses = await _resolve(host)
    if not addresses and not proxied:
        raise RequestError("broken", "has no address: the name is wrong, or there is no network")
    # Behind a proxy, a name that is unknown here may be known there, and only its look can be judged.
    public = all(map(is_public, addresses)) if addresses else "." in host and not host.endswith(LOCAL_NAMES)
    if not public and not is_allowed(url, allow_hosts):
        raise RequestError("blocked", "is a private address; to read it, name it in HEADWAY_ALLOW_HOSTS")
    return addresses


async def _resolve(host: str) -> list[str]:
    try:
        found = await in_thread(socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    # IPv4 first: a broken IPv6 route fails by silence, which would use up the deadline.
    return sorted(dict.fromkeys(str(entry[4][0]) for entry in found), key=lambda address: ":" in address)
