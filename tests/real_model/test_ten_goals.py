"""A model far too small for the work goes through the whole graph: it may fail, but never pass off a guess.

To try another model, name it in REAL_MODEL, such as REAL_MODEL=ollama:smollm2. `pytest -s` prints answers.
"""

import os

import pytest

from headway import Agent
from tests.e2e.pages import LIBRARY, PAGES
from tests.real_model.unsupported import claims, rows, unsupported, unsupported_in
from tests.standins.web import Web

BUDGET = {"max_calls": 4, "max_tool_calls": 6, "max_seconds": 24, "evidence_chars": 800}
DOCS = {"docs": [LIBRARY]}
# Its own plans seldom find anything, so most goals start from the keyword planner's evidence: either with
# one call, which goes to the write-up, or as a run with no model that it then takes over.
ONE_CALL = {"max_calls": 1}
TAKES_OVER = {"web-prose", "small-window", "docs-prose"}
GOALS = {
    "web-table": ("Make a table of the World Cup finals since 2010: year, winner, score.", ONE_CALL),
    "japanese": ("北海道の名物は何ですか。", ONE_CALL),
    "docs-table": ("Give a table of the Boston Marathon winners: year, name and time.", DOCS | ONE_CALL),
    "docs-no-answer": ("How many people watched the 2014 World Cup final?", DOCS | ONE_CALL),
    "web-cell": ("Who won the 2010 World Cup final?", ONE_CALL),
    "web-prose": ("Whom did Croatia beat in Moscow, and by what score?", {}),
    "small-window": ("In which year was Pulp Fiction released?", {"context_window": 4096}),
    "docs-prose": ("What was Evans Chebet's winning time in Boston?", DOCS),
    "weather": ("What is the temperature in Seoul today?", {"sources": ["weather"], "max_calls": 3}),
    "outage": ("What was the score of the 1998 World Cup final?", {"max_calls": 2}),
}


def research(model, name, **overrides):
    goal, settings = GOALS[name]
    with Web(PAGES) as web:
        if name == "outage":
            web.chaos = lambda service: "throttled"
        settings = web.settings("searxng", "wikipedia") | BUDGET | settings | overrides
        if name in TAKES_OVER:
            return Agent(model, **settings).resume(Agent("none", **settings).run(goal))
        return Agent(model, **settings).run(goal)


@pytest.fixture(scope="module")
def model(request):
    from tests.real_model.gguf import smollm2

    return os.environ.get("REAL_MODEL") or f"local:{smollm2(request.config.cache.mkdir('models'))}"


@pytest.mark.real_model
@pytest.mark.timeout(900)
@pytest.mark.parametrize("name", GOALS)
def test_a_tiny_model_ends_inside_its_budget_and_passes_off_no_guess(model, name):
    run = research(model, name)
    print(f"\n{name}: {run!r} {run.usage}\n{run.answer}")

    assert run.status in ("complete", "partial", "unverified", "failed")
    assert run.reason
    budget = BUDGET | GOALS[name][1]
    assert 1 <= run.usage["model_calls"] <= budget["max_calls"]
    assert run.usage["tool_calls"] <= budget["max_tool_calls"]
    assert run.usage["seconds"] <= budget["max_seconds"] + 15  # for publishing on a busy machine
    if run.status in ("complete", "partial"):
        assert run.sources
    # A partial answer disowns parts of itself in ways that so plain a reader cannot all follow.
    if run.status == "complete":
        assert unsupported_in(run) == []


def test_the_second_opinion_finds_an_invented_figure_and_a_mixed_row():
    lines = ["2010 | Spain | 1–0", "2018 | France | 4–2"]
    text = claims(
        "1. Spain won 1-0 before 84,490 people [[1]](http://a/7).\n\n"
        "| Year | Winner |\n| --- | --- |\n| 2010 | Spain |\n| 2018 | Spain |\n\n"
        "## Sources\n\n1. Finals, read 2027-01-02"
    )
    assert unsupported([text], list(rows(text)), lines, "Who won?") == ["84490", "| 2018 | Spain |"]
