"""Stores runs with the code of release 7e68ab9, and copies the examples from its docs. It needs `fork`.

    git worktree add ../release 7e68ab9
    PYTHONPATH=../release python tests/release/make_fixtures.py

So the imports below are the release's. A killed run is a child process that sends itself SIGKILL.
"""

import functools
import itertools
import json
import lzma
import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
import threading
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

import headway
from headway import Agent
from headway.checkpoints.database import FORMAT
from headway.checkpoints.saver import Saver
from headway.graph import builder
from tests.e2e.pages import PAGES
from tests.standins.model import ModelServer, bad_key
from tests.standins.script import answer, cite, says, search, table_with, tasks
from tests.standins.web import Web

HERE = Path(__file__).resolve().parent
FOLDER = Path("/tmp/headway-fixture")  # Runs store the paths of their files, so this one names no user.
GOAL = "Who won the 2010 final?"
PLAN = tasks(search("World Cup finals"))
ANSWER = says("Spain won in 2010.", "Spain")
QUESTION = {"question": "Which year?"}
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
MOMENTS = ("entering", "unsaved", "saved")


def second_round(prompt):
    findings = [
        f"Note {n}: Spain won in 2010 {cite(prompt, 'Spain')}. " + "So it says. " * 20 for n in range(8)
    ]
    return tasks(search("Boston Marathon"), search("Quentin Tarantino"), findings=findings)


def with_table(prompt):
    sql = f"SELECT Year, Host FROM {table_with(prompt, 'Spain')} WHERE Year = 2010"
    return says("Spain won in 2010.", "Spain", tables=[{"sql": sql}])(prompt)


def section(prompt):
    return f"Spain won in 2010 {cite(prompt, 'Spain')}."


TWO_ROUNDS = [PLAN, second_round, ANSWER]
OUTLINE = answer("", sections=[{"heading": "The winner"}, {"heading": "The year"}])
# For each node: which of its executions is killed, the model's replies, and the run's settings.
KILLS = {
    "plan": (1, TWO_ROUNDS, {}),
    "act": (2, TWO_ROUNDS, {}),
    "observe": (2, TWO_ROUNDS, {}),
    "detect_loop": (2, TWO_ROUNDS, {}),
    "change_strategy": (1, [PLAN], {}),
    "reflect": (2, TWO_ROUNDS, {}),
    "ask_human": (1, [PLAN, QUESTION, ANSWER], {"ask": True}),
    "write": (1, [PLAN, OUTLINE, section], {}),
    "fallback": (1, [PLAN, second_round, ANSWER], {"max_tool_calls": 1}),
    "finish": (1, TWO_ROUNDS, {}),
}


def die():
    time.sleep(0.3)  # A write that LangGraph has begun on another thread gets to its end.
    os.kill(os.getpid(), signal.SIGKILL)


def arrange_kill(node, nth, moment):
    """Die on entering the node, before its writes are saved, or between those and the next checkpoint."""
    original, executions, has_returned = getattr(builder, node), itertools.count(1), threading.Event()

    @functools.wraps(original)
    def dying(*args):
        is_due = next(executions) >= nth
        if is_due and moment == "entering":
            die()
        update = original(*args)
        if is_due:
            has_returned.set()
        return update

    def guarded(save):
        return functools.wraps(save)(lambda *a, **k: die() if has_returned.is_set() else save(*a, **k))

    setattr(builder, node, dying)
    Saver.put = guarded(Saver.put)
    if moment == "unsaved":
        Saver.put_writes = guarded(Saver.put_writes)


def copy_examples():
    release = Path(headway.__file__).parents[1]
    examples = {
        f"{page.stem}-{n}.{language}": code.splitlines()
        for page in [release / "README.md", *sorted(release.glob("docs/*.md"))]
        for n, (language, code) in enumerate(EXAMPLE.findall(page.read_text(encoding="utf-8")))
    }
    (HERE / "examples.json").write_text(json.dumps(examples, indent=1) + "\n")


def store_runs():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    os.chdir(FOLDER)
    for slow in ("langchain_openai", "openai.resources.chat", "genai_prices", "lemminflect"):
        import_module(slow)  # once, and not in every child
    with Web(PAGES) as web, ModelServer() as model:

        def agent(**settings):
            return Agent(**web.settings("searxng") | model.settings() | settings, home="home", progress=False)

        def in_child(replies, work, exit_code=0):
            model.replies, model.used = replies, 0
            child = multiprocessing.get_context("fork").Process(target=work)
            child.start()
            child.join()
            assert child.exitcode == exit_code

        def killed(node, moment):
            nth, _, settings = KILLS[node]
            arrange_kill(node, nth, moment)
            agent(**settings).resume(agent(**settings).run(GOAL, id=f"{node}-{moment}"), "2010")

        def half_a_batch():
            arrange_kill("reflect", 3, "entering")
            Path("finals.csv").write_text("year\n2010\n2014\n1998\n1994\n")
            agent().batch("finals.csv", "Who won the {year} final?", concurrency=1)

        def describe():
            runs = [agent().show(record["id"]) for record in agent().runs()]
            shown = {
                run.id: run.to_json() | {"steps": run.steps, "tables": [table.rows for table in run.tables]}
                for run in runs
            }
            (HERE / "shown.json.xz").write_bytes(lzma.compress(json.dumps(shown).encode()))

        in_child([PLAN, with_table], lambda: agent(memory="cups").run(GOAL, id="finished"))
        in_child([ANSWER], lambda: agent().follow_up("finished", "Who was it again?", id="follow-up"))
        in_child([ANSWER], lambda: agent().fork("finished", comment="Be brief.", id="fork"))
        in_child(
            [PLAN, says("Spain won in 1066.", "Spain"), ANSWER], lambda: agent().run(GOAL, id="repaired")
        )
        in_child([], lambda: agent(model="none").run("World Cup finals", id="excerpts"))
        in_child([PLAN, QUESTION], lambda: agent(ask=True).run(GOAL, id="asking"))
        in_child([PLAN], lambda: agent(approve=True).run(GOAL, id="approving"))
        in_child([PLAN, bad_key()], lambda: agent().run(GOAL, id="outage"))
        in_child([PLAN, ANSWER], lambda: agent(max_calls=2).run(GOAL, id="spent"))
        for node, moment in itertools.product(KILLS, MOMENTS):
            in_child(KILLS[node][1], functools.partial(killed, node, moment), -signal.SIGKILL)
        germany = says("Germany won in 2014.", "Germany")
        in_child([PLAN, ANSWER, PLAN, germany, PLAN], half_a_batch, -signal.SIGKILL)
        in_child([], describe)

    with closing(sqlite3.connect("home/headway.db")) as database:
        database.execute("VACUUM INTO 'copy.db'")
    with closing(sqlite3.connect("copy.db")) as copy:
        copy.execute("PRAGMA journal_mode = WAL")
    (HERE / "headway.db.xz").write_bytes(lzma.compress(Path("copy.db").read_bytes()))
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    assert FORMAT == 1, "Put the release on PYTHONPATH."
    copy_examples()
    store_runs()
