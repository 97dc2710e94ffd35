import json
import logging
import time
from itertools import pairwise

import pytest

from headway.tools import circuit_breaker, rate_limit
from headway.tools.web.request_error import RequestError
from tests.deadlines import skipping_ahead
from tests.standins.server import Reply
from tests.standins.web import Paper, Web
from tests.tools.web.kit import PAGES, SEARCHERS, Kit, kinds, text_of, together


def fail_all(web, how):
    for source in SEARCHERS:
        web.fail(source, how)


@pytest.mark.parametrize("how", ["throttled", "broken", "blocked", "junk", "cut", "missing", "hollow"])
@pytest.mark.parametrize("source", SEARCHERS)
def test_a_refusal_is_never_taken_for_no_results(web, source, how):
    web.fail(source, how)
    outcome = Kit(web, source).search()
    assert outcome.kind in ("throttled", "blocked", "broken")
    assert source in outcome.detail


@pytest.mark.parametrize("source", ["tavily", "serpapi", "searxng", "wikipedia"])
def test_no_results_is_empty_and_never_opens_the_breaker(web, source):
    kit = Kit(web, source)
    assert {kit.search(f"zzyzx{n}").kind for n in range(5)} == {"empty"}
    assert not circuit_breaker.cool_downs(kit.settings)


def test_duckduckgos_breaker_opens_after_several_empties_in_a_row(web):
    kit = Kit(web, "duckduckgo")
    outcomes = [kit.search(query) for query in ("zzyzx", "zzyzy", "tern", "qqq", "www", "xxx")]
    assert [outcome.tool_down for outcome in outcomes] == [False] * 5 + [True]
    assert outcomes[0].kind == "throttled"


@pytest.mark.parametrize("how", ["throttled", "broken", "blocked", "junk", "busy"])
def test_with_everything_down_a_search_costs_six_requests_at_most_and_then_none(web, how):
    fail_all(web, how)
    kit = Kit(web, "tavily", "serpapi", "searxng", "wikipedia", *["duckduckgo"] * (how != "junk"))
    first = kit.search()
    assert first.tool_down and len(web.requests) <= 6
    web.requests.clear()
    second = kit.search("something else")
    assert second.tool_down and second.kind == first.kind and not web.requests


def test_providers_that_hang_are_given_up_and_cool_down(web):
    web.fail("searxng", "hang")
    kit = Kit(web, "searxng", "serpapi")
    with skipping_ahead(9, once=lambda: web.asked("searxng")):
        assert kinds(kit.search()) == {"searxng": "timed_out", "serpapi": "ok"}
    assert set(circuit_breaker.cool_downs(kit.settings)) == {"searxng"}


def test_parallel_tasks_do_not_all_hammer_a_dead_provider(web):
    web.fail("searxng", "broken")
    kit = Kit(web, "searxng", "serpapi")
    outcomes = together([kit.start("search", query=f"Arctic tern {n}") for n in range(32)])
    assert all("70,900" in text_of(outcome) for outcome in outcomes)
    assert len(web.asked("searxng")) <= 2


def test_a_short_retry_after_is_honoured_by_every_task(web):
    web.fail("tavily", "busy", times=1)
    kit = Kit(web, "tavily")
    outcomes = together([kit.start("search", query=f"Arctic tern {n}") for n in range(3)])
    assert [kinds(outcome) for outcome in outcomes] == [{"tavily": "ok"}] * 3
    first, *later = web.asked("tavily")
    assert all(request.at - first.at >= 1 for request in later)


def test_a_long_retry_after_sets_the_cool_down(web):
    web.fail("searxng", Reply("", 429, headers={"Retry-After": 500}))
    kit = Kit(web, "searxng")
    kit.search()
    assert len(web.requests) == 1
    assert circuit_breaker.cool_downs(kit.settings)["searxng"] == pytest.approx(time.time() + 500, abs=30)


def test_a_throttled_provider_is_tried_again_after_its_cool_down(web, monkeypatch):
    monkeypatch.setattr(circuit_breaker, "THROTTLED_COOL_DOWN", 0.3)
    web.fail("tavily", "throttled", times=1)
    kit = Kit(web, "tavily")
    assert kit.search().kind == "throttled"
    time.sleep(0.35)
    assert kit.search().kind == "ok"


@pytest.mark.parametrize("source", ["tavily", "serpapi"])
@pytest.mark.parametrize("how", ["bad_key", "quota"])
def test_key_and_quota_errors_are_never_retried_with_that_key(web, source, how):
    web.fail(source, how)
    kit = Kit(web, source)
    assert kit.search().kind == kit.search("other").kind == "blocked"
    assert len(web.requests) == 1
    saved = json.loads(json.dumps(circuit_breaker.cool_downs(kit.settings), allow_nan=False))
    assert saved[source] > time.time() + 100 * 24 * 3600

    mended = Kit(web, source, **{f"{source}_api_key": "another-key-0123"})
    circuit_breaker.restore(mended.settings, saved)
    mended.search()
    assert len(web.requests) == 2


def test_cool_downs_survive_a_checkpoint(web):
    web.fail("searxng", "throttled")
    kit = Kit(web, "searxng")
    kit.search()
    saved = circuit_breaker.cool_downs(kit.settings)
    web.end_cool_downs()
    assert not circuit_breaker.cool_downs(kit.settings)
    circuit_breaker.restore(kit.settings, saved)
    assert kit.search().tool_down and len(web.requests) == 1


@pytest.mark.parametrize("source", ["tavily", "serpapi"])
def test_a_key_reaches_no_outcome_log_or_file(web, tmp_path, caplog, source):
    caplog.set_level(logging.DEBUG)
    outcome = Kit(web, source, "wikipedia", **{f"{source}_api_key": "wrong-key-0123456789"}).search()
    assert kinds(outcome)[source] != "ok"
    files = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "wrong-key" not in f"{outcome!r} {caplog.text} {files}"


def test_a_services_error_stays_one_short_line_of_text(web):
    web.fail("searxng", Reply({"error": "bad\x1b[2J\n" * 200}, 400))
    detail = Kit(web, "searxng").search().attempts[0].detail
    assert detail.isprintable() and len(detail) <= 301


def test_arxiv_is_asked_once_in_three_seconds_across_runs():
    with Web(rate_limited=True) as web:
        web.papers = [Paper("Terns", "On terns.")]
        together([Kit(web, "arxiv").start("arxiv", query="terns") for _ in range(2)])
        first, second = web.asked("arxiv")
        assert second.at - first.at > 2.5


def test_wikipedia_is_asked_serially():
    with Web(PAGES, rate_limited=True) as web:
        web.latency = 0.05
        kit = Kit(web, "wikipedia")
        together([kit.start("search", query=query) for query in ("tern", "basalt", "lava", "seabird")])
        assert all(b.at - a.at >= 0.05 for a, b in pairwise(web.asked("wikipedia")))


def test_a_reached_rate_limit_neither_delays_a_search_nor_opens_the_breaker(web):
    kit = Kit(web, "searxng", "wikipedia")
    rate_limit.limiters[kit.settings.wikipedia_url] = rate_limit.RateLimiter(rate_limit.RateLimit(1, 3600))
    kit.search()
    outcome = kit.search("basalt")
    assert kinds(outcome) == {"searxng": "ok", "wikipedia": "throttled"}
    assert len(web.asked("wikipedia")) == 1 and not circuit_breaker.cool_downs(kit.settings)


def test_the_cool_down_doubles_from_the_third_failure_in_a_row_up_to_a_limit():
    breaker, lengths = circuit_breaker.CircuitBreaker("searxng"), []
    for _ in range(8):
        breaker.open(RequestError("broken", "answered HTTP 500"))
        lengths.append(breaker.open_until - time.time())
        breaker.open_until = 0.0
    assert lengths == pytest.approx([30, 30, 60, 120, 240, 480, 900, 900], abs=10)
