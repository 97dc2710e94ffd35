"""Stop anywhere, and go on without paying twice."""

import asyncio
import json
import signal
import threading
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel

from headway import Agent, HeadwayError, UsageError
from tests.deadlines import until
from tests.e2e import killing
from tests.e2e.pages import LIBRARY
from tests.standins import model as endpoint
from tests.standins.reports import wanted
from tests.standins.script import answer, cite, is_write_up, read, says, search, task, tasks

GOAL = "Who won the 2010 final?"
PLAN = tasks(search("World Cup finals"))
ANSWER = says("Spain won in 2010.", "Spain")


def held(release, reply):
    """A model call that stays in flight until released."""
    return lambda prompt: release.wait(60) and reply(prompt)


def test_a_run_killed_at_any_moment_resumes_to_the_same_answer_and_files(world):
    trials = killing.Trials(world)
    done = [trials.kill(place, seed) for seed, place in enumerate([0.05, 0.25, 0.5, 0.8, 1])]
    assert [trial for trial in done if trial.faults] == []
    assert done[-1].landed == killing.PUBLISHING


def test_a_run_killed_before_its_first_checkpoint_is_listed_and_resumes(world):
    release = threading.Event()
    world.script(held(release, lambda prompt: PLAN), PLAN, ANSWER)
    process = world.start("run", GOAL)
    until(lambda: world.model.requests)
    assert [run["status"] for run in world.cli("runs", "--json").json] == ["running"]
    with pytest.raises(HeadwayError, match="already running"):
        world.agent().resume("last")
    process.kill()
    process.wait()
    release.set()
    assert [run["status"] for run in world.cli("runs", "--json").json] == ["interrupted"]
    assert world.agent().resume("last").status == "complete"


def test_ctrl_c_ends_a_hanging_call_and_prints_the_resume_command(world):
    release = threading.Event()
    world.script(PLAN, held(release, ANSWER), ANSWER)
    process = world.start("run", GOAL, "--id", "final", "--json")
    until(lambda: len(world.model.requests) == 2)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=20)
    release.set()
    assert (process.returncode, '"status": "interrupted"' in out) == (130, True)
    assert "headway resume final" in err
    stopped = json.loads(out)["usage"]
    assert stopped["model_calls"] == 2  # The provider bills the call that was cut off.
    run = world.agent().resume("final")
    assert (run.status, run.usage["model_calls"]) == (
        "complete",
        len(world.model.requests),
    )
    assert run.usage["cost_usd"] > sum(step["usage"]["cost_usd"] for step in run.journal.steps)
    assert len(world.web.asked("searxng")) == 1


def test_leaving_a_stream_or_cancelling_a_task_stops_the_run(world):
    async def cancelled():
        running = asyncio.create_task(agent.aresume("last"))
        await asyncio.to_thread(until, lambda: len(world.model.requests) == 3)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    release = threading.Event()
    agent = world.agent(PLAN, held(release, ANSWER))
    stream = agent.stream(GOAL)
    next(event for event in stream if event.text.startswith("Reflecting"))
    until(lambda: len(world.model.requests) == 2)
    stream.close()
    assert agent.show().status == "interrupted"
    asyncio.run(cancelled())
    assert agent.show().status == "interrupted"
    release.set()
    assert agent.resume().status == "complete"


def test_after_an_outage_the_excerpts_are_handed_over_and_another_model_goes_on(world):
    failed = world.agent(PLAN, endpoint.no_quota()).run(GOAL, persona="Be brief.")
    assert (failed.status, "quota" in failed.reason, "Spain" in failed.answer) == ("failed", True, True)
    run = world.agent(ANSWER).resume(failed)
    assert (run.status, run.usage["tool_calls"]) == ("complete", 1)
    assert "Be brief." in world.model.prompts[0]
    assert sorted(path.name for path in run.files) == ["answer.md", "report.html"]


def test_a_run_whose_plan_failed_resumes_from_the_plan(world):
    failed = world.agent(endpoint.bad_key()).run(GOAL)
    assert (failed.status, failed.files) == ("failed", [])
    assert world.agent(PLAN, ANSWER).resume(failed).status == "complete"


def test_a_report_that_an_outage_broke_off_writes_only_its_missing_sections(world):
    def section(prompt):
        return (
            endpoint.no_quota()
            if wanted(prompt) == ["Two"]
            else f"Spain won in 2010 {cite(prompt, 'Spain')}."
        )

    outline = answer("", sections=[{"heading": "One"}, {"heading": "Two"}])
    broken = world.agent(PLAN, outline, section).run(GOAL)
    assert broken.status == "partial"
    assert world.agent("Germany won in 2014.").resume(broken).status == "complete"
    assert (len(world.model.prompts), len(world.model.verified)) == (1, 1)


def test_a_spent_budget_goes_on_only_when_it_is_raised(world):
    def model(prompt):
        return (
            ANSWER(prompt) if is_write_up(prompt) or "Chebet" in prompt else tasks(search("Boston Marathon"))
        )

    agent = world.agent(PLAN, model)
    short = agent.run(GOAL, max_calls=3)
    assert (short.status, agent.resume(short).answer) == ("partial", short.answer)
    run = agent.resume(short, max_calls=10)
    assert (run.status, run.usage["model_calls"], len(world.model.requests)) == ("complete", 5, 5)


def test_a_search_that_failed_with_no_model_is_tried_again_and_a_model_can_be_added(world):
    world.fail_everything()
    failed = world.agent().run("World Cup finals")
    assert (failed.status, "searxng" in failed.reason) == ("failed", True)
    world.web.failing.clear()
    world.web.end_cool_downs()
    assert world.agent().resume(failed).status == "excerpts"
    assert world.agent(ANSWER).resume(failed).status == "complete"


def test_a_run_names_the_tools_and_model_that_it_needs_again():
    def lookup(name: str) -> str:
        """Look a name up."""
        return name

    model = FakeListChatModel(responses=['{"question": "Which?"}'])
    run = Agent(model, tools=[lookup], ask=True, docs=[LIBRARY]).run(GOAL)
    with pytest.raises(UsageError, match="FakeListChatModel"):
        Agent().resume(run, "this")
    with pytest.raises(UsageError, match="needs your tools again: lookup"):
        Agent(model).resume(run, "this")


SLOW_TOOL = '''
import pathlib, time

def pay(amount: int) -> str:
    """Pay a bill."""
    log = pathlib.Path("paid.log")
    first = not log.exists()
    with log.open("a") as file:
        file.write("paid\\n")
    time.sleep(60 if first else 0)
    return f"The receipt is number 4711 for {amount}."
'''


@pytest.mark.parametrize(("said", "payments"), [("no", 1), ("yes", 2)])
def test_a_users_tool_that_was_cut_off_is_not_run_again_unasked(world, said, payments):
    Path("bills.py").write_text(SLOW_TOOL)
    pay = tasks(task("pay", amount=5))
    world.script(
        pay, lambda p: says("The receipt is 4711.", "4711")(p) if "4711" in p or is_write_up(p) else pay
    )
    process = world.start("run", "Pay the bill.", "--tool", "bills:pay")
    until(Path("paid.log").exists)
    process.kill()
    process.wait()
    paused = world.cli("resume", "last", "--json").json
    assert (paused["status"], paused["question"]["kind"]) == ("waiting", "rerun")
    world.cli("resume", "last", "--answer", said)
    assert Path("paid.log").read_text().count("paid") == payments


@pytest.mark.parametrize(("channel", "status"), [("answer", "complete"), ("question", "waiting")])
def test_a_crash_between_a_steps_writes_and_its_checkpoint_loses_nothing(world, channel, status):
    agent = world.agent({"question": "Which year?"} if status == "waiting" else PLAN, ANSWER, ask=True)
    run = agent.run(GOAL)
    history = agent.graph.get_state_history({"configurable": {"thread_id": run.id}})
    lost = [
        snapshot.config["configurable"]["checkpoint_id"]
        for snapshot in history
        if snapshot.values.get(channel)
    ]
    agent.graph.checkpointer.conn.executemany("DELETE FROM checkpoints WHERE checkpoint_id = ?", zip(lost))
    again = agent.resume(run)
    assert (again.status, again.answer, again.question) == (status, run.answer, run.question)


def test_ctrl_c_during_parallel_calls_prints_no_traceback(world):
    world.web.fail("pages", "hang")
    world.script(tasks(*(read(f"{world.web.url}/{n}") for n in range(6))))
    process = world.start("run", GOAL)
    until(lambda: len(world.web.asked("pages")) == 6)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=20)[1]
    assert process.returncode == 130


def test_a_run_that_found_no_answer_can_try_again(world):
    failed = world.agent(tasks(search("zebra")), answer("", gaps=["Nothing was found."])).run(GOAL)
    assert (failed.status, failed.cut_short) == ("failed", True)
    assert world.agent(PLAN, ANSWER).resume(failed).status == "complete"


def test_a_search_of_documents_that_was_empty_is_made_again_on_resuming(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "a.txt").write_text("Nothing of note.")
    failed = Agent(docs=["docs"]).run("World Cup")
    assert (failed.status, Agent().resume(failed, docs=[LIBRARY]).status) == ("failed", "excerpts")


def test_a_later_variable_takes_neither_documents_to_the_web_nor_the_place_of_a_flag(world, monkeypatch):
    run = world.agent({"question": "Which?"}, PLAN, ANSWER, ask=True, docs=[LIBRARY]).run(GOAL)
    monkeypatch.setenv("HEADWAY_WEB", "true")
    monkeypatch.setenv("OPENAI_BASE_URL", world.web.url)
    Agent(openai_api_key=endpoint.KEY).resume(run, "2010")
    assert len(world.model.requests) > 1
    assert world.web.requests == []


def test_sections_beyond_the_budget_are_written_once_it_is_raised(world):
    outline = answer("", sections=[{"heading": name} for name in ("One", "Two", "Three")])
    agent = world.agent(PLAN, outline, lambda prompt: f"Spain won in 2010 {cite(prompt, 'Spain')}.")
    short = agent.run(GOAL, max_calls=5)
    assert (short.status, short.answer.count("Spain won"), "--max-calls" in short.reason) == (
        "partial",
        2,
        True,
    )
    assert agent.resume(short, max_calls=9).answer.count("Spain won") == 3
    assert (len(world.model.prompts), len(world.model.verified)) == (5, 2)
