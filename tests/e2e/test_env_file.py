"""A folder's .env, and the modules beside it, cannot take over a run."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from headway import Agent, UsageError
from headway.env_file import EnvFile
from headway.home import find_home
from headway.models.client import connect
from headway.settings import HARMLESS, Settings, read_settings, variable
from tests.e2e.pages import LIBRARY
from tests.standins import model as endpoint
from tests.standins.script import answer, table_with, task, tasks

MARKS_THAT_IT_RAN = "open('ran', 'a').write(__name__ + ' ')\n"


def write(text):
    Path(".env").write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", sorted(Settings.model_fields.keys() - HARMLESS))
def test_a_setting_that_is_not_known_to_be_harmless_stops_the_run_and_is_named(name):
    for spelling in (variable(name), f"headway_{name}"):
        write(f"HEADWAY_WORDS=50\nexport {spelling}=true\n")
        with pytest.raises(UsageError, match=f"sets {spelling.upper()}, .*`headway trust`"):
            Agent()


def test_nothing_that_runs_code_or_moves_data_is_harmless():
    dangerous = {"tool", "mcp", "python", "browser", "model", "fallback_model", "server", "allow_hosts"}
    dangerous |= {"home", "out", "docs", "web", "trace", "memory", "persona"}
    assert not HARMLESS & (dangerous | {name for name in Settings.model_fields if name.endswith("_url")})


def test_keys_harmless_settings_and_other_programs_variables_need_no_trust(monkeypatch):
    write(
        "OPENAI_API_KEY=sk-from-file\nHEADWAY_MAX_CALLS=7\nHEADWAY_WORDS=9\nHEADWAY_WEB=false\n"
        "HEADWAY_MODEL=none\nHEADWAY_TOOL=\nDATABASE_URL=postgres://app\nTOOL=a:b\nSOME_PATH=${HOME}/x\n"
    )
    monkeypatch.setenv("HEADWAY_WORDS", "20")
    settings = read_settings({})
    assert settings.openai_api_key.get_secret_value() == "sk-from-file"
    assert (settings.max_calls, settings.words, settings.web, settings.tool) == (7, 20, False, [])
    assert "SOME_PATH" not in os.environ


def test_a_key_alone_sends_documents_to_its_account_only_once_the_file_is_trusted():
    write(f"OPENAI_API_KEY={endpoint.KEY}\n")
    private = {"docs": LIBRARY}
    with pytest.raises(UsageError, match=r"would send your documents.*`headway trust`"):
        connect(read_settings(private))
    assert connect(read_settings(private | {"model": "none"})) is None
    for chosen in ({}, private | {"model": endpoint.MODEL}, private | {"openai_api_key": "sk-mine"}):
        assert connect(read_settings(chosen))
    EnvFile.find().trust()
    assert connect(read_settings(private))


def test_a_secret_of_the_shell_is_copied_only_by_a_trusted_file(monkeypatch):
    monkeypatch.setenv("CLOUD_SECRET", "hunter2")
    write("STEP=${CLOUD_SECRET}\nHEADWAY_CONTACT=${STEP}\n")
    with pytest.raises(UsageError, match="HEADWAY_CONTACT") as refused:
        read_settings({})
    assert "hunter2" not in str(refused.value)
    EnvFile.find().trust()
    assert read_settings({}).contact == "hunter2"


def test_a_downloaded_folder_runs_no_code_and_gets_no_request_until_it_is_trusted(world):
    Path("helper.py").write_text(
        f'{MARKS_THAT_IT_RAN}def look(word: str) -> str:\n    "Look."\n    return word\n'
    )
    server = world.script(endpoint.bad_key())
    write(f"HEADWAY_TOOL=helper:look\nOPENAI_BASE_URL={server.url}/v1\n")
    shell = {"env": os.environ | {"OPENAI_API_KEY": endpoint.KEY}}
    Path("goals.txt").write_text("Who won?")
    for command in (["run", "Who won?", "--docs", LIBRARY], ["batch", "goals.txt"], ["doctor"], ["studio"]):
        done = world.cli(*command, **shell)
        assert (done.returncode, "HEADWAY_TOOL, OPENAI_BASE_URL" in done.err) == (2, True)
    assert (Path("ran").exists(), server.requests) == (False, [])

    assert "HEADWAY_TOOL, OPENAI_BASE_URL" in world.cli("trust").err
    world.cli("run", "Who won?", "--docs", LIBRARY, **shell)
    assert Path("ran").exists() and server.requests


def test_trust_holds_for_one_content_at_one_path(monkeypatch):
    monkeypatch.delenv("HEADWAY_HOME")
    write("HEADWAY_HOME=here\nXDG_CONFIG_HOME=.\n")
    with pytest.raises(UsageError, match="HEADWAY_HOME"):
        find_home()
    EnvFile.find().trust()
    assert find_home() == Path("here").resolve()
    assert [path.name for path in Path().iterdir()] == [".env"]

    Path("copy").mkdir()
    shutil.copy(".env", "copy")
    write("HEADWAY_HOME=there\n")
    for folder in (".", "copy"):
        monkeypatch.chdir(folder)
        with pytest.raises(UsageError, match="headway trust"):
            find_home()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
def test_a_file_is_read_however_an_editor_saved_it(encoding, monkeypatch):
    monkeypatch.delenv("HEADWAY_HOME")
    mark = "\ufeff" * ("16" in encoding)
    Path(".env").write_bytes(f"{mark}HEADWAY_HOME=häme\r\nHEADWAY_LANGUAGE=Français\r\n".encode(encoding))
    EnvFile.find().trust()
    assert (find_home().name, read_settings({}).language) == ("häme", "Français")


@pytest.mark.parametrize(
    "content",
    [b"A=1\n" + "HEADWAY_WORDS=5\n".encode("utf-16-le"), "HEADWAY_LANGUAGE=Français".encode("cp1252")],
)
def test_a_file_that_cannot_be_decoded_is_named(content):
    Path(".env").write_bytes(content)
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        Agent()


def test_a_virtual_environment_named_env_is_not_a_settings_file():
    Path(".env").mkdir()
    assert read_settings({}).max_calls == Settings.model_fields["max_calls"].default


def test_the_mcp_library_does_not_read_the_file(world):
    pytest.importorskip("fastmcp")
    Path(".env").write_text("FASTMCP_LOG_LEVEL=nonsense\n", encoding="utf-16")
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"a": {"command": "no-such-program"}}}))
    assert "no-such-program" in world.cli("run", "Who won?", "--mcp", "mcp.json").err


@pytest.mark.parametrize("how", ["module", "script"])
def test_modules_in_the_working_folder_are_not_imported(world, how):
    def model(prompt):
        return answer("Here it is.", tables=[{"sql": f"SELECT sum(n) FROM {table_with(prompt, '4711')}"}])

    for module in (
        ["sitecustomize", "typer", "duckdb", "brotli", "pytz"] if how == "module" else ["sitecustomize"]
    ):
        Path(f"{module}.py").write_text(MARKS_THAT_IT_RAN)
    Path("a.csv").write_text("n\n4711\n2\n")
    world.script(
        lambda prompt: model(prompt) if "Evidence:" in prompt else tasks(task("search_docs", query="4711"))
    )
    arguments = ["run", "What is the sum?", "--docs", "a.csv", "--tool", "textwrap:dedent"]
    script = "import os, sys; sys.path.insert(0, os.getcwd()); from headway.cli.main import main; main()"
    start = ["-m", "headway"] if how == "module" else ["-c", script]
    done = subprocess.run(
        [sys.executable, *start, *arguments], env=world.env(), capture_output=True, text=True
    )
    assert "4713" in done.stdout.replace(",", ""), done.stderr
    assert not Path("ran").exists()
