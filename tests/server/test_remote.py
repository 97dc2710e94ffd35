"""The client by itself, against a stand-in. It needs no extra."""

import pytest

from headway import Agent, HeadwayError, UsageError
from headway.answers.answer import Answer
from headway.checkpoints.run_records import new_record
from tests.server.cluster import TOKEN, free_port
from tests.standins.server import Reply, Server


def finished(*files):
    record = new_record("1", "Who won?", name="run") | {"status": "complete"}
    result = {"answer": Answer("Spain.", "complete", "").to_json(), "files": files}
    reply = {"record": record, "running": False, "events": [], "journal": [], "result": result}
    return Server(lambda request: Reply("content" if "/files/" in request.path else reply))


def test_file_names_from_a_server_cannot_leave_the_folder(tmp_path):
    with finished("../up.txt", str(tmp_path / "absolute.txt"), "a\\b.txt", ".hidden") as server:
        run = Agent(server=server.url, token=TOKEN, out=tmp_path / "out").run("Who won?")
    assert sorted(run.files) == sorted((tmp_path / "out").iterdir())
    assert [path.name for path in run.files] == ["up.txt", "absolute.txt", "b.txt", "hidden"]


def test_files_are_fetched_again_only_when_one_has_gone():
    with finished("answer.md") as server:
        agent = Agent(server=server.url, token=TOKEN)
        (path,) = agent.run("Who won?").files
        path.write_text("edited")
        assert (agent.resume().files, path.read_text()) == ([path], "edited")
        path.unlink()
        assert (agent.resume().files, path.read_text()) == ([path], "content")


def test_this_machines_keys_models_and_addresses_are_not_sent(monkeypatch):
    with finished() as server:
        variables = {
            "SERVER": server.url,
            "TOKEN": TOKEN,
            "MODEL": "openai:x",
            "OPENAI_API_KEY": "sk-12345678",
        }
        for name, value in (variables | {"LANGUAGE": "ko"}).items():
            monkeypatch.setenv(f"HEADWAY_{name}", value)
        Agent().run("Who won?", max_calls=3)
    assert server.requests[0].json == {"goal": "Who won?", "settings": {"language": "ko", "max_calls": 3}}
    assert server.requests[0].headers["authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize("local", [{"docs": ["."]}, {"model": "none"}, {"tools": [len]}, {"memory": "mine"}])
def test_a_setting_of_this_machine_is_refused_before_anything_is_sent(local):
    with finished() as server, pytest.raises(UsageError, match="cannot be used with --server"):
        Agent(server=server.url, token=TOKEN, **local).run("Who won?")
    assert not server.requests


def test_documents_named_in_the_environment_are_not_silently_left_out(monkeypatch):
    monkeypatch.setenv("HEADWAY_DOCS", ".")
    with finished() as server, pytest.raises(UsageError, match="--docs cannot be used"):
        Agent(server=server.url, token=TOKEN).run("Who won?")


def test_what_only_works_here_is_not_done_here_unasked():
    with finished() as server, pytest.raises(UsageError, match="Leave out --server"):
        Agent(server=server.url, token=TOKEN).follow_up("last", "And then?")


def test_a_missing_token_a_bad_address_and_another_service_are_each_named():
    with Server(lambda request: Reply("<h1>Hello</h1>")) as other:
        for settings, words in [
            ({"server": other.url}, "HEADWAY_TOKEN is not set"),
            ({"server": other.url, "token": "two\nlines"}, "only ASCII"),
            ({"server": other.url.removeprefix("http://"), "token": TOKEN}, "a plain address"),
            ({"server": other.url, "token": TOKEN}, "not answer as a Headway server"),
            ({"server": f"http://127.0.0.1:{free_port()}", "token": TOKEN}, "`headway serve` runs there"),
        ]:
            with pytest.raises(HeadwayError, match=words):
                Agent(**settings).run("Who won?")


def test_a_start_whose_reply_is_lost_can_be_resumed_and_is_not_sent_twice():
    with Server(lambda request: Reply("Gateway timeout", 504)) as proxy:
        run = Agent(server=proxy.url, token=TOKEN).run("Who won?", id="lost")
    assert (run.status, run.resume_command) == ("interrupted", f"headway resume lost --server {proxy.url}")
    assert len(proxy.requests) == 1
