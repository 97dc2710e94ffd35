import pytest

from headway.guard import fingerprint
from headway.text.urls import host_of, page_key, url_pattern
from headway.tools.web.allowed_urls import canonical

IN_TEXT = [
    ("Read https://example.org/a.", "https://example.org/a"),
    ("(from https://example.org/a?b=1)", "https://example.org/a?b=1"),
    ("Read https://example.org/Mercury_(planet), please", "https://example.org/Mercury_(planet)"),
    ("https://example.org/a.htmlを要約して", "https://example.org/a.html"),
    ("总结https://example.org/news/123的内容", "https://example.org/news/123"),
    ("https://example.org/wiki/東京を読んで", "https://example.org/wiki/東京"),
    ("见https://example.org/wiki/2020年。", "https://example.org/wiki/2020年"),
    ("Lies https://example.org/wiki/München!", "https://example.org/wiki/München"),
]


@pytest.mark.parametrize(("text", "url"), IN_TEXT)
def test_a_url_ends_where_the_sentence_resumes(text: str, url: str) -> None:
    assert url_pattern().findall(text) == [url]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://example.org/a", "https://EXAMPLE.org:443/a#top"),
        ("https://example.org/a?b=1", "https://example.org/a?utm_source=x&b=1&gad_source=2"),
        ("https://example.org", "https://example.org./"),
        ("https://bücher.example/München", "https://xn--bcher-kva.example/M%C3%BCnchen"),
    ],
)
def test_the_reader_the_guard_and_the_check_agree_that_two_urls_are_the_same(one: str, other: str) -> None:
    assert canonical(one) == canonical(other)
    assert fingerprint("read", {"url": one}) == fingerprint("read", {"url": other})
    assert page_key(one) == page_key(other)


@pytest.mark.parametrize("other", ["https://example.org/a?euclid=1", "https://example.org:8443/a"])
def test_the_reader_the_guard_and_the_check_agree_that_two_urls_differ(other: str) -> None:
    one = "https://example.org/a"
    assert canonical(one) != canonical(other)
    assert fingerprint("read", {"url": one}) != fingerprint("read", {"url": other})
    assert page_key(one) != page_key(other)


def test_a_writer_may_shorten_a_url() -> None:
    assert page_key("www.example.org/News") == page_key("http://example.org/news/") == "example.org/news"


def test_an_invalid_url_has_a_key_but_no_host() -> None:
    assert page_key("https://[oops/A") == "https://[oops/a"
    assert host_of("https://[oops/A") == ""
