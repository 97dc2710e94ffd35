import pytest

from headway.settings import Settings
from headway.tools.providers import wikipedia
from headway.tools.tool import Context
from tests.standins.server import Reply
from tests.tools.web.kit import Kit, page, text_of

KOREAN = Context(goal="극제비갈매기는 얼마나 멀리 이동하나요?", language="ko")


def searches(web):
    asked = [request for request in web.asked("wikipedia") if "gsrsearch" in request.query]
    return [(request.path.split("/")[-2], request.query["gsrsearch"]) for request in asked]


def test_a_question_is_sent_as_keywords(web):
    Kit(web, "wikipedia").search("What is the migration of the Arctic tern?")
    assert searches(web) == [("en", "migration Arctic tern")]


def test_fewer_words_are_tried_when_nothing_has_them_all(web):
    assert "70,900" in text_of(Kit(web, "wikipedia").search("Arctic Tern astonishing mileage"))
    assert searches(web)[1] == ("en", "Arctic Tern")


def test_the_goals_language_comes_first(web):
    web.pages["극제비갈매기"] = page(
        "극제비갈매기", "극제비갈매기는 해마다 북극에서 남극까지 약 70,900 km를 이동하는 바닷새이다."
    )
    web.languages["극제비갈매기"] = "ko"
    assert "바닷새" in text_of(Kit(web, "wikipedia").search("극제비갈매기 이동", KOREAN))
    assert [language for language, _ in searches(web)] == ["ko"]


def test_english_follows_when_the_goals_edition_has_nothing(web):
    web.languages["Arctic tern"] = "en"
    outcome = Kit(web, "wikipedia").search("Arctic tern", Context(goal="Wie weit zieht sie?", language="de"))
    assert "70,900" in text_of(outcome)
    assert [language for language, _ in searches(web)] == ["de", "en"]


def test_an_english_query_for_a_korean_goal_goes_to_the_english_edition(web):
    Kit(web, "wikipedia").search("Arctic tern", KOREAN)
    assert searches(web) == [("en", "Arctic tern")]


def test_a_language_that_is_no_code_never_reaches_the_address(web):
    Kit(web, "wikipedia").search("Arctic tern", Context(language="example.org/"))
    assert searches(web) == [("en", "Arctic tern")]


def test_disambiguation_pages_are_left_out(web):
    web.pages["Tern"] = page("Tern", "Tern may refer to: a bird, a bicycle, a river.")
    assert "bicycle" not in text_of(Kit(web, "wikipedia").search("tern"))


def test_an_article_that_both_sources_find_is_fetched_once(web):
    web.pages = web.index.pages = {"/wiki/Arctic_tern": web.pages["Arctic tern"]}
    outcome = Kit(web, "searxng", "wikipedia").search()
    assert len(outcome.documents) == 1 and not web.asked("pages")
    assert [request.query["action"] for request in web.asked("wikipedia")].count("parse") == 1


def test_an_articles_url_is_read_through_the_configured_api(web):
    outcome = Kit(web).read("https://de.m.wikipedia.org/wiki/Arctic%20tern#Range")
    assert outcome.documents[0].url == "https://de.wikipedia.org/wiki/Arctic_tern"
    assert outcome.documents[0].tables
    assert [request.path.split("/")[-2] for request in web.requests] == ["de"]


@pytest.mark.parametrize("path", ["/index.php/Arctic_tern", "/w/index.php?title=Arctic+tern"])
def test_a_mirror_without_short_urls_is_read_through_its_api(web, path):
    outcome = Kit(web, allow_hosts=[]).read(web.url + path)
    assert outcome.documents[0].url.endswith("Arctic_tern") and outcome.documents[0].tables


@pytest.mark.parametrize(
    "path", ["/wiki/Tern?oldid=7", "/w/index.php?title=Tern&oldid=7", "/wiki/Special:Random"]
)
def test_an_old_revision_or_a_special_page_is_not_taken_for_an_article(path):
    assert wikipedia.article_at(f"https://en.wikipedia.org{path}", Settings()) is None


def test_a_mirrors_titles_are_searched_when_its_text_has_nothing(web):
    web.pages["Quartzite"] = "<p>A hard rock that forms when sandstone is heated and pressed.</p>"
    assert "sandstone" in text_of(Kit(web, "wikipedia").search("quartzite"))


def test_a_missing_article_does_not_open_the_breaker(web):
    kit = Kit(web, "wikipedia")
    assert kit.read("https://en.wikipedia.org/wiki/Nothing_here").kind == "not_found"
    assert kit.search().kind == "ok"


def test_an_error_inside_a_200_is_not_taken_for_no_results(web):
    web.fail("wikipedia", Reply({"error": {"code": "maxlag"}}, headers={"Retry-After": 30}))
    assert Kit(web, "wikipedia").search().kind == "throttled"


def test_the_contact_identifies_the_client(web):
    Kit(web, "wikipedia", contact="me@example.org").search()
    assert web.requests[0].headers["user-agent"].endswith("(me@example.org)")


def test_the_rate_limit_is_wikimedias_limit_for_the_kind_of_client():
    real = "https://{lang}.wikipedia.org/w/api.php"
    assert wikipedia.rate_limit(Settings(wikipedia_url=real)).requests == 10
    assert wikipedia.rate_limit(Settings(wikipedia_url=real, contact="me@example.org")).requests == 200


def test_the_contact_goes_to_no_other_service_or_site(web):
    kit = Kit(web, contact="me@example.org")
    kit.search(), kit.read(web.page_url("Basalt")), kit.call("arxiv", query="tern")
    kit.call("weather", place="Seoul"), Kit(web, "searxng", "serpapi", contact="me@example.org").search("zzz")
    told = {web.service_of(request) for request in web.requests if "me@example" in str(request.headers)}
    assert told == {"wikipedia"} and web.asked("pages") and web.asked("robots")


def test_the_text_of_articles_is_searched_and_not_only_their_titles(web):
    assert "volcanic" in text_of(Kit(web, "wikipedia").search("runny lava"))
