"""Goals do not leak into each other; follow-ups, forks and memory are explicit."""

import asyncio
import re
import time

import pytest

from headway import UsageError
from tests.e2e.pages import LIBRARY
from tests.standins.script import answer, cite, read, says, search, table_with, task, tasks

PLAN = tasks(search("World Cup finals"))
SPAIN = says("Spain won in 2010.", "Spain")
MARATHON = [tasks(search("Boston Marathon")), says("Evans Chebet won in 2022.", "Chebet")]


def test_a_second_goal_on_one_agent_starts_afresh(world):
    agent = world.agent(PLAN, SPAIN, *MARATHON)
    first, second = (
        agent.run("Who won the 2010 final?"),
        asyncio.run(agent.arun("Who won in Boston in 2022?")),
    )
    assert (first.status, second.status, second.usage["model_calls"]) == ("complete", "complete", 3)
    assert "Spain" not in "".join(world.model.prompts[2:])


@pytest.mark.parametrize("given", [lambda goal: {"goal": goal}, lambda goal: {"messages": [("user", goal)]}])
def test_a_second_goal_on_one_thread_starts_afresh(world, given):
    agent, config = world.agent(PLAN, SPAIN, *MARATHON), {"configurable": {"thread_id": "shared"}}
    agent.graph.invoke(given("Who won the 2010 final?"), config)
    state = asyncio.run(agent.graph.ainvoke(given("Who won in Boston in 2022?"), config))
    assert (state["status"], state["usage"]["model_calls"], len(state["sources"])) == ("complete", 3, 1)
    assert "Spain" not in "".join(world.model.prompts[2:])
    assert ["Chebet" in agent.show(record["id"]).answer for record in agent.runs()] == [True, False]


def test_several_goals_and_a_persona_reach_the_model(world):
    world.agent(PLAN, SPAIN, persona="Be brief.").run(["Who won in 2010?", "Where was it?"])
    assert "1. Who won in 2010?\n2. Where was it?" in world.model.prompts[0]
    planning, writing, _ = (request.json["messages"][0] for request in world.model.requests)
    assert planning == writing
    assert "1. Who won in 2010?\n2. Where was it?" in world.model.verified[0]
    assert "Be brief." in world.model.prompts[1]


def test_a_follow_up_has_the_evidence_and_outlives_its_parent(world):
    def from_earlier(prompt):
        sql = f"SELECT Year, Host FROM {table_with(prompt, 'Spain')} WHERE Year = 2010"
        return answer(f"It was played in South Africa {cite(prompt, 'Spain')}.", tables=[{"sql": sql}])

    agent = world.agent(PLAN, SPAIN, from_earlier)
    first = agent.run("Who won the 2010 final?")
    asked = len(world.web.requests)
    second = agent.follow_up(first, "Where was it played?")
    assert (second.status, second.usage["model_calls"]) == ("complete", 2)
    assert "Earlier goal: Who won the 2010 final?" in world.model.prompts[2]
    agent.delete(first)
    assert agent.follow_up(second, "Where, again?").tables[0].rows == [["2010", "South Africa"]]
    assert len(world.web.requests) == asked


def test_a_fork_rewrites_the_answer_from_the_same_evidence_and_leaves_its_parent(world):
    agent = world.agent(PLAN, SPAIN, says("Spain beat the Netherlands in 2010.", "Spain"))
    first = agent.run("Who won the 2010 final?")
    fork = agent.fork(first, comment="Name the loser too.")
    assert "Netherlands" in fork.answer
    assert "Name the loser too." in world.model.prompts[2]
    assert len(world.web.asked("searxng")) == 1
    assert agent.show(first).answer == first.answer
    assert set(fork.files).isdisjoint(first.files)


def test_a_fork_after_the_plan_does_the_research_again(world):
    agent = world.agent(PLAN, SPAIN)
    first = agent.run("Who won the 2010 final?")
    assert agent.fork(first, 1).status == "complete"
    assert (len(world.web.asked("searxng")), len(world.model.requests)) == (2, 5)
    with pytest.raises(UsageError, match="has steps 1 to 5"):
        agent.fork(first, 9)


def test_a_run_is_named_by_id_prefix_name_or_last(world):
    agent = world.agent(docs=[LIBRARY])
    first, named = agent.run("World Cup"), agent.run("Boston Marathon", id="race")
    assert [agent.show(name).goal for name in (first.id, first.id[:6], "race", "rac", "last")] == [
        first.goal
    ] * 2 + [named.goal] * 3
    with pytest.raises(UsageError, match="already a run 'race'"):
        agent.run("Again", id="race")


def test_memory_brings_checked_findings_to_a_later_run_and_nothing_else(world):
    guess = answer("Pelé scored 77 goals in the 2010 final. [memory]")
    agent = world.agent(PLAN, SPAIN, PLAN, guess, guess, SPAIN, memory="football")
    agent.run("Who won the 2010 final?")
    world.model.replies[4:5] = []
    agent.run("Who scored in the 2010 final?")
    asked = len(world.web.requests)
    later = agent.run("Did Spain win in 2010?")
    assert (later.status, later.usage["model_calls"], len(world.web.requests)) == ("complete", 2, asked)
    assert "Pelé" not in world.model.prompts[-1]


def test_findings_from_private_documents_stay_with_them(world):
    private = [tasks(task("search_docs", query="World Cup finals")), SPAIN]
    world.agent(*private, memory="m", docs=[LIBRARY]).run("Who won the 2010 final?")
    world.agent(answer("I do not know."), memory="m").run("Who won the 2010 final?")
    assert "Spain" not in world.model.prompts[0]


def test_what_headway_wrote_inside_the_documents_folder_is_never_evidence(world, tmp_path):
    (tmp_path / "notes.txt").write_text("The trophy is made of gold.")
    guessing = world.agent(answer("Zanzibar won the trophy. [memory]"), docs=[tmp_path], out="results")
    guessing.delete(guessing.run("Who won the trophy?"))
    assert "Zanzibar" in (tmp_path / "results" / "answer.md").read_text()
    events = list(world.agent(model="none", docs=[tmp_path]).stream("Zanzibar trophy"))
    assert [source["title"] for source in events[-1].run.sources] == ["notes.txt"]
    assert [event.text for event in events if event.kind == "notice"] == []


def test_a_tool_that_returns_directly_gives_the_answer(world):
    from langchain_core.tools import tool

    @tool(return_direct=True)
    def ticket(number: int) -> str:
        """Look up a ticket."""
        return f"Ticket {number} is closed."

    agent = world.agent(tasks(task("ticket", number=7)), tools=[ticket])
    run = agent.run("What of ticket 7?")
    assert agent.fork(run).answer == run.answer
    assert (run.status, run.answer, run.usage["model_calls"]) == ("complete", "Ticket 7 is closed.", 1)


def test_a_long_result_of_a_users_tool_can_be_read_on(world):
    def manual() -> str:
        """The whole manual."""
        return "\n\n".join(
            f"Rule {n} concerns part {n * 3} of the machine and how it is oiled." for n in range(2000)
        )

    def read_on(prompt):
        return tasks(read(re.search(r"tool:manual/\w+", prompt)[0], find="Rule 1777"))

    agent = world.agent(
        tasks(task("manual")), read_on, says("It concerns part 5331.", "5331"), tools=[manual]
    )
    assert agent.run("What is the last rule but many about?").status == "complete"


def test_a_goal_that_needs_no_source_takes_one_call_and_says_so(world):
    reply = answer("Bonjour le monde.") | {"brief": {"language": "fr", "needs_sources": False}}
    run = world.agent(reply).run("Translate 'Hello world' into French.")
    assert (run.status, run.exit_code, run.usage["model_calls"]) == ("unverified", 0, 1)


def test_a_fork_keeps_a_pending_approval_a_forced_stop_and_its_own_steps_apart(world):
    agent = world.agent(PLAN, SPAIN)
    forced = agent.run("Who won the 2010 final?", max_calls=3)
    assert agent.fork(forced, len(forced.steps)).status == "partial"
    with pytest.raises(UsageError, match="Fork that run instead"):
        agent.fork(agent.fork(forced, max_calls=7), 1)
    agent = world.agent(PLAN, SPAIN, approve=True)
    approved = agent.resume(agent.run("Who won the 2010 final?"), "yes")
    fork = agent.fork(approved, 1)
    assert (fork.status, agent.resume(fork, "yes").status) == ("waiting", "complete")


def test_with_no_model_a_follow_up_that_finds_nothing_does_not_hand_over_the_earlier_passages(world):
    agent = world.agent(docs=[LIBRARY])
    assert agent.follow_up(agent.run("World Cup"), "zebra xylophone").status == "failed"


def test_with_no_model_every_one_of_many_goals_is_looked_up(world):
    goals = [f"World Cup {year}" for year in range(1990, 2020, 4)] + ["Boston Marathon", "zebra"]
    run = world.agent(docs=[LIBRARY]).run(goals)
    assert (run.usage["tool_calls"], "Chebet" in run.answer, "zebra" in run.answer) == (10, True, True)


def test_appends_to_a_file_of_the_users_start_from_it_once_and_leave_it_alone(world, tmp_path):
    (tmp_path / "log.txt").write_text("first\n")
    appends = [task("write_file", name="log.txt", text=f"{line}\n", append=True) for line in ("then", "last")]
    run = world.agent(tasks(*appends, needs_sources=False), answer("It is saved."), out=tmp_path).run(
        "Add to the log."
    )
    assert (tmp_path / "log.txt").read_text() == "first\n"
    assert "first\nthen\nlast" in next(path for path in run.files if path.suffix == ".txt").read_text()


def test_a_word_given_as_a_key_is_not_cut_out_of_the_answer(world):
    run = world.agent(PLAN, says("Spain won on penalties or not.", "Spain"), openai_api_key="penalties").run(
        "Who won?"
    )
    assert "won on penalties" in run.answer


def test_a_follow_up_does_not_quote_what_a_document_no_longer_says(world, tmp_path):
    (tmp_path / "a.txt").write_text("The chair is Alice Adams.")
    agent = world.agent(docs=["a.txt"])
    first = agent.run("Who is the chair?")
    time.sleep(0.05)  # longer than a tick of the file system's clock
    (tmp_path / "a.txt").write_text("The chair is Zed Zorn now.")
    second = agent.follow_up(first, "Who is the chair?").answer
    assert ("Zorn" in second, "Adams" in second) == (True, False)


def test_with_no_model_the_matching_rows_are_shown_with_their_count_and_the_file_has_them_all(
    world, tmp_path
):
    lines = (f"Town{n},{'a long remark about the place ' * 6}{n}" for n in range(300))
    (tmp_path / "towns.csv").write_text("\n".join(["town,remark", *lines]))
    run = world.agent(docs=["towns.csv"]).run("Town7")
    assert "| Town7 |" in run.answer
    assert "of 300 rows shown" in run.answer
    assert [len(table.rows) for table in run.tables] == [300]
