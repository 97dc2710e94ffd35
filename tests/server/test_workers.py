"""Several workers on one Postgres and Redis, some of which die."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from headway import Agent
from tests.deadlines import until
from tests.e2e.jobs import rows_of
from tests.server.cluster import TOKEN
from tests.server.conftest import Team

pytestmark = [pytest.mark.server, pytest.mark.timeout(240)]


@pytest.fixture
def team(tmp_path, new_database):
    with ExitStack() as stack:
        yield Team(stack, tmp_path, new_database())


def test_with_one_of_two_workers_killed_every_run_finishes_with_its_files(team, cli, tmp_path):
    doomed, survivor = team.worker("--jobs", 3), team.worker("--jobs", 3)
    assert doomed.url != survivor.url
    answering = team.hold("kill")
    (tmp_path / "goals.txt").write_text("".join(f"Who won final {n}? case-kill\n" for n in range(5)))
    batch = cli("batch", "goals.txt", "--server", survivor.url, "--out", "out")
    single = cli("run", "Who won? case-kill", "--server", doomed.url, "--id", "one", "--out", "one", "--json")
    until(lambda: len(team.prompts("kill")) == 12)  # each worker has three runs, all in their second call
    doomed.process.kill()
    answering.set()

    assert batch.end().code == 0, batch.err
    header, *rows = rows_of(tmp_path / "out" / "goals-answers.csv")
    assert [row[header.index("status")] for row in rows] == ["complete"] * 5
    for row in rows:
        folder = tmp_path / "out" / row[header.index("run")]
        assert "Spain won in 2010" in (folder / "answer.md").read_text()
        assert "Spain" in (folder / "report.html").read_text()

    assert (single.end().code, single.json["status"]) == (130, "interrupted")
    assert f"headway resume one --server {doomed.url}" in single.err
    resumed = cli("resume", "one", "--server", survivor.url, "--json").end()
    assert (resumed.code, resumed.json["status"]) == (0, "complete")
    assert "Spain won in 2010" in (tmp_path / "one" / "answer.md").read_text()

    assert len(team.prompts("kill")) == 12 + 3, "only the three calls in flight are made again"
    assert list(tmp_path.glob("server-home/files/*")) == []


def test_a_stalled_worker_is_taken_over_and_an_answer_meets_only_its_own_question(team):
    stalled = team.worker("--ask")
    agent = Agent(server=stalled.url, token=TOKEN)
    team.scripts["stall"] = [{"assessment": "Unclear.", "question": "Which year?"}]
    assert agent.run("Who won? case-stall", id="stall").status == "waiting"
    answering = team.hold("stall")
    stalled.ask("POST /runs/stall/resume", {"answer": "2010"})
    until(lambda: len(team.prompts("stall")) == 3)
    stalled.process.send_signal(signal.SIGSTOP)  # it keeps whatever locks it has
    team.scripts["stall"] = [{"assessment": "Unclear.", "question": "Which sport?"}]
    answering.set()

    other = team.worker("--ask")
    agent = Agent(server=other.url, token=TOKEN)
    assert agent.resume("stall").question["text"] == "Which sport?"
    stalled.process.kill()
    assert agent.resume("stall", "football").status == "complete"


def test_one_run_asked_for_at_once_on_two_workers_is_done_once(team):
    workers = [team.worker(), team.worker()] * 4
    until(lambda: all(worker.url for worker in workers))
    answering = team.hold("once")
    with ThreadPoolExecutor(len(workers)) as pool:

        def everywhere(route, body):
            return list(pool.map(lambda worker: worker.ask(route, body), workers))

        starts = everywhere("POST /runs/once/start", {"goal": "Who won? case-once"})
        assert sorted(reply.status_code for reply in starts) == [200] + [400] * 7
        until(lambda: len(team.prompts("once")) == 2)
        workers[0].ask("POST /runs/once/stop")
        assert workers[1].record("once")["status"] == "interrupted"
        assert all(reply.json()["running"] for reply in everywhere("POST /runs/once/resume", {}))
    answering.set()
    assert Agent(server=workers[1].url, token=TOKEN).resume("once").status == "complete"
    assert len(team.prompts("once")) == 3
