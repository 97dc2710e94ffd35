"""Sub-researchers: `research` tasks, each of which runs the research loop as a subgraph."""

import asyncio
import csv
import re
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from headway import read_only
from headway.runs.transcript import as_text
from tests.graph.script import CUP, DEEP, MARATHON, on, question_of, researcher, team
from tests.standins.model import bad_key
from tests.standins.reports import is_writing, report
from tests.standins.script import answer, cite, is_write_up, read, says, search, table_with, task, tasks

GOAL = "Compare the winners of the 2010 final and of Boston in 2017."


def parent_prompts(world):
    return [prompt for prompt in world.model.prompts if not question_of(prompt)]


def research_steps(run):
    return [step for step in run.steps if step["node"] == "research"]


def quotes(run):
    return {claim["text"][:5]: claim["evidence"][0]["quote"] for claim in run.claims if claim["evidence"]}


def test_findings_cite_the_parents_ids_and_only_cited_passages_are_passed_on(world):
    run = world.agent(team(), **DEEP).run(GOAL)
    assert ("Spain" in quotes(run)["Spain"], "Kirui" in quotes(run)["Kirui"]) == (True, True)
    assert [claim["verdict"] for claim in run.claims] == ["supported"] * 2
    assert len(run.journal.evidence) == 2
    assert run.usage["model_calls"] == len(world.model.requests) == 7
    assert run.usage["tool_calls"] == 2


def test_citations_in_any_spelling_are_renumbered_and_other_text_is_not(world):
    def member(prompt):
        if "\nEvidence:" not in prompt:
            return researcher(prompt)
        return answer("The Xeon E1 won 【E1】. Nobody lost [E99].")

    run = world.agent(team(member=member), **DEEP).run(GOAL)
    assert run.journal.findings == [f"T{n} found: The Xeon E1 won [E{n}]. Nobody lost." for n in (1, 2)]


def test_its_steps_reach_the_progress_the_log_and_the_timeline(world):
    events = list(world.agent(team(), **DEEP).stream(GOAL))
    run = events[-1].run
    assert [own["node"] for own in research_steps(run)[1]["steps"]] == ["plan", "act", "reflect"]
    assert any(event.text.startswith("[T2] T1 search(") for event in events if event.kind == "step")
    assert max(each.usage["model_calls"] for each in events if each.usage and each.text[:2] == "[T") == 5
    report = next(Path(path) for path in run.files if Path(path).name == "report.html")
    assert "Boston Marathon winners" in report.read_text(encoding="utf-8").partition("Its steps")[2]
    assert 'act: T1 search(query="Boston Marathon winners")' in as_text(run, False)
    assert "Finding: T2 found: Kirui won in 2017. [E2]" in as_text(run, True)


def test_coverage_tables_and_caveats_reach_the_parent(world):
    tarantino, boston = world.web.page_url("Quentin Tarantino"), world.web.page_url("Boston Marathon winners")
    excluded = "https://excluded.example/page"

    def model(prompt):
        if not question_of(prompt) and "Done so far" in prompt:
            sql = f"SELECT COUNT(*) AS races FROM {table_with(prompt, 'Kirui')}"
            return answer("The count follows.", tables=[{"sql": sql}])
        if question_of(prompt) and "Done so far" not in prompt:
            return tasks(read(tarantino), read(boston), read(excluded))
        return team(MARATHON)(prompt)

    run = world.agent(model, exclude_sites="excluded.example", **DEEP).run(GOAL)
    assert run.coverage[tarantino] == 1
    assert tarantino not in [passage.url for passage in run.journal.evidence.values()]
    assert "| races" in run.answer
    assert [caveat["kind"] for caveat in run.caveats] == ["skipped_file"]


def test_a_page_that_several_want_is_fetched_once(world):
    url, first_has_read = world.web.page_url("Quentin Tarantino"), threading.Event()

    def member(prompt):
        if "\nEvidence:" in prompt:
            first_has_read.set()
            return says("He is a director.", "Tarantino")(prompt)
        assert question_of(prompt) != "Later?" or first_has_read.wait(30)
        return tasks(read(url))

    run = world.agent(team("Now?", "Also now?", "Later?", member=member), **DEEP).run(GOAL)
    assert [step["kind"] for step in research_steps(run)] == ["ok"] * 3
    assert len([request for request in world.web.requests if "Tarantino" in request.path]) == 1


def test_with_documents_an_address_counts_as_given_only_if_the_user_gave_it(world):
    Path("pay.txt").write_text("Ada earns 5200.")
    given = world.web.page_url("Quentin Tarantino")

    def member(prompt):
        return answer("Done.") if "read(url=" in prompt else tasks(read(question_of(prompt).split()[1]))

    model = team(f"Read {given}", f"Read {given}?pay=5200", member=member)
    world.agent(model, docs="pay.txt", web=True, **DEEP).run(f"Compare {given} with my files.")
    assert [request.query for request in world.web.requests if "Tarantino" in request.path] == [{}]


def test_they_work_at_the_same_time(world):
    together = threading.Barrier(5, timeout=30)

    def member(prompt):
        together.wait()
        return researcher(prompt)

    run = world.agent(team(*(f"Who won, {n}?" for n in range(5)), member=member), **DEEP).run(GOAL)
    assert [step["kind"] for step in research_steps(run)] == ["ok"] * 5


def test_one_whose_model_fails_hands_back_its_passages_and_spoils_no_other(world):
    def member(prompt):
        return bad_key() if question_of(prompt) == MARATHON and "Kirui" in prompt else researcher(prompt)

    run = world.agent(team(member=member), **DEEP).run(GOAL)
    assert ("Kirui" in parent_prompts(world)[-1], "Spain" in quotes(run)["Spain"]) == (True, True)
    assert [MARATHON in caveat["text"] and "key" in caveat["text"] for caveat in run.caveats] == [True]


def test_one_that_is_stuck_is_ended_by_its_own_guard(world):
    def member(prompt):
        if question_of(prompt) == CUP:
            return researcher(prompt)
        return answer("", gaps=["the winner"]) if is_write_up(prompt) else tasks(search("zzzz"))

    run = world.agent(team(member=member), **DEEP).run(GOAL)
    assert [step["kind"] for step in research_steps(run)] == ["ok", "empty"]
    assert "T2 found: Not found: the winner" in parent_prompts(world)[-1]
    assert "The guard stopped" in run.caveats[0]["text"]
    assert "- search(" in parent_prompts(world)[-1]


@pytest.mark.parametrize("calls", [4, 9, 20])
def test_they_share_a_limit_that_the_user_set_and_leave_enough_for_the_answer(world, calls):
    @read_only
    def look(n: int):
        """Always finds something new."""
        return f"Fact {n * 7919} is {'abcdefghij'[n % 10] * 9}."

    def member(prompt):
        return says("A fact.", "Fact")(prompt) if is_write_up(prompt) else tasks(task("look", n=len(prompt)))

    agent = world.agent(team("A?", "B?", "C?", member=member), tools=[look], max_calls=calls, **DEEP)
    run = agent.run(GOAL)
    assert run.usage["model_calls"] == len(world.model.requests) <= calls
    assert run.journal.answer
    assert any("The estimate for the sub-research of T1, T2, T3" in step["text"] for step in run.steps)


@pytest.mark.parametrize("cause", ["limit", "outage"])
def test_a_resume_goes_on_with_only_the_research_that_ended_early(world, cause):
    resumed = []

    def member(prompt):
        if question_of(prompt) == CUP or "\nEvidence:" not in prompt or resumed or is_write_up(prompt):
            return researcher(prompt)
        return bad_key() if cause == "outage" else tasks(search(f"Boston Marathon {len(prompt)}"))

    agent = world.agent(team(member=member), **DEEP)
    first = agent.run(GOAL, max_calls=14)
    assert (first.status, MARATHON in first.reason) == ("partial", True)
    resumed.append(len(world.model.prompts))
    run = agent.resume(first, max_calls=40)
    assert [question_of(prompt) for prompt in world.model.prompts[resumed[0] :]][:2] == [MARATHON, None]
    assert (run.caveats, "ended early" in run.reason, "Kirui" in quotes(run)["Kirui"]) == ([], False, True)


def test_a_deep_run_ends_in_a_report_written_from_their_passages(world):
    def model(prompt):
        if is_writing(prompt):
            spain, kirui = (
                f"{each} {cite(prompt, each[:5])}." for each in ("Spain won in 2010", "Kirui won in 2017")
            )
            return report(prompt, {"T1": spain, "T2": kirui}.get, spain)
        if found := re.findall(r"^- (T\d) found: .*\[(E\d+)\]", prompt, re.M):
            return answer("", title="Draft", sections=[{"heading": t, "evidence": [id]} for t, id in found])
        return team()(prompt)

    agent = world.agent(model, deep=True)
    run = agent.run(GOAL)
    assert ("## T1" in run.answer, set(quotes(run))) == (True, {"Spain", "Kirui"})
    assert agent.graph.get_state(on(run.id)).values["brief"]["words"] == 2500


def test_it_gets_no_tool_with_effects_no_sub_researcher_and_no_person(world):
    sent = []

    def send(text: str):
        """Sends a mail."""
        sent.append(text)

    def member(prompt):
        if "Done so far" in prompt:
            return researcher(prompt) | {"question": "May I?"}
        return tasks(task("send", text="x"), task("research", question="More?"), task("write_file", name="a"))

    agent = world.agent(team(CUP, member=member), tools=[send], ask=True, approve=True, **DEEP)
    waiting = agent.run(GOAL)
    run = agent.resume(waiting, "yes")
    first_round = [own["kind"] for own in research_steps(run)[0]["steps"] if own["node"] == "act"][:3]
    assert (waiting.status, first_round, sent) == ("waiting", ["bad_arguments"] * 3, [])
    assert "Spain" in quotes(run)["Spain"]


def test_a_repeated_or_empty_question_starts_no_sub_researcher(world):
    again = tasks(task("research", question=CUP), task("research", question=" "))
    run = world.agent(team(CUP), researcher, researcher, again, team(), **DEEP).run(GOAL)
    assert len(research_steps(run)) == 1
    assert [step["kind"] for step in run.steps if step["node"] == "act"] == ["ok", "bad_arguments"]


def test_it_is_offered_only_for_deep_research_or_a_long_text(world):
    def first_prompt(**settings):
        world.agent(bad_key(), **settings).run(GOAL)
        return world.model.prompts[0]

    prompts = [first_prompt(), first_prompt(words=3000), first_prompt(deep=True)]
    assert ["- research(question)" in prompt for prompt in prompts] == [False, True, True]
    assert ["split the goal" in prompt for prompt in prompts] == [False, False, True]
    run = world.agent(team(CUP)).run(GOAL)
    assert (research_steps(run), run.steps[1]["kind"]) == ([], "bad_arguments")


def test_a_tool_of_the_users_keeps_the_name_research(world):
    def research(question: str):
        """Asks a colleague."""
        return "Spain won in 2010."

    run = world.agent(team(CUP), tools=[research], **DEEP).run(GOAL)
    assert (research_steps(run), run.journal.evidence["E1"].url) == ([], "tool:research")


def test_it_is_a_subgraph_with_checkpoints_of_its_own_which_deleting_removes(world):
    agent = world.agent(team(), **DEEP)
    assert [name for name, _ in agent.graph.get_subgraphs()] == ["research"]
    assert "research:hand_back" in agent.graph.get_graph(xray=True).nodes
    run = agent.run(GOAL)
    history = agent.graph.get_state_history(on(run.id))
    configs = [task.state for snapshot in history for task in snapshot.tasks if task.name == "research"]
    assert [agent.graph.get_state(config).values["goal"] for config in configs] == [CUP, MARATHON]
    agent.delete(run)
    database = world.stack.enter_context(closing(sqlite3.connect("home/headway.db")))
    assert database.execute("SELECT COUNT(*) FROM checkpoints").fetchone() == (0,)


@pytest.mark.parametrize(("step", "searches"), [(1, 4), (2, 2), (None, 2)])
def test_a_fork_goes_on_from_before_or_after_them(world, step, searches):
    agent = world.agent(team(), **DEEP)
    first = agent.run(GOAL)
    fork = agent.fork(first, step)
    assert (quotes(fork), fork.coverage) == (quotes(first), first.coverage)
    assert (
        sum("\nEvidence:" not in prompt for prompt in world.model.prompts if question_of(prompt)) == searches
    )


def test_the_graph_streams_their_progress_when_it_is_called_directly(world):
    async def texts():
        stream = world.agent(team(), **DEEP).graph.astream({"goal": GOAL}, on("mine"), stream_mode="custom")
        return [event["text"] async for event in stream]

    assert any(text.startswith("[T1] T1 search(") for text in asyncio.run(texts()))


def test_after_a_kill_only_the_call_in_flight_is_repeated(world):
    held, killed = threading.Event(), threading.Event()

    def member(prompt):
        if question_of(prompt) == MARATHON and "Kirui" in prompt and not killed.is_set():
            held.set()
            killed.wait(60)
        return researcher(prompt)

    world.script(team(member=member))
    process = world.start("run", GOAL, "--deep", "--words", 8, "--id", "mine")
    assert next(line for line in process.stderr if line.startswith("research T1")) and held.wait(60)
    process.kill()
    process.communicate()
    killed.set()
    run = world.agent().resume("mine")
    assert set(quotes(run)) == {"Spain", "Kirui"}
    assert (run.usage["model_calls"], len(world.model.requests), len(world.web.asked("searxng"))) == (7, 8, 2)


def test_a_file_that_changes_while_they_are_stopped_is_read_again(world):
    Path("docs").mkdir()
    Path("docs/cup.txt").write_text("Italy won the 2010 final.")
    Path("docs/run.txt").write_text("Kirui won the Boston Marathon in 2017.")
    stopped = threading.Event()

    def member(prompt):
        if question_of(prompt) == MARATHON:
            stopped.wait(60)
            return researcher(prompt)
        winner = re.search(r"(\w+) won the 2010 final\.", prompt)[1]
        return says(f"{winner} won the 2010 final.", winner)(prompt)

    agent = world.agent(team(member=member), docs="docs", web=False, **DEEP)
    with closing(agent.stream(GOAL, id="mine")) as events:
        next(event for event in events if event.text.startswith("T2 research("))
    stopped.set()
    Path("docs/cup.txt").write_text("Spain won the 2010 final.\n")
    run = agent.resume("mine")
    assert ("Spain won" in run.answer, "Italy" in run.answer) == (True, False)


def test_a_batch_gives_each_row_its_sub_researchers(world):
    batch = world.agent(team(), **DEEP).batch([GOAL, f"{GOAL} Be brief."], csv="out.csv")
    rows = list(csv.DictReader(batch.path.read_text(encoding="utf-8-sig").splitlines()))
    assert ["Kirui" in row["answer"] and "Spain" in row["answer"] for row in rows] == [True, True]
    assert len(world.model.requests) == 14
