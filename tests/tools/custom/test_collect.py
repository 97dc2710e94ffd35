import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from headway.errors import UsageError
from headway.settings import Settings
from headway.tools.custom import custom_tools
from tests.standins.server import Reply, Server

SOURCE = """
from __future__ import annotations
from datetime import date
calls = []
def tally(day: date):
    calls.append(day.year)
    return calls
double = lambda n: n * 2
both = [tally, double]
number = 3
"""

community = pytest.mark.skipif(not find_spec("langchain_community"), reason="needs the community extra")


def named(*specs):
    return custom_tools([], Settings(tool=list(specs)))


def test_a_module_in_the_current_folder_gives_a_tool_or_a_list(call):
    Path("shop_tools.py").write_text(SOURCE)
    assert [tool.name for tool in named("shop_tools:double")] == ["double"]
    assert [tool.name for tool in named("shop_tools:both")] == ["tally", "function"]


def test_a_file_is_run_once_and_replaces_no_module(call):
    Path("kit").mkdir()
    Path("kit/json.py").write_text(SOURCE)
    results = [call(*named("kit/json.py:tally"), {"day": day}) for day in ("2020-01-01", "2021-01-01")]
    assert results[-1].passages[0].text == "[2020, 2021]"
    assert hasattr(sys.modules["json"], "dumps")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("tally", "should be module:name"),
        ("absent_module:tally", "No module named 'absent_module'"),
        ("absent.py:tally", "Could not import 'absent.py'"),
        ("mine.py:taly", "has no 'taly'. It has: .*tally"),
        ("mine.py:number", "number is of type int"),
        ("exits.py:tally", "SystemExit"),
    ],
)
def test_a_bad_spec_says_what_is_wrong(spec, message):
    Path("mine.py").write_text(SOURCE)
    Path("exits.py").write_text("raise SystemExit(1)")
    with pytest.raises(UsageError, match=message):
        named(spec)


def test_a_missing_extra_names_itself(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_community.agent_toolkits.load_tools", None)
    with pytest.raises(UsageError, match="'community' extra"):
        named("community:sleep")


def mediawiki(request):
    if request.query.get("list") == "search":
        hits = [{"title": "Lighthouse"}] if "lighthouse" in request.query["srsearch"] else []
        return Reply({"query": {"search": hits}})
    page = {"title": "Lighthouse", "fullurl": "https://example.org/Lighthouse", "extract": "Built in 1871."}
    return Reply({"query": {"pages": {"7": page}}})


@community
def test_the_catalogues_wikipedia_tool_runs_with_no_warning(call, monkeypatch, recwarn):
    (tool,) = named("community:wikipedia")
    assert not recwarn.list
    with Server(mediawiki) as server:
        monkeypatch.setattr(sys.modules["wikipedia.wikipedia"], "API_URL", f"{server.url}/w/api.php")
        found, nothing = call(tool, {"query": "the lighthouse"}), call(tool, {"query": "zzz"})
    assert "Built in 1871." in found.passages[0].text
    assert found.passages[0].url == "tool:wikipedia"
    assert (nothing.kind, nothing.passages) == ("empty", [])


@community
@pytest.mark.parametrize(
    ("name", "message"), [("wikipeda", "It has: .*wikipedia"), ("llm-math", "LLM"), ("terminal", "dangerous")]
)
def test_a_catalogue_entry_that_cannot_be_used_says_why(name, message):
    with pytest.raises(UsageError, match=message):
        named(f"community:{name}")
