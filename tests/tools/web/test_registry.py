import subprocess
import sys

import pytest

from headway.background import wait
from headway.errors import UsageError
from headway.settings import Settings
from headway.tools.registry import probe, web_tools
from tests.standins.web import SOURCES


def offered(**settings):
    return {tool.name: tool.providers for tool in web_tools(Settings(**settings), None)}


def test_by_default_the_sources_that_need_no_key_are_used():
    assert offered() == {
        "search": ("duckduckgo", "wikipedia"),
        "read": (),
        "arxiv": ("arxiv",),
        "weather": ("weather",),
    }
    assert offered(tavily_api_key="tvly-0123456789")["search"][0] == "tavily"


def test_only_the_named_sources_and_permitted_sites_make_tools():
    assert list(offered(sources="arxiv")) == ["read", "arxiv"]
    assert list(offered(sites="example.org")) == ["search", "read"]


@pytest.mark.parametrize(
    ("source", "variable"),
    [("tavily", "TAVILY_API_KEY"), ("serpapi", "SERPAPI_API_KEY"), ("searxng", "HEADWAY_SEARXNG_URL")],
)
def test_a_source_that_is_not_set_up_names_its_variable(source, variable):
    with pytest.raises(UsageError, match=variable):
        offered(sources=source)


def test_a_malformed_key_is_refused_without_being_shown():
    with pytest.raises(UsageError, match="TAVILY_API_KEY") as refusal:
        offered(tavily_api_key="tvly-01234\n56789")
    assert "01234" not in str(refusal.value)


def test_a_site_rule_that_is_no_domain_is_refused():
    with pytest.raises(UsageError, match="not a site"):
        offered(exclude_sites="example.org example.com")


def test_making_the_tools_imports_no_client():
    script = (
        "import sys; from headway.settings import Settings; from headway.tools.registry import web_tools;"
        "web_tools(Settings(), None);"
        "print(*sys.modules.keys() & {'httpx', 'hishel', 'tavily', 'ddgs', 'arxiv', 'playwright', 'duckdb'})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_probe_asks_each_source_once_and_gives_remedies(web):
    web.fail("tavily", "bad_key")
    web.fail("arxiv", "broken")
    attempts = {attempt.provider: attempt for attempt in wait(probe(Settings(**web.settings())))}
    assert [len(web.asked(source)) for source in SOURCES] == [1] * len(SOURCES)
    assert "Set TAVILY_API_KEY" in attempts["tavily"].detail
    assert "HEADWAY_ARXIV_URL" in attempts["arxiv"].detail
    assert attempts["wikipedia"].kind == attempts["weather"].kind == "ok"
