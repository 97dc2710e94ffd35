"""The rules about addresses, as pure functions: nothing here is looked up or connected to."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.tools.web.allowed_urls import Sites, canonical, site_of
from headway.tools.web.request_error import RequestError
from headway.tools.web.ssrf import is_allowed, is_public

PRIVATE_V4 = ["127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16"]
OTHER_V4 = ["100.64.0.0/10", "0.0.0.0/8", "224.0.0.0/4", "240.0.0.0/4"]


@given(st.one_of([st.ip_addresses(network=network) for network in PRIVATE_V4 + OTHER_V4]))
def test_a_private_address_is_refused_in_every_form_that_carries_it(ip):
    six_to_four = f"2002:{ip.packed[:2].hex()}:{ip.packed[2:].hex()}::1"
    assert not any(map(is_public, [str(ip), f"::ffff:{ip}", f"64:ff9b::{ip}", f"::{ip}", six_to_four]))


@pytest.mark.parametrize("address", ["::1", "::", "fe80::1%eth0", "fd00::1", "fec0::1", "ff02::1"])
def test_local_ipv6_addresses_are_refused(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::93.184.215.14"])
def test_public_addresses_pass(address):
    assert is_public(address)


@pytest.mark.parametrize(
    ("url", "entry", "allowed"),
    [
        ("http://wiki.lan:8080/a", "WIKI.lan", True),
        ("http://wiki.lan:8080/a", "wiki.lan:8080", True),
        ("https://wiki.lan/a", "wiki.lan:443", True),
        ("http://[::1]:81/", "[::1]:81", True),
        ("http://wiki.lan:8081/a", "wiki.lan:8080", False),
        ("http://sub.wiki.lan/", "wiki.lan", False),
    ],
)
def test_a_host_is_allowed_by_name_or_by_name_and_port(url, entry, allowed):
    assert is_allowed(url, [entry]) is allowed


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTPS://Example.ORG.:443?utm_source=a&id=7&fbclid=b#top", "https://example.org/?id=7"),
        ("http://straße.example/a b?q=é", "http://xn--strae-oqa.example/a%20b?q=%C3%A9"),
        ("http://example.org:81/a%2Fb?ref=main&x", "http://example.org:81/a%2Fb?ref=main&x"),
    ],
)
def test_a_url_has_one_spelling(url, expected):
    assert canonical(url) == expected


@given(st.sampled_from(["http://", "https://a.b/", "http://a"]), st.text())
def test_any_text_is_refused_or_made_canonical_for_good(start, rest):
    with suppress(RequestError):
        url = canonical(start + rest)
        assert url.isascii() and canonical(url) == url


def test_a_site_covers_its_subdomains_and_no_lookalike():
    sites = Sites((site_of("https://www.example.org/news"),), (site_of("*.ads.example.org"),))
    assert sites.permit("https://example.org/") and sites.permit("https://docs.example.org./")
    for url in ("https://notexample.org/", "https://example.org.test/", "https://x.ads.example.org/"):
        assert not sites.permit(url)
