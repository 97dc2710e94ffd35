"""Deleting erases a run, spares the user's work, and needs no free space."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from headway import Agent, HeadwayError, UsageError
from tests.e2e.pages import LIBRARY, page
from tests.e2e.test_storage import everything_in, size
from tests.standins.server import Reply


def test_deleting_frees_the_space_and_the_indexed_text_that_no_other_run_uses(tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    (private / "notes.txt").write_text("\n\n".join(f"Zanzibarian secret number {n}." for n in range(5000)))
    agent = Agent()
    kept, gone = agent.run("World Cup", docs=[LIBRARY]), agent.run("Zanzibarian", docs=[private], out="mine")
    before = size("home")
    agent.delete(gone)
    assert size("home") < before
    assert b"zanzibarian" not in everything_in("home").lower()
    assert all(path.exists() for path in gone.files)
    assert [record["id"] for record in agent.runs()] == [kept.id]


def test_deleting_leaves_none_of_a_runs_pages_in_the_cache(world):
    world.web.pages["/kept"] = Reply(
        page("Kept", "Zanzibarian cloves."), headers={"Cache-Control": "max-age=600"}
    )
    agent = world.agent()
    run = agent.run(f"Which cloves? {world.web.url}/kept")
    assert b"Zanzibarian" in b"".join(path.read_bytes() for path in Path("home").glob("http-cache.db*"))
    agent.delete(run)
    assert b"Zanzibarian" not in everything_in("home")


def test_files_that_the_user_edited_or_added_stay_and_are_named(world):
    edited, untouched = (Agent().run("World Cup", docs=[LIBRARY]) for _ in range(2))
    folder = edited.files[0].parent
    (folder / "answer.md").write_text("My own words.")
    (folder / "notes").mkdir()
    (folder / "notes" / "report.html").write_text("Mine too.")
    said = world.cli("delete", edited.id, untouched.id).err
    assert f"Kept what you edited or added in {folder}: answer.md, notes." in said
    assert sorted(path.read_text() for path in folder.rglob("*.*")) == ["Mine too.", "My own words."]
    assert not untouched.files[0].parent.exists()


@pytest.mark.parametrize("name", ["headway.db", "index.db", "http-cache.db"])
def test_text_in_pages_that_were_freed_earlier_is_erased(name):
    agent = Agent()
    run = agent.run("World Cup", docs=[LIBRARY])
    with closing(sqlite3.connect(Path("home", name), isolation_level=None)) as other:
        other.executescript("PRAGMA secure_delete = OFF; CREATE TABLE old (text)")
        other.executemany("INSERT INTO old VALUES (?)", [["Zanzibarian"], ["Zanzibarian " * 9000], ["kept"]])
        other.execute("DELETE FROM old WHERE text != 'kept'")
        assert b"Zanzibarian" in everything_in("home")
        agent.delete(run)
        assert b"Zanzibarian" not in everything_in("home")


def fill(disk):
    with (disk / "filler").open("ab", buffering=0) as filler, pytest.raises(OSError) as full:
        while True:
            filler.write(bytes(4096))
    assert full.value.errno == errno.ENOSPC


def private_run(agent, number):
    Path(f"{number}.txt").write_text("\n\n".join(f"Zanzibarian {os.urandom(300).hex()}." for _ in range(200)))
    return agent.run("Zanzibarian", docs=[f"{number}.txt"], out="out", id=f"private-{number}")


def check_erased_and_usable(disk):
    (disk / "filler").unlink()
    assert b"zanzibarian" not in everything_in(disk / "home").lower()
    with closing(sqlite3.connect(disk / "home" / "headway.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "Spain" in Agent().show("kept").answer


def headway(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "headway", *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def filled_while_idle(disk):
    Path("a.txt").write_text("Zanzibarian cloves are dear.")
    headway("run", "World Cup 2010", "--docs", LIBRARY, "--id", "kept")
    headway("run", "Zanzibarian", "--docs", "a.txt", "--id", "private", "--out", "out")
    with closing(sqlite3.connect(disk / "home" / "headway.db")) as database:
        database.execute("PRAGMA user_version = 1")  # An older format is upgraded as it is opened.
    fill(disk)
    assert "private" in headway("runs")
    headway("delete", "private")
    check_erased_and_usable(disk)


def filled_during_a_run(disk):
    agent = Agent()
    agent.run("World Cup 2010", docs=[LIBRARY], id="kept")
    runs = [private_run(agent, 0).id]
    store = agent.graph.store
    store.put(("run", agent.runs()[0]["id"], "documents"), "big", {"text": "Zanzibarian " * 50_000})
    fill(disk)
    with pytest.raises(HeadwayError, match="disk has room"):
        agent.run("Zanzibarian", docs=["0.txt"])
    agent.delete(*runs)
    check_erased_and_usable(disk)
    assert agent.run("World Cup", docs=[LIBRARY]).status == "excerpts"


def full_output_folder(disk):
    fill(disk)
    with pytest.raises(UsageError, match="Free some space"):
        Agent(home="home").run("World Cup", docs=[LIBRARY], out=disk / "out")


@pytest.mark.parametrize("scenario", [filled_while_idle, filled_during_a_run, full_output_folder])
def test_on_a_full_disk(scenario, tmp_path, request):
    """The scenario runs in a process that has a small file system of its own."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=12m tmpfs "$0" && exec "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], capture_output=True).returncode:
        pytest.skip("needs Linux with user namespaces, to mount a small disk")
    name = scenario.__name__
    code = f"from tests.e2e.test_deleting import Path, {name}; {name}(Path({str(disk)!r}))"
    env = os.environ | {"HEADWAY_HOME": str(disk / "home"), "PYTHONPATH": str(request.config.rootpath)}
    done = subprocess.run([*mount, sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
