"""The examples in the README and docs of release 7e68ab9 run unchanged. make_fixtures.py copied them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel

from headway import Agent
from tests.e2e.jobs import pdf, rows_of
from tests.e2e.pages import LIBRARY
from tests.release.make_fixtures import HERE
from tests.standins import verifier
from tests.standins.model import prompt_of, tokens
from tests.standins.providers import ollama
from tests.standins.script import answer, cite, passages, says, search, table_with, task, tasks
from tests.standins.server import Server

EXAMPLES = {
    name: "\n".join(lines) for name, lines in json.loads((HERE / "examples.json").read_text()).items()
}
NOT_RUN = {
    "README-0.sh": "It is `make demo` and `make test`, which .ci/run runs.",
    "notebooks-and-studio-1.python": "It needs Studio's server. tests/e2e/test_studio.py makes these calls.",
    "sources-2.sh": "It installs an extra.",
    "sources-3.python": "It is part of a file to add to Headway's own source.",
    **{f"server-{n}.sh": "It needs Postgres and Redis. tests/server does the same." for n in range(5)},
}


def model(prompt):
    if "Goal: How many A-1" in prompt:
        return says("42 are left.", "42")(prompt) if passages(prompt) else tasks(task("stock", sku="A-1"))
    if "Goal: Which month" in prompt:
        if "March" not in str(passages(prompt)):
            return tasks(task("sql", query="SELECT month, sold FROM sales"))
        return says("March sold 9.", "March", charts=[{"sql": "SELECT month, sold FROM sales"}])(prompt)
    if not passages(prompt):
        return tasks(search("World Cup finals"))
    if "as a CSV" in prompt:
        sql = f"SELECT * FROM {table_with(prompt, 'Spain')} WHERE Year >= 1994"
        return says("Spain won in 2010.", "Spain", tables=[{"sql": sql, "file": "finals.csv"}])(prompt)
    winner, year = ("Germany", 2014) if "Goal: Who won the 2014" in prompt else ("Spain", 2010)
    mark = cite(prompt, winner)
    return answer(f"{winner} won in {year} {mark}.\n\n| Winner |\n|---|\n| {winner} {mark} |")


def as_ollama(request):
    prompt = prompt_of(request)
    reply = verifier.by_words(prompt) if verifier.is_request(prompt) else model(prompt)
    return ollama(json.dumps(reply), read=tokens(prompt))


@pytest.fixture(autouse=True)
def user(world, monkeypatch):
    """The variables that point every service at a stand-in, and the files that the examples name."""
    world.script(model)
    local_model = world.stack.enter_context(Server(as_ollama))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name, value in (world.env() | {"OLLAMA_HOST": local_model.url, "PATH": path}).items():
        monkeypatch.setenv(name, value)
    shutil.copy(LIBRARY / "world-cup-finals.html", "page.html")
    Path("data").mkdir()
    Path("data/sales.csv").write_text("month,sold\nJanuary,4\nFebruary,7\nMarch,9\n")


def named(language):
    return [name for name in EXAMPLES if name.endswith(language) and name not in NOT_RUN]


@pytest.mark.parametrize("name", named("python"))
def test_a_python_example_runs_and_its_runs_are_complete(name):
    exec(EXAMPLES[name], {"model": FakeListChatModel(responses=["Done."]), "tools": []})
    assert {record["status"] for record in Agent().runs()} <= {"complete"}


@pytest.mark.timeout(600)  # An example starts up to six processes.
@pytest.mark.parametrize("name", named("sh"))
def test_every_command_of_a_shell_example_succeeds(world, name):
    # This address stands for the user's own server, which here is the stand-in.
    code = EXAMPLES[name].replace("http://localhost:8080", world.model.url)
    if "ollama:" in code:
        pytest.importorskip("langchain_ollama")
    if "report.pdf" in code:
        pdf("report.pdf", "The forecast for March is 4,200 units.")
    if not re.search(
        r"\bheadway ", code
    ):  # It only sets variables, which this command reads and does not use.
        code += "\nheadway run 'Who won in 2010?' --docs page.html --model none"
    done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    if name == "batch-0.sh":
        assert [row[1] for row in rows_of(Path("finals-answers.csv"))] == ["winner", "Spain", "Germany"]
