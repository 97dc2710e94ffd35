"""What is asked differently of a model that a local Ollama runs."""

import json

import pytest

from headway import Agent
from tests.standins import verifier
from tests.standins.model import prompt_of
from tests.standins.providers import ollama
from tests.standins.script import answer
from tests.standins.server import Server

QUESTION = "How many people does the mill employ?"
SHORT = {"text": "The mill employs 410 people.", "evidence": ["E1"]}


class Ollama(Server):
    def __init__(self, replies, verdicts):
        self.replies, self.verdicts = iter(replies), verdicts
        super().__init__()

    def respond(self, request):
        prompt = prompt_of(request)
        return ollama(
            json.dumps(self.verdicts(prompt) if verifier.is_request(prompt) else next(self.replies))
        )


@pytest.fixture
def ask(tmp_path, monkeypatch):
    """Run a goal. Return the run, and the schema of each request."""
    (tmp_path / "notes.txt").write_text("The mill in Derby employs 410 people.")

    def ask(goal, *replies, verdicts=verifier.by_words):
        with Ollama(replies, verdicts) as server:
            monkeypatch.setenv("OLLAMA_HOST", server.url)
            run = Agent("ollama:small").run(goal, docs=[tmp_path / "notes.txt"])
        return run, [request.json["format"]["properties"] for request in server.requests]

    return ask


def test_a_question_is_put_plainly_and_the_verifier_gives_only_verdicts(ask):
    run, (question, verdicts) = ask(QUESTION, SHORT)
    assert run.status == "complete" and run.answer.startswith("The mill employs 410 people [[1]].")
    assert list(question) == ["text", "evidence"]
    assert verdicts["claims"]["items"]["required"] == ["id", "at", "verdict"]


def test_a_quotation_in_place_of_an_id_cites_its_passage(ask):
    run, _ = ask(QUESTION, SHORT | {"evidence": ["mill in Derby employs 410"]}, verdicts=verifier.approving)
    assert "The mill employs 410 people [[1]]." in run.answer


def test_if_it_declines_it_is_asked_to_decide(ask):
    run, schemas = ask(QUESTION, {"text": "Not found.", "evidence": []}, answer("It employs 410 [E1]."))
    assert (run.status, [next(iter(schema)) for schema in schemas]) == (
        "complete",
        ["text", "next", "claims"],
    )


@pytest.mark.parametrize("goal", ["Describe the mill.", "Whom does the mill employ? Answer in German."])
def test_a_goal_that_is_more_than_a_question_gets_a_decision(ask, goal):
    assert "next" in ask(goal, answer("It employs 410 [E1]."), answer("Es sind 410 [E1]."))[1][0]


def test_its_own_rejection_is_marked_and_not_repaired_but_a_veto_is_repaired(ask):
    run, schemas = ask(QUESTION, SHORT, verdicts=verifier.judging({"410": "contradicted"}))
    assert (run.status, len(schemas)) == ("partial", 2)
    run, _ = ask(QUESTION, SHORT | {"text": "It employs 999 people."}, answer("It employs 410 [E1]."))
    assert (run.status, run.usage["model_calls"]) == ("complete", 3)
