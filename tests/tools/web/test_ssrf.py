"""The private-address rule, with a stub for the resolver. Only loopback servers are connected to."""

import socket

import pytest

from headway.background import wait
from headway.errors import UsageError
from headway.tools.web import ssrf
from headway.tools.web.request_error import RequestError
from tests.tools.web.kit import Kit


@pytest.fixture
def check(monkeypatch):
    """Applies the rule to a URL whose host resolves to the given addresses."""

    def run(url, addresses, allow_hosts=(), proxied=False):
        found = [(0, 0, 0, "", (address, 0)) for address in addresses]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *args: found)
        return wait(ssrf.check(url, allow_hosts, proxied=proxied))

    return run


@pytest.mark.parametrize("proxied", [False, True])
@pytest.mark.parametrize("url", ["https://example.org/a?b", "http://example.org/a?b"])
def test_a_public_name_behind_a_fake_ip_proxy_is_fetched_over_https(check, url, proxied):
    destination = check(url, ["198.19.0.7", "fdfe:dcba:9876::7"], proxied=proxied)
    assert (destination.url, destination.addresses) == ("https://example.org/a?b", ["198.19.0.7"])


@pytest.mark.parametrize(
    "host", ["198.18.0.7", "3323068423", "0xc6.18.0.7", "198.18.0x7", "router", "nas.lan", "wiki.internal"]
)
def test_a_fake_ip_does_not_open_a_literal_address_or_a_local_name(check, host):
    with pytest.raises(RequestError, match="private address"):
        check(f"https://{host}/", ["198.18.0.7"])


def test_a_fake_ip_does_not_open_a_server_that_shows_no_certificate(check):
    with pytest.raises(RequestError, match="HEADWAY_ALLOW_HOSTS"):
        check("http://example.org:8080/", ["198.18.0.7"])


def test_a_fake_ip_beside_a_private_address_is_refused(check):
    with pytest.raises(RequestError, match="private address"):
        check("https://example.org/", ["198.18.0.7", "10.0.0.7"])


@pytest.mark.parametrize(
    ("addresses", "entry"),
    [
        (["10.1.2.3"], "10.1.0.0/16"),
        (["::ffff:10.1.2.3"], "10.1.2.9/24"),
        (["fd00::7"], "fd00::/8"),
        (["198.18.0.7"], "198.18.0.0/15"),
    ],
)
def test_an_allowed_range_opens_the_hosts_inside_it(check, addresses, entry):
    assert check("http://wiki.lan/", addresses, [entry]) == ssrf.Destination("http://wiki.lan/", addresses)


@pytest.mark.parametrize("addresses", [["10.2.0.1"], ["10.1.2.3", "192.168.0.1"], ["fd00::7"]])
def test_an_allowed_range_opens_no_address_outside_it(check, addresses):
    with pytest.raises(RequestError, match="private address"):
        check("http://wiki.lan/", addresses, ["10.1.0.0/16"])


def test_behind_a_proxy_an_unknown_name_is_judged_by_its_form(check):
    assert check("http://example.org/", [], proxied=True).url == "http://example.org/"
    with pytest.raises(RequestError, match="private address"):
        check("http://printer.local/", [], proxied=True)


def test_a_page_in_an_allowed_range_is_read(web):
    assert Kit(web, allow_hosts="127.0.0.0/8").read(web.page_url("Basalt")).kind == "ok"
    assert Kit(web, allow_hosts="127.1.0.0/16").read(web.page_url("Basalt")).kind == "blocked"


def test_a_malformed_range_is_reported_before_the_run(web):
    with pytest.raises(UsageError, match=r"HEADWAY_ALLOW_HOSTS.*10\.0\.0\.0/33"):
        Kit(web, allow_hosts="10.0.0.0/33")
