"""Runs that release 7e68ab9 stored open whole and go on. make_fixtures.py says how they were made."""

import json
import lzma
import re
from pathlib import Path

import pytest

from tests.release.make_fixtures import GOAL, HERE, KILLS, MOMENTS, PLAN, section, with_table
from tests.standins.reports import is_writing
from tests.standins.script import says

SHOWN = json.loads(lzma.decompress((HERE / "shown.json.xz").read_bytes()))  # each run, as the release gave it
WINNERS = {"2010": "Spain", "2014": "Germany", "1998": "France", "1994": "Brazil"}


def model(prompt):
    if "\nEvidence:" not in prompt:
        return PLAN
    if is_writing(prompt):
        return section(prompt)
    year = re.search(r"Goal: Who won the (\d+)", prompt)[1]
    return says(f"{WINNERS[year]} won in {year}.", WINNERS[year])(prompt)


@pytest.fixture
def agent(world):
    Path("home").mkdir()
    Path("home/headway.db").write_bytes(lzma.decompress((HERE / "headway.db.xz").read_bytes()))
    return world.agent(model)


def searches(world):
    return len(world.web.asked("searxng"))


def holds(whole, part):
    """Tell whether a value has all that an older one had. Dictionaries may have gained keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_every_run_is_listed_and_shown_as_the_release_showed_it(agent):
    assert [record["name"] for record in agent.runs()] == list(SHOWN)
    for name, shown in SHOWN.items():
        run = agent.show(name)
        today = run.to_json() | {"steps": run.steps, "tables": [table.rows for table in run.tables]}
        assert holds(today, shown), name
        assert run._repr_html_()


def test_the_command_line_shows_a_stored_run(agent, world):
    assert "Spain won in 2010" in world.cli("show", "repaired").out


def test_a_finished_run_is_returned_as_it_is(agent, world):
    assert (agent.resume("finished").answer, world.model.prompts) == (SHOWN["finished"]["answer"], [])


@pytest.mark.parametrize("moment", MOMENTS)
@pytest.mark.parametrize("node", KILLS)
def test_a_run_killed_in_a_node_resumes_without_repeating_finished_work(agent, world, node, moment, caplog):
    name = f"{node}-{moment}"
    run = agent.resume(name)
    if run.status == "waiting" and node == "ask_human":
        run = agent.resume(name, "2010")
    assert (run.status, "Spain won in 2010" in run.answer) == (
        "partial" if node == "fallback" else "complete",
        True,
    ), run.reason
    # Only the calls that had not begun are made. In `act`, the second of two may have been cut off.
    allowed = {1} if node == "plan" else {2} if name == "act-entering" else {0, 1} if node == "act" else {0}
    assert searches(world) in allowed
    is_saved = moment == "saved" or node == "finish"
    redone = {
        "plan": "Done so far",
        "reflect": "Tools:",
        "fallback": "Research has ended",
        "finish": "Tools:",
    }
    if is_saved and node == "plan":
        assert redone[node] in world.model.prompts[0]
    elif is_saved and node in redone:
        assert not any(redone[node] in prompt for prompt in world.model.prompts)
    assert not any("edited" in step["text"] for step in run.steps)
    assert caplog.text == ""


def test_the_findings_of_a_killed_run_reach_the_model(agent, world):
    agent.resume("reflect-entering")
    assert all(f"Note {n}: Spain won" in world.model.prompts[0] for n in range(8))


def test_a_question_is_answered(agent, world):
    assert agent.resume("asking", "2010").status == "complete"
    assert ("and said: 2010" in world.model.prompts[0], searches(world)) == (True, 0)


def test_a_plan_is_approved(agent, world):
    assert (agent.resume("approving", "yes").status, searches(world)) == ("complete", 1)


@pytest.mark.parametrize(("name", "settings"), [("outage", {}), ("spent", {"max_calls": 10})])
def test_a_run_that_was_cut_short_goes_on_from_its_evidence(agent, world, name, settings):
    assert (agent.resume(name, **settings).status, searches(world)) == ("complete", 0)


def test_a_fork_and_a_follow_up_query_the_stored_page(agent, world):
    agent = world.agent(with_table)
    for run in (agent.fork("finished"), agent.fork("fork"), agent.follow_up("follow-up", GOAL)):
        assert (run.status, run.tables[0].rows) == ("complete", [["2010", "South Africa"]])
    assert world.web.requests == []


def test_a_fork_after_the_plan_runs_its_tasks(agent, world):
    assert (agent.fork("finished", 1).status, searches(world)) == ("complete", 1)


def test_a_stored_state_can_be_edited(agent, world):
    thread = {"configurable": {"thread_id": next(r["id"] for r in agent.runs() if r["name"] == "asking")}}
    agent.graph.update_state(thread, {"findings": ["It is about football."]})
    assert agent.resume("asking", "2010").status == "complete"
    assert "It is about football." in world.model.prompts[0]


def test_a_memory_is_recalled(agent, world):
    run = world.agent(says("Spain won in 2010.", "Spain")).run(GOAL, memory="cups")
    assert (run.status, world.web.requests) == ("complete", [])


def test_a_half_done_batch_does_only_what_is_left(agent, world):
    """It was killed with two rows finished, one that had its evidence, and one not begun."""
    Path("finals.csv").write_text("year\n2010\n2014\n1998\n1994\n")
    done = agent.batch("finals.csv", "Who won the {year} final?")
    assert [(row["answer"].split()[0], row["status"]) for row in done.rows] == [
        (winner, "complete") for winner in WINNERS.values()
    ]
    asked = {
        year for prompt in world.model.prompts for year in re.findall(r"Who won the (\d+) final", prompt)
    }
    assert (asked, searches(world)) == ({"1998", "1994"}, 1)


def test_a_deleted_run_leaves_the_others(agent):
    agent.delete("finished")
    assert (len(agent.runs()), agent.show("fork").answer) == (len(SHOWN) - 1, SHOWN["fork"]["answer"])
