"""The home folder's files are the user's alone, and hold no key."""

import os
from pathlib import Path

import pytest

from headway import Agent, UsageError
from headway.home import index_path
from headway.reading import load
from headway.reading.search_index import ParsedFile, open_index
from tests.e2e.pages import LIBRARY, page
from tests.e2e.test_storage import everything_in
from tests.standins.script import search, tasks
from tests.standins.server import Reply

KEY = "tvly-Zq81xK7mWp3Rt9vB"
posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes")


@pytest.fixture(autouse=True)
def permissive_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(folder):
    return [str(path) for path in (Path(folder), *Path(folder).rglob("*")) if path.stat().st_mode & 0o077]


def use_every_store(world, **settings):
    world.web.pages["/a"] = Reply(page("A", "Cloves."), headers={"Cache-Control": "max-age=600"})
    agent = world.agent(**settings)
    agent.run(f"Which cloves? {world.web.url}/a")
    return agent, agent.run("World Cup", docs=[LIBRARY])


@posix
def test_new_files_are_private_in_a_folder_that_was_not(world):
    Path("home").mkdir(mode=0o755)
    agent, _ = use_every_store(world)
    assert {"headway.db-wal", "index.db", "http-cache.db"} <= {path.name for path in Path("home").iterdir()}
    assert open_to_others("home") == []
    assert agent.run("World Cup", docs=[LIBRARY], out="shared").files[0].stat().st_mode & 0o044


@posix
def test_files_that_were_readable_become_private_at_the_next_command(world):
    use_every_store(world)
    for path in (Path("home"), *Path("home").rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    world.cli("runs")
    assert open_to_others("home") == []


@posix
def test_in_a_folder_with_other_contents_only_headways_files_are_changed(world):
    Path("home").mkdir(mode=0o755)
    Path("home/theirs.txt").write_text("Shared.")
    use_every_store(world)
    assert open_to_others("home") == ["home", "home/theirs.txt"]


def traces_of_the_key():
    return KEY[5:].lower().encode() in everything_in("home").lower()


@pytest.mark.parametrize("name", ["notes.txt", "keys.csv"])
def test_a_configured_key_in_a_document_is_not_indexed(name):
    Path(name).write_text(f"service,key\ncloves,{KEY}\n")
    run = Agent(tavily_api_key=KEY).run("cloves", docs=[name])
    assert "cloves" in run.answer
    assert not traces_of_the_key()


def test_a_key_that_was_indexed_before_it_was_configured_is_erased():
    Path("notes.txt").write_text(f"The cloves service takes {KEY} as its key.")
    for _ in range(2):  # The second time, the index was already searched for this key once.
        Path("notes.txt").touch()
        Agent().run("World Cup", docs=["notes.txt", LIBRARY])
        assert traces_of_the_key()
        Agent(tavily_api_key=KEY).run("World Cup", docs=[LIBRARY])
        assert not traces_of_the_key()
    assert "[key]" in Agent(tavily_api_key=KEY).run("cloves", docs=["notes.txt"]).answer.replace("\\", "")


@pytest.mark.parametrize("name", [".env", ".env.local", "production.env"])
def test_an_env_file_is_not_indexed_and_one_that_was_is_erased(name, caplog):
    path = Path("app", name).absolute()
    path.parent.mkdir()
    Path("app/a.txt").write_text(f"CLOVES_PASSWORD={KEY}\n")
    with open_index(index_path(Path("home"))) as index:
        index.put([ParsedFile.of(load("app/a.txt"), path.as_uri(), "")])
    Path("app/a.txt").rename(path)
    Agent().run("cloves password", docs=[path, LIBRARY])
    assert f"{name}: a .env file holds keys" in caplog.text
    assert not traces_of_the_key()


@pytest.mark.parametrize("out", ["file/out", "x" * 300, "new/" + "x" * 300])
def test_an_output_folder_that_cannot_be_written_is_refused_before_the_model_is_paid(world, out):
    Path("file").touch()
    agent = world.agent(tasks(search("World Cup finals")))
    with pytest.raises(UsageError, match="--out"):
        agent.run("Who won?", out=out)
    with pytest.raises(UsageError, match="--out"):
        agent.batch(["Who won?"], csv=f"{out}/a.csv")
    assert world.model.requests == []
    assert sorted(path.name for path in Path().iterdir()) == ["file", "home"]
