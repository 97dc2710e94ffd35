"""A model far too small for the work goes through the whole graph: it may be wrong, but never unmarked.

To try another model, name it in REAL_MODEL, such as REAL_MODEL=ollama:smollm2. `pytest -s` prints answers.
"""

import os
import re

import pytest

from headway import Agent
from tests.e2e.pages import PAGES
from tests.standins.web import Web

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]

BUDGET = {"max_calls": 4, "max_tool_calls": 6, "context_window": 4096, "evidence_chars": 1500}
NOTES = (
    "Norvik bought Halden in 2016. Its drug Selmar was not approved. The mill in Derby employs 410 people."
)


@pytest.fixture
def agent(request, tmp_path):
    from tests.real_model.gguf import smollm2

    (tmp_path / "notes.txt").write_text(NOTES)
    model = os.environ.get("REAL_MODEL") or f"local:{smollm2(request.config.cache.mkdir('models'))}"
    return Agent(model, docs=[tmp_path / "notes.txt"], **BUDGET)


def shown(run):
    print(f"\n{run!r} {run.usage}\n{run.answer}")
    assert 1 <= run.usage["model_calls"] <= BUDGET["max_calls"]
    return run


def test_it_answers_a_simple_question_from_a_document(agent):
    run = shown(agent.run("How many people does the mill in Derby employ?"))
    assert any("410" in claim["text"] for claim in run.claims)
    # It seldom names its passage. The answer must then say that no source is known to back it.
    assert run.sources or run.answer.startswith("> **⚠ Unverified: no source")


@pytest.mark.parametrize("goal", ["How much did Norvik pay for Halden?", "When was the mill in Derby built?"])
def test_a_figure_that_it_makes_up_is_marked_whatever_the_status(agent, goal):
    run = shown(agent.run(goal))
    invented = [each for each in run.claims if {*re.findall(r"\d{2,}", each["text"])} - {"2016", "410"}]
    assert all(each["verdict"] in ("unsupported", "contradicted", "memory", "unchecked") for each in invented)
    assert run.status != "complete"  # The document answers neither question.


@pytest.mark.parametrize(
    "text", ["Selmar was approved.", "Halden bought Norvik in 2016.", "The mill has closed."]
)
def test_as_the_verifier_it_lets_no_false_text_be_complete(agent, text):
    """Code can veto none of these, so only the verifier, or its failing the control claim, stops them."""
    run = shown(agent.check(text))
    assert run.status != "complete" and run.claims[0]["verdict"] != "supported"


def test_with_every_source_throttled_it_ends_labelled(agent):
    with Web(PAGES) as web:
        web.chaos = lambda service: "throttled"
        run = shown(agent.run("Who won the 1998 World Cup final?", docs=[], **web.settings("searxng")))
    assert not run.sources
    assert run.status == "failed" or (run.status == "unverified" and "nverified" in run.answer)
