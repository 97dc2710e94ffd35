"""A server with documents of its own, and room for one run at a time."""

import shutil
import signal
import zipfile
from contextlib import ExitStack

import pytest

from headway import Agent, UsageError
from tests.deadlines import until
from tests.e2e.jobs import file_named
from tests.e2e.pages import LIBRARY
from tests.server.cluster import TOKEN
from tests.server.conftest import Team
from tests.standins.langsmith import LangSmith
from tests.standins.script import passages

pytestmark = pytest.mark.server


@pytest.fixture(scope="module")
def worker(team):
    return team.worker("--jobs", 1, "--docs", shutil.copytree(LIBRARY, team.folder / "private é" / "papers"))


def test_the_servers_folders_are_in_nothing_that_a_client_gets(team, worker):
    *events, ended = Agent(server=worker.url, token=TOKEN).stream("Who won?", id="docs", docx=True)
    run = ended.run
    assert (run.status, run.sources[0]["url"]) == ("complete", "file:///papers/world-cup-finals.html")
    with zipfile.ZipFile(file_named(run, "answer.docx")) as document:
        parts = [document.read(name) for name in document.namelist()]
    got = [
        events,
        parts,
        worker.ask("GET /runs/docs/result").text,
        *(path.read_bytes() for path in run.files),
    ]
    assert str(team.folder) not in repr(got)


def test_a_client_chooses_the_citation_style_and_gets_the_bibtex_file(worker):
    run = Agent(server=worker.url, token=TOKEN).run("Who won?", cite_style="apa")
    assert run.status == "complete" and ", n.d.]" in run.answer
    assert file_named(run, "refs.bib").read_text().startswith("@misc{")


@pytest.mark.parametrize("flags", [[], ["--trace"]])
def test_the_documents_are_traced_only_if_the_server_is_told_to(tmp_path, new_database, flags):
    with LangSmith() as langsmith, ExitStack() as stack:
        team = Team(stack, tmp_path, new_database())
        team.env |= langsmith.env()
        worker = team.worker("--docs", LIBRARY, *flags)
        assert Agent(server=worker.url, token=TOKEN).run("Who won?").status == "complete"
        worker.process.send_signal(signal.SIGINT)  # It sends its last traces as it exits.
        worker.process.wait()
    assert ("Spain" in langsmith.received) == bool(flags)


def test_a_client_cannot_take_the_documents_to_the_web(worker):
    with pytest.raises(UsageError, match="--web asks for more"):
        Agent(server=worker.url, token=TOKEN).run("Who won?", web=True)


def test_a_batch_redoes_a_row_whose_file_has_changed_on_the_server(team, worker):
    agent, page = (
        Agent(server=worker.url, token=TOKEN),
        team.folder / "private é/papers/world-cup-finals.html",
    )
    first, again = (agent.batch(["Who won?"]).rows[0] for _ in range(2))
    page.write_bytes(page.read_bytes() + b"<p>Corrected.</p>")
    redone = agent.batch(["Who won?"]).rows[0]
    assert (again["run"], redone["run"], redone["status"]) == (first["run"], f"{first['run']}.2", "complete")


def occupy(team, worker, case):
    """Other runs stay in the queue until the returned event is set."""
    release = team.hold(case)
    worker.ask(f"POST /runs/{case}/start", {"goal": f"Who won? case-{case}"})
    until(lambda: any(map(passages, team.prompts(case))))
    return release


def test_a_run_that_breaks_on_its_worker_fails_and_can_be_resumed(team, worker):
    agent, papers = Agent(server=worker.url, token=TOKEN), team.folder / "private é" / "papers"
    release = occupy(team, worker, "first")
    worker.ask("POST /runs/broken/start", {"goal": "Who won?"})
    moved = papers.rename(papers.with_name("moved"))
    release.set()
    until(lambda: worker.record("broken")["status"] == "failed")
    with pytest.raises(UsageError, match="no file or folder /papers"):
        agent.resume("broken")
    moved.rename(papers)
    assert agent.resume("broken").status == "complete"


def test_a_question_still_stands_if_its_answer_is_stopped_in_the_queue(team, worker):
    agent = Agent(server=worker.url, token=TOKEN)
    team.scripts["queued"] = [{"assessment": "Unclear.", "question": "Which year?"}]
    agent.run("Who won? case-queued", id="queued", ask=True)
    release = occupy(team, worker, "second")
    worker.ask("POST /runs/queued/resume", {"answer": "1066"})
    worker.ask("POST /runs/queued/stop")
    release.set()
    assert agent.resume("queued").question["text"] == "Which year?"
    assert agent.resume("queued", "2010").status == "complete"
    assert "said: 2010" in team.prompts("queued")[-1]
