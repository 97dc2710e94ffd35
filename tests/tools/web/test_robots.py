import pytest

from headway.tools.tool import Context
from headway.tools.web import robots
from tests.standins.server import Reply
from tests.standins.web import Web
from tests.tools.web.kit import PAGES, Kit, text_of, together

NO_BASALT = "User-agent: *\nDisallow: /pages/Basalt\n"


def test_a_disallowed_page_is_not_requested_and_the_failure_says_why(web):
    web.robots = NO_BASALT
    outcome = Kit(web).read(web.page_url("Basalt"))
    assert (outcome.kind, outcome.tool_down) == ("blocked", False) and "robots.txt" in outcome.detail
    assert not web.asked("pages")
    assert Kit(web).read(web.page_url("Arctic tern")).kind == "ok"


def test_a_search_gives_only_the_snippet_of_a_disallowed_result(web):
    web.robots = NO_BASALT
    outcome = Kit(web, "searxng").search("basalt lava")
    assert [passage.form for passage in outcome.passages] == ["snippet"] and not web.asked("pages")
    assert "robots.txt" in outcome.attempts[-1].detail


@pytest.mark.parametrize(
    ("rules", "kind"),
    [
        ("User-agent: headway\nDisallow: /\n\nUser-agent: *\nAllow: /", "blocked"),
        ("User-agent: *\nDisallow: /\n\nUser-agent: Headway\nAllow: /", "ok"),
        ("User-agent: agent\nDisallow: /", "ok"),
        ("User-agent: *\nDisallow: /pages\nAllow: /pages/Bas", "ok"),
        ("\ufeffUser-agent: *\r\nDisallow: /*salt$", "blocked"),
        pytest.param(NO_BASALT + "# padding\n" * 100_000, "blocked", id="longer than the limit"),
    ],
)
def test_the_most_specific_group_and_rule_decide(web, rules, kind):
    web.robots = rules
    assert Kit(web).read(web.page_url("Basalt")).kind == kind


@pytest.mark.parametrize("goal", ["Summarise {}.", "What is at <{}?utm_source=x#top>?", "请总结{}的内容"])
def test_a_page_that_the_goal_names_is_read_without_asking(web, goal):
    web.robots = "User-agent: *\nDisallow: /"
    context = Context(goal=goal.format(web.page_url("Basalt")))
    assert Kit(web).read(web.page_url("Basalt"), context).kind == "ok" and not web.asked("robots")
    assert Kit(web).read(web.page_url("Arctic tern"), context).kind == "blocked"


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("https://www.example.org/prices/", True),
        ("https://example.org/", False),
        ("https://example.org/prices/old", False),
        ("https://ample.org/prices", False),
    ],
)
def test_a_page_may_be_named_without_its_scheme(url, named):
    assert robots.is_named(url, "What does (example.org/prices) say?") is named


def test_the_file_is_fetched_once_for_parallel_tasks_and_later_runs(web):
    outcomes = together([Kit(web).start("read", url=web.page_url(title)) for title in PAGES])
    assert [outcome.kind for outcome in [*outcomes, Kit(web).search()]] == ["ok"] * 3
    assert len(web.asked("robots")) == 1


def test_the_file_is_fetched_again_once_it_is_old(web, monkeypatch):
    monkeypatch.setattr(robots, "CACHE_SECONDS", -1)
    assert Kit(web).read(web.page_url("Basalt")).kind == "ok"
    web.robots = NO_BASALT
    assert Kit(web).read(web.page_url("Basalt")).kind == "blocked"


def test_a_redirect_is_held_to_the_rules_of_the_site_that_it_leads_to(web):
    with Web(PAGES) as other:
        other.robots = NO_BASALT
        web.pages["/out"] = Reply("", 302, headers={"Location": other.page_url("Basalt")})
        outcome = Kit(web, allow_hosts=["127.0.0.1"]).read(web.page_url("/out"))
        assert outcome.kind == "blocked" and "robots.txt" in outcome.detail and not other.asked("pages")


def test_a_file_that_has_moved_is_followed(web):
    web.pages["/rules.txt"] = NO_BASALT
    web.robots = Reply("", 301, headers={"Location": "/rules.txt"})
    assert Kit(web).read(web.page_url("Basalt")).kind == "blocked"


@pytest.mark.parametrize(
    "reply", [Reply(NO_BASALT, 404), Reply("", 403), Reply("", 302, headers={"Location": "/robots.txt"})]
)
def test_an_unavailable_file_allows_everything(web, reply):
    web.robots = reply
    assert "volcanic" in text_of(Kit(web).read(web.page_url("Basalt")))


@pytest.mark.parametrize("how", ["broken", "throttled"])
def test_no_page_is_requested_while_the_file_is_unreachable(web, how):
    web.fail("robots", how)
    outcome = Kit(web).read(web.page_url("Basalt"))
    assert outcome.kind == how and "robots.txt" in outcome.detail and not web.asked("pages")
    web.heal("robots")
    assert Kit(web).read(web.page_url("Basalt")).kind == "ok"


def test_a_configured_service_is_not_held_to_the_file(web):
    web.robots = "User-agent: *\nDisallow: /"
    assert Kit(web, "wikipedia").search().documents and not web.asked("robots")
