"""One worker, as its clients see it."""

import asyncio
import signal

import pytest

from headway import Agent, UsageError
from tests.deadlines import until
from tests.e2e.jobs import file_named, rows_of
from tests.graph import script
from tests.server.cluster import TOKEN
from tests.standins.model import bad_key
from tests.standins.script import answer, cite, search, table_with, tasks

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def worker(team):
    return team.worker("--max-calls", 10, "--max-cost", 0.5, "--max-seconds", 200, "--no-knowledge")


@pytest.fixture
def agent(worker):
    return Agent(server=worker.url, token=TOKEN)


def test_a_run_shows_progress_and_gives_the_same_json_as_a_local_one(team, worker, cli, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "answer.md").write_text("mine")
    remote = cli("run", "Who won?", "--server", worker.url, "--out", "out", "--json").end()
    local = Agent(**team.web.settings("searxng"), **team.model.settings()).run("Who won?").to_json()
    assert (remote.code, remote.json["status"]) == (0, "complete")
    assert (remote.json.keys(), remote.json["answer"]) == (local.keys(), local["answer"])
    assert remote.json["usage"]["model_calls"] == 3
    assert all(word in remote.err for word in ("plan ", "search(", "reflect ", "verify ", "finish "))

    again = cli("resume", "last", "--server", worker.url, "--json").end()
    assert again.json == remote.json
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"answer.md", "answer-2.md", "report.html"}
    assert (tmp_path / "out" / "answer.md").read_text() == "mine"


def test_sub_researchers_report_their_progress_and_steps(team, agent):
    team.scripts["deep"] = [script.team(script.CUP)] * 4
    events = list(agent.stream("Who won? case-deep", deep=True, words=4))
    run = events[-1].run
    assert (run.status, len(run.sources)) == ("complete", 1)
    assert [len(step["steps"]) for step in run.steps if step["node"] == "research"] == [3]
    assert any(event.text.startswith("[T1] T1 search(") for event in events)


def test_tables_steps_and_files_in_any_script_come_back(team, agent):
    def copy(prompt):
        sql = f'SELECT Year, "Final Winner" FROM {table_with(prompt, "Spain")} WHERE Year = 2010'
        return answer(
            f"The winner is below. {cite(prompt, 'Spain')}", tables=[{"sql": sql, "file": "결승 #1.csv"}]
        )

    team.scripts["table"] = [tasks(search("World Cup finals")), copy]
    run = agent.run("Tabulate the winner. case-table", id="결승.1")
    assert rows_of(file_named(run, "결승 #1.csv"))[1][:2] == run.tables[0].rows[0][:2] == ["2010", "Spain"]
    assert [step["node"] for step in run.steps] == ["plan", "act", "reflect", "verify", "finish"]
    assert "Spain" in run._repr_html_()
    assert agent.show("결승.1").files == run.files


def test_a_waiting_run_is_answered_with_the_command_that_it_prints(team, worker, cli):
    team.scripts["ask"] = [{"assessment": "Unclear.", "question": "Which year?"}]
    waiting = cli("run", "Who won? case-ask", "--ask", "--id", "ask", "--server", worker.url).end()
    assert waiting.code == 5
    assert f'headway resume ask --server {worker.url} --answer "..."' in waiting.err
    assert cli("resume", "ask", "--server", worker.url, "--answer", "0").end().code == 0
    assert '"Which year?" and said: 0' in team.prompts("ask")[-1]


def test_a_finished_run_takes_no_answer_and_its_name_is_taken(agent):
    run = agent.run("Who won?", id="done")
    with pytest.raises(UsageError, match="not waiting"):
        agent.resume(run, "yes")
    with pytest.raises(UsageError, match="already has a run"):
        agent.run("Who lost?", id="done")
    with pytest.raises(UsageError, match="no run 'other'"):
        agent.resume("other")


def test_a_lowered_budget_is_kept_and_can_be_raised_up_to_the_cap(team, agent):
    team.scripts["budget"] = [tasks(search("World Cup finals"))]
    run = agent.run("Who won? case-budget", max_calls=3)
    assert (run.status, run.exit_code) == ("partial", 3)
    assert agent.resume(run).usage == run.usage
    with pytest.raises(UsageError, match="10 or less"):
        agent.resume(run, max_calls=11)
    done = agent.resume(run, max_calls=10)
    assert (done.status, done.usage["model_calls"], done.files) == ("complete", 4, run.files)
    assert file_named(done, "answer.md").read_text().strip() == done.answer.strip()


def test_a_run_that_failed_in_an_outage_is_resumed(team, agent):
    team.scripts["outage"] = [bad_key()]
    run = agent.run("Who won? case-outage")
    assert (run.status, run.exit_code) == ("failed", 1)
    assert "sk-stand-in" not in run.reason
    assert agent.resume(run).status == "complete"


def test_ctrl_c_stops_the_run_on_the_server(team, worker, cli, agent):
    answering = team.hold("stop")
    command = cli("run", "Who won? case-stop", "--id", "stop", "--server", worker.url, "--json")
    until(lambda: len(team.prompts("stop")) == 2)
    command.process.send_signal(signal.SIGINT)
    assert (command.end().code, command.json["status"]) == (130, "interrupted")
    answering.set()
    assert worker.record("stop")["status"] == "interrupted"
    assert agent.resume("stop").status == "complete"
    assert len(team.prompts("stop")) == 3


def test_cancelling_arun_or_leaving_a_stream_stops_the_run(team, worker, agent):
    team.hold("leave")

    async def cancelled():
        running = asyncio.ensure_future(agent.arun("Who won? case-leave", id="cancelled"))
        await asyncio.to_thread(until, lambda: len(team.prompts("leave")) == 2)
        running.cancel()
        await asyncio.wait([running])

    asyncio.run(cancelled())
    for event in agent.stream("Who won? case-leave", id="left"):
        if event.step:
            break
    for name in ("cancelled", "left"):
        until(lambda name=name: worker.record(name)["status"] == "interrupted", 20)


def test_a_killed_batch_goes_on_there_and_is_not_paid_for_twice(team, worker, cli, tmp_path):
    answering = team.hold("batch")
    (tmp_path / "goals.txt").write_text("".join(f"Who won final {n}? case-batch\n" for n in range(12)))
    arguments = ("batch", "goals.txt", "--server", worker.url, "--json")
    first = cli(*arguments)
    until(lambda: len(team.prompts("batch")) == 16)
    first.process.kill()
    second = cli(*arguments)
    answering.set()
    assert (second.end().code, second.json["statuses"]) == (0, {"complete": 12})
    assert cli(*arguments).end().json == second.json
    assert len(team.prompts("batch")) == 24


@pytest.mark.parametrize("token", [None, "wrong", TOKEN[:-1], TOKEN + "0"])
def test_without_the_token_every_route_but_health_is_refused(worker, token):
    routes = ["POST /runs/x/start", "POST /runs/x/resume", "POST /runs/x/stop", "POST /terms", "GET /runs/x"]
    routes += [
        "GET /runs/x/events",
        "GET /runs/x/result",
        "GET /runs/x/files/answer.md",
        "GET /",
        "GET /docs",
    ]
    assert {worker.ask(route, {"goal": "Who won?"}, token).status_code for route in routes} == {401}
    assert worker.ask("GET /health", token=token).json() == {"status": "healthy"}
    assert worker.ask("GET /runs/x").status_code == 404


def test_the_command_names_a_wrong_token(worker, cli, monkeypatch):
    monkeypatch.setenv("HEADWAY_TOKEN", "wrong")
    refused = cli("run", "Who won?", "--server", worker.url, "--json").end()
    assert (refused.code, refused.json["status"]) == (2, "failed")
    assert "HEADWAY_TOKEN" in refused.err


def test_a_forbidden_setting_is_refused_by_the_server_itself(team, worker, tmp_path):
    forbidden = {
        "docs": [str(tmp_path)],
        "out": str(tmp_path),
        "tool": ["json:dumps"],
        "python": True,
        "model": "none",
        "memory": "team",
        "openai_base_url": team.web.url,
        "OPENAI_BASE_URL": team.web.url,
        "searxng_url": team.web.url,
        "allow_hosts": ["127.0.0.1"],
        "_env_file": str(tmp_path / ".env"),
        "max_calls": 11,
        "max_cost": "nan",
        "max_seconds": 201,
        "knowledge": True,
        "sources": ["wikipedia"],
    }
    for name, value in forbidden.items():
        reply = worker.ask("POST /runs/no/start", {"goal": "Who won? case-no", "settings": {name: value}})
        assert reply.status_code == 400
        assert name.replace("_", "-") in reply.json()["error"]
    assert worker.ask("GET /runs/no").status_code == 404
    assert not team.prompts("no")


def test_there_is_no_side_door_to_the_state_the_store_or_the_config(worker, agent):
    run = agent.run("Who won?", id="door")
    thread = worker.record("door")["id"]
    routes = ["PUT /store/items", "POST /assistants", "POST /runs/crons", "POST /runs/wait", "POST /threads"]
    routes += [f"POST /threads/{thread}/{rest}" for rest in ("state", "runs", "runs/crons", "commands")]
    assert {worker.ask(route, {}).status_code for route in routes} <= {404, 405}
    for field in ("config", "context", "command", "input", "checkpoint", "assistant_id"):
        assert worker.ask("POST /runs/door/resume", {field: {}}).status_code == 400
    assert worker.ask("POST /runs/door/resume", {"answer": {"usage": {}}}).status_code == 400
    assert agent.show("door").usage == run.usage


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"goal": " "}, 400),
        ({"goal": "x" * 20_001}, 400),
        ({"goal": "x" * 2**20}, 413),
        ([], 400),
        (None, 400),
    ],
    ids=["empty", "long", "huge", "list", "none"],
)
def test_a_bad_request_is_refused_in_words(worker, body, status):
    reply = worker.ask("POST /runs/bad/start", body)
    assert (reply.status_code, list(reply.json())) == (status, ["error"])
