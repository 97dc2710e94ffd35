import asyncio
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial

import httpx
import pytest
from hishel import CacheOptions
from hishel.httpx import AsyncCacheTransport

from headway.background import wait
from headway.settings import Settings
from headway.tools.tool import Context
from headway.tools.web import http, http_cache
from headway.tools.web.allowed_urls import Sites
from tests.standins.server import Handler, Reply, Server
from tests.tools.web.kit import Kit, page, text_of

LONG_AGO = "2020-01-01T00:00:00+00:00"
MODIFIED = {"Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT"}


def price(amount, headers):
    return Reply(
        page("Prices", f"A ticket for the ferry to the outer island costs {amount} crowns."), headers=headers
    )


def read_times(outcome):
    return {passage.read_at for passage in outcome.passages}


def is_recent(outcome):
    (read_at,) = read_times(outcome)
    return datetime.now(UTC) - datetime.fromisoformat(read_at) < timedelta(minutes=5)


def cached_long_ago(monkeypatch, call):
    with monkeypatch.context() as patch:
        patch.setattr(http_cache, "timestamp", lambda: LONG_AGO)
        return call()


def store_with_plain_hishel(web, kit):
    """Caches the page as version 0.1.0 did, with the server's headers and no others."""
    storage = http_cache._storage(kit.settings.home)
    cache = AsyncCacheTransport(httpx.AsyncHTTPTransport(), storage, rfc=CacheOptions(shared=False))
    wait(httpx.AsyncClient(transport=cache).get(web.page_url("/price")))


def test_pages_fetched_at_once_through_a_new_cache_all_arrive(tmp_path, request):
    async def fetch(n, settings):
        await asyncio.sleep(n * 0.0007)  # so that look-ups meet the cache's set-up and its first writes
        return (await http.download(f"{site.url}/{n}", settings, Sites())).status

    async def fetch_all(settings):
        return await asyncio.gather(*(fetch(n, settings) for n in range(16)))

    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-5)
    with Server(lambda _: Reply("<p>Here.</p>", headers={"ETag": "a"})) as site:
        for home in range(15):
            settings = Settings(home=tmp_path / str(home), allow_hosts=["127.0.0.1"])
            assert wait(fetch_all(settings)) == [200] * 16


@pytest.mark.parametrize("control", [{}, {"Cache-Control": "public"}, {"Cache-Control": "s-maxage=600"}])
@pytest.mark.parametrize("by_old_version", [False, True])
def test_a_page_with_no_stated_lifetime_is_revalidated(web, control, by_old_version):
    kit = Kit(web)
    web.pages["/price"] = price(40, MODIFIED | control)
    store_with_plain_hishel(web, kit) if by_old_version else kit.read(web.page_url("/price"))
    web.pages["/price"] = price(55, control)
    assert "55 crowns" in text_of(kit.read(web.page_url("/price")))
    assert web.asked("pages")[1].headers["if-modified-since"] == MODIFIED["Last-Modified"]


@pytest.mark.parametrize(
    "lifetime", [{"Cache-Control": "public, max-age=600"}, {"Expires": "Fri, 01 Jan 2100 00:00:00 GMT"}]
)
def test_a_fresh_copy_keeps_the_time_at_which_it_was_fetched(web, monkeypatch, lifetime):
    web.pages["/price"] = price(40, lifetime)
    cached_long_ago(monkeypatch, lambda: Kit(web).read(web.page_url("/price")))
    assert read_times(Kit(web).read(web.page_url("/price"))) == {LONG_AGO}
    assert read_times(Kit(web, "searxng").search("ferry ticket")) == {LONG_AGO}
    assert len(web.asked("pages")) == 1


def test_a_fresh_copy_from_the_old_version_is_dated_by_its_headers(web):
    sent = (datetime.now(UTC) - timedelta(hours=3)).replace(microsecond=0)
    kit, web.pages["/price"] = Kit(web), price(40, {"Cache-Control": "max-age=86400"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Handler, "date_time_string", lambda *_: format_datetime(sent, usegmt=True))
        store_with_plain_hishel(web, kit)
    assert read_times(kit.read(web.page_url("/price"))) == {sent.isoformat()}


def test_a_revalidated_copy_counts_as_read_at_its_revalidation(web, monkeypatch):
    web.pages["/price"] = price(40, MODIFIED)
    cached_long_ago(monkeypatch, lambda: Kit(web).read(web.page_url("/price")))
    web.pages["/price"] = Reply("", 304, headers={"Cache-Control": "max-age=600"})
    outcomes = [Kit(web).read(web.page_url("/price")) for _ in range(2)]
    assert all("40 crowns" in text_of(outcome) and is_recent(outcome) for outcome in outcomes)
    assert [request.status for request in web.asked("pages")] == [200, 304]


def test_a_page_that_the_run_already_has_keeps_its_time(web, monkeypatch):
    (known,) = cached_long_ago(monkeypatch, lambda: Kit(web).read(web.page_url("Basalt"))).documents
    context = Context(document={known.url: known}.get)
    assert read_times(Kit(web).read(known.url, context, find="lava")) == {LONG_AGO}


def test_an_article_is_cached_with_its_time_and_a_wikipedia_search_is_not(web, monkeypatch):
    cached_long_ago(monkeypatch, Kit(web, "wikipedia").search)
    assert read_times(Kit(web, "wikipedia").search()) == {LONG_AGO}
    assert [request.query["action"] for request in web.requests] == ["query", "parse", "query"]


def test_an_error_from_mediawiki_is_not_cached_although_it_has_a_lifetime(web):
    url = "https://en.wikipedia.org/wiki/Granite"
    assert Kit(web).read(url).kind == "not_found"
    web.pages["Granite"] = page("Granite", "Granite is a coarse rock that forms when magma cools slowly.")
    assert Kit(web).read(url).kind == "ok"


def test_a_snippet_is_dated_when_the_search_answered(web):
    web.fail("pages", "blocked")
    assert is_recent(Kit(web, "searxng").search())
