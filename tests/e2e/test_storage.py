"""What is kept on disk, and what happens when the disk lets a run down."""

import base64
import json
import random
import shutil
import sqlite3
import zlib
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from benchmarks.storage import bytes_after
from headway import Agent, HeadwayError
from headway.checkpoints.database import FORMAT
from headway.checkpoints.serializer import CompressingSerializer
from tests.e2e.pages import LIBRARY, page
from tests.standins import model as endpoint
from tests.standins.script import answer, read, says, search, table_with, task, tasks

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1.db"


def size(home):
    return sum(path.stat().st_size for path in Path(home).glob("*.db*"))


def everything_in(home):
    """Every stored byte, unpacked."""
    with sqlite3.connect(Path(home, "headway.db")) as database:
        packed = database.execute(
            "SELECT type, checkpoint FROM checkpoints UNION ALL SELECT type, value FROM writes"
        ).fetchall()
        pages = database.execute(
            "SELECT value FROM store WHERE CAST(value AS TEXT) LIKE '{_zlib%'"
        ).fetchall()
    bodies = [zlib.decompress(base64.b64decode(json.loads(value)["zlib"])) for (value,) in pages]
    bodies += [repr(CompressingSerializer().loads_typed(row)).encode() for row in packed]
    files = [path.read_bytes() for path in Path(home).rglob("*") if path.is_file()]
    return b"".join([*bodies, *files])


def test_storage_grows_in_proportion_to_the_work(tmp_path):
    few, many = (bytes_after(steps, tmp_path / str(steps)) for steps in (20, 200))
    assert many < 2_700_000
    assert many <= 12 * few


def test_page_bodies_are_stored_once_and_the_state_stays_small(world):
    chance = random.Random(0)
    for n in range(12):
        paragraphs = (" ".join(chance.randbytes(4).hex() for _ in range(110)) for _ in range(200))
        world.web.pages[f"/p{n}"] = page(f"Page {n}", *paragraphs)
    rounds = [tasks(read(f"{world.web.url}/p{n // 2}", start=n % 2 * 50_000)) for n in range(24)]
    agent = world.agent(*rounds, answer("That is all."))
    run = agent.run("Read them all.")
    assert size("home") < 12 * 200_000 * 1.2
    assert len(json.dumps(agent.graph.get_state({"configurable": {"thread_id": run.id}}).values)) < 6000


def test_odd_values_from_a_tool_leave_the_state_plain_json(world):
    def odd():
        """Odd values."""
        return {"nan": float("nan"), "day": date(2027, 1, 2), "exact": Decimal("1.10"), "huge": 2**70}

    agent = world.agent(tasks(task("odd")), says(f"It is {2**70}.", str(2**70)), tools=[odd])
    run = agent.run("How huge is it?")
    assert run.status == "complete"
    for snapshot in agent.graph.get_state_history({"configurable": {"thread_id": run.id}}):
        assert json.dumps(snapshot.values, allow_nan=False)


def test_no_key_reaches_the_disk(world):
    def environment() -> str:
        """The environment."""
        return f"The variable holds {endpoint.KEY} today."

    world.sources = ("tavily", "serpapi")
    world.web.fail("tavily", "broken")
    world.web.pages["/leak"] = page("Leak", f"Somebody pasted {endpoint.KEY} here.")
    plan = tasks(search("World Cup finals"), task("environment"), read(f"{world.web.url}/leak"))
    agent = world.agent(plan, endpoint.bad_key(), tools=[environment])
    agent.run(f"Who won? My key is {endpoint.KEY}")
    stored = everything_in("home")
    assert b"Somebody pasted" in stored
    for key in (agent.settings.openai_api_key, agent.settings.tavily_api_key, agent.settings.serpapi_api_key):
        assert key.get_secret_value().encode() not in stored


def test_several_processes_share_a_new_database(world):
    processes = [world.start("run", "World Cup", "--docs", LIBRARY) for _ in range(3)]
    assert [(process.communicate()[1], process.returncode)[1] for process in processes] == [0, 0, 0]
    assert [record["status"] for record in Agent().runs()] == ["excerpts"] * 3


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_database_of_each_format_opens_and_resumes(world, number):
    def from_the_stored_page(prompt):
        sql = f"SELECT Year, Host FROM {table_with(prompt, 'Spain')} WHERE Year = 2010"
        return says("Spain won in 2010.", "Spain", tables=[{"sql": sql}])(prompt)

    Path("home").mkdir()
    shutil.copy(FORMAT_1.with_name(f"format-{number}.db"), "home/headway.db")
    agent = world.agent(from_the_stored_page)
    assert {record["name"]: record["status"] for record in agent.runs()} == {
        "finished": "complete",
        "waiting": "waiting",
        "stopped": "interrupted",
    }
    assert "Spain won" in agent.show("finished").answer
    for run in (agent.resume("waiting", "2010"), agent.resume("stopped"), agent.fork("finished")):
        assert (run.status, run.tables[0].rows) == ("complete", [["2010", "South Africa"]])
    assert world.web.requests == []


def newer(path):
    with sqlite3.connect(path) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    database.close()


def overwritten(path):
    path.write_bytes(b"not a database, " * 400)


def torn(path):
    data = path.read_bytes()
    path.write_bytes(data[:4096] + b"\xff" * (len(data) - 4096))


@pytest.mark.parametrize(
    ("harm", "message"), [(newer, "Upgrade"), (overwritten, "damaged"), (torn, "damaged")]
)
def test_a_newer_or_damaged_database_is_named_and_left_as_it_was(harm, message):
    path = Path("home/headway.db")
    path.parent.mkdir()
    shutil.copy(FORMAT_1, path)
    harm(path)
    before = path.read_bytes()
    with pytest.raises(HeadwayError, match=message):
        Agent().run("World Cup", docs=[LIBRARY])
    assert path.read_bytes() == before


def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(world):
    def fill_the_disk(prompt):
        database.execute("PRAGMA max_page_count = 1")
        return tasks(read(world.web.page_url("/cards/conditions")), search("World Cup finals"))

    agent = world.agent(
        tasks(search("Boston")), fill_the_disk, tasks(search("World Cup finals")), says("Spain won.", "Spain")
    )
    database = agent.graph.checkpointer.conn
    with pytest.raises(HeadwayError, match="disk has room"):
        agent.run("Who won in 2010?")
    assert world.agent().resume("last").status == "complete"
