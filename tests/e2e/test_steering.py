"""A person in the loop."""

import json
import os

import pytest

from headway import UsageError
from tests.standins.script import answer, is_write_up, says, search, tasks

GOAL = "Who won the final?"
PLAN = tasks(search("World Cup finals"))
ANSWER = says("Spain won in 2010.", "Spain")


def question(text):
    return {"assessment": "It is unclear.", "question": text}


def queries(world):
    return [request.query["q"] for request in world.web.asked("searxng")]


@pytest.mark.parametrize("said", ["", "0", "no", "2010"])
def test_each_answer_meets_only_its_own_question(world, said):
    agent = world.agent(question("Which year?"), question("Which sport?"), PLAN, ANSWER, ask=True)
    run = agent.run(GOAL)
    assert (run.status, run.exit_code, run.question["text"]) == ("waiting", 5, "Which year?")
    assert agent.resume(run).question["text"] == "Which year?"
    assert agent.resume(run, said).question["text"] == "Which sport?"
    assert agent.resume(run, "football").status == "complete"
    assert f'"Which year?" and said: {said or "(nothing)"}\n' in world.model.prompts[-1]
    assert '"Which sport?" and said: football\n' in world.model.prompts[-1]
    assert len(world.model.requests) == 5


def test_a_finished_run_takes_no_answer(world):
    agent = world.agent(PLAN, ANSWER)
    run = agent.run(GOAL)
    with pytest.raises(UsageError, match="not waiting"):
        agent.resume(run, "yes")
    assert agent.resume(run).answer == run.answer
    assert len(world.model.requests) == 3


def test_questions_are_capped(world):
    agent = world.agent(question("Really?"), ask=True)
    run, asked = agent.run(GOAL), 0
    while run.status == "waiting":
        run, asked = agent.resume(run, "yes"), asked + 1
    assert (asked, run.status) == (3, "failed")


def test_nothing_runs_before_the_plan_is_accepted(world):
    agent = world.agent(PLAN, ANSWER, approve=True)
    run = agent.run(GOAL)
    assert (run.question["tasks"][0]["tool"], queries(world)) == ("search", [])
    assert agent.resume(run, "yes").status == "complete"


def test_an_edited_plan_runs_with_no_further_model_call(world):
    agent = world.agent(tasks(search("cricket")), ANSWER, approve=True)
    run = agent.run(GOAL)
    assert "not a JSON list" in agent.resume(run, "[oops").question["text"]
    edited = [run.question["tasks"][0] | {"args": {"query": "World Cup finals"}}]
    assert agent.resume(run, json.dumps(edited)).usage["model_calls"] == 3
    assert queries(world) == ["World Cup finals"]


def test_a_comment_has_the_round_planned_anew(world):
    agent = world.agent(tasks(search("cricket")), PLAN, ANSWER, approve=True)
    run = agent.resume(agent.run(GOAL), "I mean football")
    assert "I mean football" in world.model.prompts[1]
    assert agent.resume(run, "").status == "complete"
    assert queries(world) == ["World Cup finals"]


@pytest.mark.parametrize(
    ("said", "status"), [("yes", "unverified"), ("no", "failed"), ("try again now", "complete")]
)
def test_the_guard_asks_before_it_falls_back(world, said, status):
    def model(prompt):
        return (
            answer("Spain won in 2010.")
            if is_write_up(prompt)
            else ANSWER(prompt)
            if "Spain" in prompt
            else PLAN
        )

    world.fail_everything()
    agent = world.agent(model, ask=True)
    run = agent.run(GOAL)
    assert run.question["kind"] == "fallback"
    world.web.failing.clear()
    world.web.end_cool_downs()
    assert agent.resume(run, said).status == status


def test_with_no_terminal_the_command_pauses_and_says_how_to_resume(world):
    world.script(question("Which year?"), PLAN, ANSWER)
    paused = world.cli("run", GOAL, "--ask", "--id", "final")
    assert paused.returncode == 5
    assert 'headway resume final --answer "..."' in paused.err
    assert world.cli("resume", "final", "--answer", "2010", "--json").json["status"] == "complete"


def test_at_a_terminal_the_command_prompts(world):
    pty = pytest.importorskip("pty")
    world.script(question("Which year?"), PLAN, ANSWER)
    ours, theirs = pty.openpty()
    process = world.start("run", GOAL, "--ask", "--json", stdin=theirs, stderr=theirs)
    screen = b""
    while b"Which year?\r\n> " not in screen:
        screen += os.read(ours, 4096)
    os.write(ours, b"2010\n")
    while b"Spent" not in screen:
        screen += os.read(ours, 4096)
    assert json.loads(process.stdout.read())["status"] == "complete"
    assert "said: 2010" in world.model.prompts[1]
