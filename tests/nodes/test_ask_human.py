import json

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint
from langgraph.types import Command

from headway.checkpoints.journal_events import UserReplied
from headway.nodes.ask_human import ask_human
from headway.nodes.plan import plan
from headway.state import Halt, Question
from tests.standins.script import search, tasks

PLAN = tasks(search("World Cup finals"))
THREAD = {"configurable": {"thread_id": "1"}}


def reply(run, said):
    """Run the node to its pause and answer it. LangGraph can pause only inside a workflow."""
    workflow = entrypoint(InMemorySaver())(lambda _: run.run(ask_human))
    assert workflow.invoke({}, THREAD)["__interrupt__"][0].value == run.state["question"]
    return workflow.invoke(Command(resume={"answer": said}), THREAD)


@pytest.fixture
def approving(start):
    run = start(PLAN, approve=True)
    run.run(plan)
    return run


def test_the_answer_to_the_models_question_is_logged_for_the_next_prompt(start):
    run = start({"question": "Which year?"}, ask=True)
    run.run(plan)
    assert (reply(run, " 2010 "), run.state["question"]) == ("reflect", None)
    said = run.journal.last(UserReplied)
    assert (said.question, said.answer) == ("Which year?", "2010")


@pytest.mark.parametrize("said", ["Yes.", "", True])
def test_an_accepted_plan_runs(approving, said):
    assert (reply(approving, said), approving.statuses) == ("act", ["ready"])


def test_a_comment_drops_the_plan(approving):
    assert (reply(approving, "Use Wikipedia."), approving.statuses) == ("reflect", ["dropped"])


def test_tasks_given_as_json_replace_the_plan(approving):
    assert reply(approving, json.dumps([search("Boston")])) == "act"
    assert [job["task"]["args"] for job in approving.jobs()] == [{"query": "Boston"}]


@pytest.mark.parametrize("said", ["[not json", '[{"tool": "search"}]'])
def test_tasks_that_cannot_run_are_asked_for_again_and_the_plan_stays(approving, said):
    assert (reply(approving, said), approving.statuses) == ("ask_human", ["ready"])


@pytest.mark.parametrize(
    ("said", "target", "may_guess"),
    [("yes", "fallback", True), ("no", "fallback", False), ("Try the archive.", "reflect", True)],
)
def test_before_the_write_up_the_user_allows_a_guess_forbids_it_or_gives_a_hint(
    start, said, target, may_guess
):
    run = start(PLAN, ask=True)
    run.state["halt"] = Halt(kind="stuck", reason="Stuck.")
    run.state["question"] = Question(kind="fallback", text="Stuck.\nGuess?", tasks=[])
    assert (reply(run, said), run.state["knowledge"]) == (target, may_guess)
    assert bool(run.state["halt"]) == (target == "fallback")
