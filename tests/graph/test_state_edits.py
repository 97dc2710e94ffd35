"""What the state shows of a run, and what an edit of it does. Studio uses these same calls."""

import json

import pytest
from langgraph.types import Command

from headway import UsageError
from tests.e2e.pages import page
from tests.graph.script import CUP, on, researcher
from tests.standins.script import answer, cite, read, search, tasks

THREAD = on("mine")
PLAN = tasks(search("World Cup finals"))
MARATHON_TASK = {"tool": "search", "args": {"query": "Boston Marathon winners"}}


def noting(*findings):
    return tasks(search("Quentin Tarantino"), findings=findings)


def paused(agent, before, times=1):
    for start in [{"goal": CUP}, *[None] * (times - 1)]:
        agent.graph.invoke(start, THREAD, interrupt_before=[before])
    return agent.graph.get_state(THREAD).values


def searched(world):
    return [request.query["q"] for request in world.web.asked("searxng")]


def test_the_state_shows_the_evidence_and_the_unchecked_draft(world):
    state = paused(world.agent(researcher), "verify")
    assert state["draft"].startswith("Spain won in 2010. [E")
    assert "World Cup finals" in {passage["source"] for passage in state["evidence"]}
    assert all(passage["id"].startswith("E") and passage["text"] for passage in state["evidence"])


def test_the_previews_stay_small_however_much_there_is(world):
    world.web.pages["/long"] = page("Long " * 100, *(f"Paragraph {n} says this. " * 60 for n in range(60)))
    replies = (
        tasks(read(f"{world.web.url}/long")),
        noting(*(f"Finding {n} is long. " + "So it says. " * 40 for n in range(12))),
    )
    agent = world.agent(*replies, answer("A long answer. " * 400))
    agent.graph.invoke({"goal": CUP}, THREAD, interrupt_after=["reflect"])
    agent.graph.invoke(None, THREAD, interrupt_after=["reflect"])
    state = agent.graph.get_state(THREAD).values
    assert state["draft"].endswith("…")
    assert len(json.dumps([state["evidence"], state["draft"], state["findings"]])) < 4000


@pytest.mark.parametrize("before", ["act", "observe", "detect_loop", "reflect"])
def test_an_added_finding_reaches_the_model_whole_and_is_logged(world, before):
    agent, finding = world.agent(researcher), "The user means the men's final. " * 10
    paused(agent, before)
    agent.graph.update_state(THREAD, {"findings": [finding]})
    assert agent.graph.invoke(None, THREAD)["status"] == "complete"
    assert finding in world.model.prompts[1]
    assert sum("findings were edited" in step["text"] for step in agent.show("mine").steps) == 1


def test_a_removed_finding_leaves_the_prompt_and_the_others_stay_whole(world):
    kept = "Spain won. " * 30
    agent = world.agent(PLAN, noting(kept, "Italy won."), researcher)
    state = paused(agent, "reflect", times=2)
    agent.graph.update_state(THREAD, {"findings": state["findings"][:1]})
    agent.graph.invoke(None, THREAD)
    assert (kept.strip() in world.model.prompts[2], "Italy won." in world.model.prompts[2]) == (True, False)


def test_a_finding_added_while_a_question_waits_reaches_the_model_with_the_answer(world):
    agent = world.agent(PLAN, {"question": "Which year?"}, researcher, ask=True)
    agent.graph.invoke({"goal": "Who won?"}, THREAD)
    agent.graph.update_state(THREAD, {"findings": ["It is about football."]})
    assert agent.resume("mine", "2010").status == "complete"
    assert "It is about football." in world.model.prompts[2]
    assert "and said: 2010" in world.model.prompts[2]


@pytest.mark.parametrize("is_typed_anew", [False, True])
def test_an_edited_task_runs_in_place_of_the_planned_one(world, is_typed_anew):
    agent = world.agent(PLAN, lambda prompt: answer(f"Kirui won in 2017 {cite(prompt, 'Kirui')}."))
    [task] = paused(agent, "act")["tasks"]
    agent.graph.update_state(THREAD, {"tasks": [MARATHON_TASK if is_typed_anew else task | MARATHON_TASK]})
    assert agent.graph.invoke(None, THREAD)["status"] == "complete"
    assert ("Kirui" in world.model.prompts[1], len(searched(world))) == (True, 1)
    assert "World Cup" not in str(searched(world))


@pytest.mark.parametrize("before", ["act", "observe", "detect_loop"])
def test_a_task_added_during_a_round_runs_before_the_model_is_asked(world, before):
    agent = world.agent(researcher)
    state = paused(agent, before)
    agent.graph.update_state(THREAD, {"tasks": [*state["tasks"], MARATHON_TASK]})
    assert agent.graph.invoke(None, THREAD)["status"] == "complete"
    assert ("Kirui" in world.model.prompts[1], len(searched(world))) == (True, 2)


def test_a_task_added_before_a_decision_is_shown_to_the_model_as_open(world):
    agent = world.agent(researcher)
    state = paused(agent, "reflect")
    agent.graph.update_state(THREAD, {"tasks": [*state["tasks"], MARATHON_TASK]})
    agent.graph.invoke(None, THREAD)
    assert 'T2 search: search {"query": "Boston Marathon winners"}' in world.model.prompts[1]


def test_removing_every_task_has_the_model_plan_again(world):
    agent = world.agent(tasks(search("Boston Marathon winners")), researcher)
    paused(agent, "act")
    agent.graph.update_state(THREAD, {"tasks": []})
    assert agent.graph.invoke(None, THREAD)["status"] == "complete"
    assert "Boston" not in str(searched(world))


def test_a_task_edited_while_approval_waits_is_the_one_that_runs(world):
    agent = world.agent(
        PLAN, lambda prompt: answer(f"Kirui won in 2017 {cite(prompt, 'Kirui')}."), approve=True
    )
    agent.graph.invoke({"goal": CUP}, THREAD)
    agent.graph.update_state(THREAD, {"tasks": [MARATHON_TASK]})
    assert agent.graph.invoke(Command(resume="yes"), THREAD)["status"] == "complete"
    assert ("Kirui" in world.model.prompts[1], len(searched(world))) == (True, 1)


def test_an_edit_of_an_earlier_checkpoint_replays_from_there(world):
    agent = world.agent(researcher)
    agent.graph.invoke({"goal": CUP}, THREAD)
    earlier = next(state for state in agent.graph.get_state_history(THREAD) if state.next == ("reflect",))
    branch = agent.graph.update_state(earlier.config, {"findings": ["Look again."]})
    assert agent.graph.invoke(None, branch)["status"] == "complete"
    assert (sum("Look again." in prompt for prompt in world.model.prompts), len(searched(world))) == (1, 1)


@pytest.mark.parametrize(
    "edit",
    [
        {"findings": "Spain won."},
        {"findings": [1]},
        {"tasks": ["search"]},
        {"tasks": [MARATHON_TASK | {"times": 10**9}]},
        {"tasks": [MARATHON_TASK | {"after": [1]}]},
    ],
)
def test_a_malformed_edit_is_refused_with_an_example_and_harms_nothing(world, edit):
    agent = world.agent(researcher)
    paused(agent, "reflect")
    with pytest.raises(UsageError, match="such as"):
        agent.graph.update_state(THREAD, edit)
    assert agent.graph.invoke(None, THREAD)["status"] == "complete"


def test_an_edited_task_cannot_outspend_the_budget_of_tool_calls(world):
    rolls = []

    def roll() -> int:
        """Roll a die."""
        rolls.append(4)
        return 4

    agent = world.agent(researcher, tools=[roll], max_tool_calls=3)
    [task] = paused(agent, "act")["tasks"]
    agent.graph.update_state(THREAD, {"tasks": [task | {"tool": "roll", "args": {}, "times": 9}]})
    agent.graph.invoke(None, THREAD)
    assert rolls == []
    assert "more calls than --max-tool-calls leaves" in world.model.prompts[1]
