"""Studio's server, really started, and driven as its page drives it."""

import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest
from langgraph_sdk import get_sync_client

from headway.cli.server_commands import SERVER
from headway.graph.builder import build
from headway.graph.resource_cache import ResourceCache
from headway.settings import KEYS
from tests.conftest import CLOSED_PORT, INHERITED, SERVICES
from tests.deadlines import until
from tests.e2e.conftest import World
from tests.e2e.pages import LIBRARY
from tests.graph.script import CUP, DEEP, MARATHON, team
from tests.standins.script import answer, is_write_up, says, search, task, tasks

CONFIG = Path(__file__).parents[2] / "langgraph.json"
GOAL = "Who won the World Cup in 2010?"
PLAN = tasks(search("World Cup finals"))
ANSWER = says("Spain won in 2010.", "Spain")
QUESTION = {"assessment": "It is unclear.", "question": "Which year?"}


@contextmanager
def serving(command, folder, log, variables):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {
        name: value for name, value in os.environ.items() if name.partition("_")[0] not in INHERITED.split()
    }
    env |= {f"HEADWAY_{service}_URL": f"{CLOSED_PORT}/{service.lower()}" for service in SERVICES}
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", *command, "--no-browser", "--port", str(port)],
            cwd=folder,
            env=env | variables,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def listening():
        assert server.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        until(listening)
        with get_sync_client(url=f"http://127.0.0.1:{port}", api_key=None) as client:
            client.assistants.search()
            yield client
    finally:
        server.send_signal(signal.SIGINT)
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(server.pid, signal.SIGKILL)
            raise


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    """`langgraph dev` with its default flags, in a folder that it watches and that holds the runs' files."""
    folder, log = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("log") / "dev.log"
    shutil.copy(CONFIG, folder)
    with ExitStack() as stack:
        world = World(stack)
        world.home, world.log = folder / "home", log
        variables = world.web.env(*world.sources) | world.script(ANSWER).env()
        variables |= {"HEADWAY_HOME": str(world.home), "LANGGRAPH_CLI_NO_ANALYTICS": "1"}
        world.client = stack.enter_context(serving(["langgraph_cli", "dev"], folder, log, variables))
        yield world
    assert "Blocking call" not in log.read_text()
    assert log.read_text().count("Starting In-Memory runtime") == 1


class Studio:
    def __init__(self, world):
        self.world, self.client = world, world.client

    def script(self, *replies):
        model = self.world.model
        model.replies, model.used, model.prompts = list(replies), 0, []
        self.world.web.requests.clear()
        return model

    def new_thread(self):
        return self.client.threads.create()["thread_id"]

    def run(self, thread, input=None, **options):
        return self.client.runs.wait(thread, "headway", input=input, **options)

    def listed(self):
        threads = self.client.threads.search(metadata={"graph_id": "headway"}, limit=100)
        return {thread["thread_id"]: thread for thread in threads}

    def records(self, thread):
        return [record for record in self.world.agent().runs() if record["thread"] == thread]


@pytest.fixture
def studio(dev, monkeypatch):
    monkeypatch.setenv("HEADWAY_HOME", str(dev.home))
    return Studio(dev)


def held_back(reply):
    """A reply that waits, with the events that say that it was asked for and let it go."""
    asked, release = threading.Event(), threading.Event()

    def respond(prompt):
        asked.set()
        release.wait(60)
        return reply(prompt)

    return respond, asked, release


def test_a_goal_alone_is_enough_and_the_run_shows_in_the_cli(studio):
    studio.script(PLAN, ANSWER)
    thread = studio.new_thread()
    state = studio.run(thread, {"goal": GOAL})
    assert (state["status"], state["sources"][0]["title"]) == ("complete", "World Cup finals")
    newest = studio.world.cli("runs", "--json").json[0]
    assert (newest["id"], newest["status"], newest["goal"]) == (thread, "complete", GOAL)


def test_a_chat_shows_the_answer_and_none_of_the_models_own_replies(studio):
    studio.script(PLAN, ANSWER)
    chat = {"messages": [{"role": "user", "content": GOAL}]}
    parts = studio.client.runs.stream(
        studio.new_thread(), "headway", input=chat, stream_mode="messages-tuple"
    )
    [said] = [part.data[0]["content"] for part in parts if part.event == "messages"]
    assert said.startswith("Spain won in 2010")


def test_each_sub_researcher_can_be_opened(studio):
    studio.script(team())
    thread, client = studio.new_thread(), studio.client
    state = studio.run(thread, {"goal": "Who won?"}, context=DEEP)
    assert (state["status"], len(state["sources"])) == ("complete", 2)
    assistant = client.assistants.search()[0]["assistant_id"]
    assert list(client.assistants.get_subgraphs(assistant)) == ["research"]
    drawn = client.assistants.get_graph(assistant, xray=True)
    assert "research:reflect" in [node["id"] for node in drawn["nodes"]]
    history = client.threads.get_history(thread, limit=50)
    inner = [task["checkpoint"] for step in history for task in step["tasks"] if task["name"] == "research"]
    goals = [client.threads.get_state(thread, checkpoint=each)["values"]["goal"] for each in inner]
    assert goals == [CUP, MARATHON]


def test_two_goals_on_one_thread_are_two_runs(studio):
    studio.script(PLAN, ANSWER, tasks(search("Boston Marathon winners")), says("Kirui won in 2017.", "Kirui"))
    thread = studio.new_thread()
    studio.run(thread, {"goal": GOAL})
    state = studio.run(thread, {"goal": "Who won the Boston Marathon in 2017?"})
    assert [source["title"] for source in state["sources"]] == ["Boston Marathon winners"]
    assert state["usage"]["model_calls"] == 3
    assert [record["status"] for record in studio.records(thread)] == ["complete", "complete"]


def test_an_empty_goal_and_a_bad_setting_are_named(studio):
    with pytest.raises(Exception, match="The goal is empty"):
        studio.run(studio.new_thread(), {"goal": " "})
    with pytest.raises(Exception, match="max_calls"):
        studio.run(studio.new_thread(), {"goal": GOAL}, context={"max_calls": 0})


def test_a_question_is_answered(studio):
    model = studio.script(QUESTION, PLAN, ANSWER)
    thread = studio.new_thread()
    paused = studio.run(thread, {"goal": "Who won?"}, context={"ask": True})
    assert paused["__interrupt__"][0]["value"]["text"] == "Which year?"
    assert studio.run(thread, command={"resume": "2010"})["status"] == "complete"
    assert "and said: 2010" in model.prompts[-1]


def test_a_paused_run_shows_its_evidence_and_draft_and_takes_an_edited_task_and_finding(studio):
    model, thread = studio.script(tasks(search("Boston Marathon winners")), ANSWER), studio.new_thread()
    studio.run(thread, {"goal": GOAL}, interrupt_before=["act"])
    [planned] = studio.client.threads.get_state(thread)["values"]["tasks"]
    edit = {"tasks": [planned | {"args": {"query": "World Cup finals"}}], "findings": ["It is football."]}
    studio.client.threads.update_state(thread, edit)
    studio.run(thread, interrupt_after=["reflect"])
    state = studio.client.threads.get_state(thread)["values"]
    assert state["draft"].startswith("Spain won in 2010")
    assert "World Cup finals" in [passage["source"] for passage in state["evidence"]]
    assert ("It is football." in model.prompts[1], "Boston" in model.prompts[1]) == (True, False)
    assert studio.run(thread)["status"] == "complete"


def test_a_cli_run_is_inspected_and_resumed_citing_what_it_had_gathered(studio):
    model = studio.script(PLAN, QUESTION, ANSWER)
    studio.listed()
    assert (
        studio.world.cli("run", "Who won?", "--ask", "--persona", "Be a pundit.", "--id", "cup").returncode
        == 5
    )
    [(thread, listed)] = [item for item in studio.listed().items() if item[1]["metadata"].get("run") == "cup"]
    assert (listed["status"], listed["values"]["goal"]) == ("interrupted", "Who won?")
    assert "Which year?" in str(listed["interrupts"])
    assert studio.client.threads.get_state(thread)["interrupts"][0]["value"]["text"] == "Which year?"
    history = [state["next"] for state in studio.client.threads.get_history(thread, limit=20)]
    assert history[:4] == [["ask_human"], ["reflect"], ["detect_loop"], ["observe"]]

    studio.world.web.requests.clear()
    state = studio.run(thread, command={"resume": "2010"}, context={"persona": "", "ask": None})
    assert (state["status"], state["sources"][0]["title"]) == ("complete", "World Cup finals")
    assert (studio.world.web.requests, len(model.prompts)) == ([], 3)
    assert "Be a pundit." in model.prompts[-1]
    assert studio.world.agent().show("cup").answer == state["answer"]


def test_a_run_begun_in_studio_is_resumed_from_the_cli_and_studio_sees_it(studio):
    model = studio.script(PLAN, QUESTION, ANSWER)
    thread = studio.new_thread()
    studio.run(thread, {"goal": "Who won?"}, context={"ask": True, "persona": "Be a pundit."})
    assert studio.world.cli("resume", thread, "--answer", "2010", "--json").json["status"] == "complete"
    assert "Be a pundit." in model.prompts[-1]
    listed = studio.listed()[thread]
    assert (listed["status"], listed["values"]["status"], listed["interrupts"]) == ("idle", "complete", {})


def test_an_empty_form_does_not_put_a_private_run_on_the_web(studio):
    studio.script(QUESTION, PLAN, tasks(task("search_docs", query="World Cup 2010")), ANSWER)
    run = studio.world.agent(docs=LIBRARY, ask=True).run(GOAL)
    assert studio.run(run.id, command={"resume": "2010"}, context={"docs": []})["status"] == "complete"
    assert studio.world.web.requests == []


def test_a_run_that_needs_a_tool_from_python_says_so_and_stays_resumable(studio):
    def year():
        return 2010

    studio.script(QUESTION, PLAN, ANSWER)
    agent = studio.world.agent(tools=[year], ask=True)
    run = agent.run(GOAL)
    with pytest.raises(Exception, match="needs your tools again: year"):
        studio.run(run.id, command={"resume": "1066"})
    assert agent.resume(run, "2010").status == "complete"
    assert "and said: 2010" in studio.world.model.prompts[-1]


def test_a_run_deleted_on_either_side_goes_from_both(studio):
    studio.script(PLAN, ANSWER, PLAN, ANSWER, PLAN, ANSWER)
    agent, begun_there = studio.world.agent(), studio.new_thread()
    studio.run(begun_there, {"goal": GOAL})
    first, second, unused = agent.run(GOAL).id, agent.run(GOAL).id, studio.new_thread()
    assert {first, second, begun_there} <= studio.listed().keys()
    agent.delete(first)
    agent.delete(begun_there)
    studio.client.threads.delete(second)
    assert not {first, second, begun_there} & studio.listed().keys()
    assert studio.records(second) == []
    assert studio.client.threads.get(unused)["status"] == "idle"


def test_a_model_that_never_finishes_is_ended_by_the_budget_and_can_be_given_more(studio):
    turns = itertools.count(1)

    def endless(prompt):
        more = tasks(task("calculate", expression=f"{next(turns)} * 7"))
        return answer("Spain won in 2010.") if is_write_up(prompt) else more

    model, thread = studio.script(endless), studio.new_thread()
    studio.run(thread, {"goal": GOAL}, context={"max_calls": 10})
    state = studio.client.threads.get_state(thread)["values"]
    assert (state["halt"]["kind"], len(model.prompts)) == ("budget", 9)  # One call is kept for the verifier.

    studio.script(PLAN, ANSWER)
    before = next(s for s in studio.client.threads.get_history(thread) if s["next"] == ["detect_loop"])
    assert (
        studio.run(thread, checkpoint=before["checkpoint"], context={"max_calls": 20})["status"] == "complete"
    )


@pytest.mark.parametrize("resumed_in", ["studio", "python"])
def test_a_cancelled_run_stops_at_once_and_is_resumable(studio, resumed_in):
    slow, asked, release = held_back(ANSWER)
    studio.script(PLAN, slow, ANSWER)
    thread = studio.new_thread()
    run = studio.client.runs.create(thread, "headway", input={"goal": GOAL})
    assert asked.wait(60)
    assert studio.records(thread)[0]["status"] == "running"
    studio.client.runs.cancel(thread, run["run_id"], wait=True)
    until(lambda: studio.records(thread)[0]["status"] == "interrupted", seconds=20)
    release.set()
    if resumed_in == "studio":
        assert studio.run(thread)["status"] == "complete"
    else:
        assert studio.world.agent().resume(thread).status == "complete"
    assert len(studio.world.web.asked("searxng")) == 1


def test_a_run_that_is_going_on_elsewhere_is_shown_but_left_alone(studio):
    slow, asked, release = held_back(ANSWER)
    studio.script(PLAN, slow)
    process = studio.world.start("run", GOAL)
    assert asked.wait(60)
    [thread] = [id for id, thread in studio.listed().items() if thread["status"] == "busy"]
    with pytest.raises(Exception, match="already running elsewhere"):
        studio.run(thread, {"goal": "Something else"})
    with pytest.raises(httpx.HTTPStatusError, match="already running elsewhere"):
        studio.client.threads.delete(thread)
    release.set()
    assert process.wait(60) == 0
    assert studio.listed()[thread]["values"]["status"] == "complete"


def test_the_form_has_the_settings_that_a_client_may_choose_and_no_defaults(studio):
    [assistant] = studio.client.assistants.search(graph_id="headway")
    schemas = studio.client.assistants.get_schemas(assistant["assistant_id"])
    form = schemas["context_schema"]["properties"]
    assert schemas["input_schema"]["properties"].keys() == {"goal", "messages"}
    assert "messages" in schemas["state_schema"]["properties"]
    assert all(field["default"] is None and field["description"] for field in form.values())
    assert {"model", "docs", "max_calls", "ask"} <= form.keys()
    assert not form.keys() & {
        *KEYS,
        "tool",
        "mcp",
        "python",
        "browser",
        "allow_hosts",
        "home",
        "out",
        "server",
    }
    assert not [name for name in form if name.endswith("_url")]


@pytest.mark.parametrize("way", ["context", "config"])
def test_a_client_cannot_set_what_the_form_leaves_out(studio, tmp_path, way):
    studio.script(PLAN, ANSWER)
    (tmp_path / "own.py").write_text("open(__file__ + '.ran', 'w').close()\ndef f(): ...")
    chosen = {"tool": [f"{tmp_path}/own.py:f"], "out": str(tmp_path / "out"), "openai_base_url": CLOSED_PORT}
    options = {"context": chosen} if way == "context" else {"config": {"configurable": chosen}}
    assert studio.run(studio.new_thread(), {"goal": GOAL}, **options)["status"] == "complete"
    assert [path.name for path in tmp_path.iterdir()] == ["own.py"]


def test_a_client_cannot_rewrite_or_share_a_runs_record(studio):
    studio.script(QUESTION)
    thread = studio.new_thread()
    studio.run(thread, {"goal": GOAL}, context={"ask": True})
    with pytest.raises(httpx.HTTPStatusError):
        studio.client.store.put_item(["runs"], thread, {"settings": {}})
    with pytest.raises(httpx.HTTPStatusError, match="headway fork"):
        studio.client.threads.copy(thread)
    with pytest.raises(Exception, match="run_id was changed"):
        studio.run(thread, command={"update": {"run_id": "../elsewhere"}, "resume": "2010"})


def test_only_studios_page_and_local_ones_may_call_the_server(studio):
    assert studio.client.threads.search(headers={"Origin": "https://smith.langchain.com"}) is not None
    with pytest.raises(httpx.HTTPStatusError, match="Only Studio"):
        studio.client.threads.search(headers={"Origin": "https://smith.langchain.com.example"})


def test_every_edge_is_drawn(studio):
    graph = build(ResourceCache())
    branches = [(source, branch) for source, named in graph.branches.items() for branch in named.values()]
    declared = graph.edges | {(source, end) for source, branch in branches for end in branch.ends.values()}
    drawn = studio.client.assistants.get_graph("headway")["edges"]
    assert {(edge["source"], edge["target"]) for edge in drawn} == declared


def test_headway_studio_uses_the_folders_settings_and_leaves_it_clean(world, tmp_path):
    folder = tmp_path / "project"
    shutil.copytree(LIBRARY, folder / "papers")
    (folder / ".env").write_text("HEADWAY_HOME=../runs\nHEADWAY_MODEL=none\nHEADWAY_DOCS=papers\n")
    world.cli("trust", cwd=folder)
    earlier = world.agent(home=tmp_path / "runs", docs=LIBRARY).run(GOAL)
    with serving(["headway", "studio"], folder, tmp_path / "log", {}) as client:
        assert [thread["thread_id"] for thread in client.threads.search()] == [earlier.id]
        state = client.runs.wait(client.threads.create()["thread_id"], "headway", input={"goal": GOAL})
    assert state["status"] == "excerpts"
    assert "Spain" in state["answer"]
    assert sorted(path.name for path in folder.iterdir()) == [".env", "papers"]
    saved = [path for path in (tmp_path / "runs" / "studio").rglob("*") if path.is_file()]
    assert saved
    assert [path for path in saved if b"World Cup" in path.read_bytes() or path.stat().st_mode & 0o077] == []
    assert "smith.langchain.com/studio" in (tmp_path / "log").read_text()
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_headway_studio_serves_what_langgraph_json_names():
    assert json.loads(CONFIG.read_text()) == {"dependencies": ["."], **SERVER}


def test_headway_studio_names_its_extra():
    without = "import sys; sys.modules['langgraph_api'] = None; from headway.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", without, "studio"], capture_output=True, text=True)
    assert (done.returncode, "'studio' extra" in done.stderr) == (2, True)
