import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from headway.errors import UsageError
from headway.settings import Settings
from headway.tools.custom import custom_tools
from headway.tools.custom.mcp import close_servers

pytest.importorskip("fastmcp")

SERVER = str(Path(__file__).with_name("ledger_server.py"))
STDIO = {"command": sys.executable, "args": [SERVER]}


@pytest.fixture(autouse=True)
def closed_afterwards():
    yield
    close_servers()


def connect(seconds=60, **servers):
    Path("mcp.json").write_text(json.dumps({"mcpServers": servers}))
    return {tool.name: tool for tool in custom_tools([], Settings(mcp="mcp.json", tool_timeout=seconds))}


def text(outcome):
    return outcome.passages[0].text


def test_a_stdio_server_keeps_its_state_through_failures_and_across_runs(call, monkeypatch):
    monkeypatch.setenv("LEDGER_OWNER", "Ines")
    entry = STDIO | {"env": {"OWNER": "${LEDGER_OWNER}"}}
    tools = connect(ledger=entry, off={"command": "absent", "disabled": True})
    assert (tools["branches"].read_only, tools["enter"].read_only) == (True, False)
    assert text(call(tools["owner"])) == "Ines"
    assert text(call(tools["enter"], {"amount": 5})) == "5"
    assert call(tools["branches"]).documents[0].tables[0].rows == [["Oslo", "3"], ["Lima", "5"]]

    refused = call(tools["refuse"])
    assert (refused.kind, refused.passages) == ("broken", []) and "closed" in refused.detail
    assert call(tools["enter"], {"amount": 1, "currency": "NOK"}).kind == "bad_arguments"
    assert call(tools["enter"], {"amount": "lots"}).kind == "bad_arguments"
    assert call(tools["hang"], seconds=0.2).kind == "timed_out"
    assert text(call(connect(ledger=entry)["enter"], {"amount": 2})) == "7"


def test_a_server_that_dies_is_started_afresh(call):
    tools = connect(ledger=STDIO)
    assert call(tools["crash"]).kind == "broken"
    assert text(call(tools["enter"], {"amount": 2})) == "2"


def test_an_http_server_works_and_clashing_names_take_their_servers(call):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, descriptor = listener.getsockname()[1], listener.fileno()
        with subprocess.Popen([sys.executable, SERVER, str(descriptor)], pass_fds=[descriptor]) as server:
            try:
                tools = connect(far={"url": f"http://127.0.0.1:{port}/mcp"}, near=STDIO)
                names = ["far_enter", "far_enter", "near_enter"]
                assert [text(call(tools[name], {"amount": 4})) for name in names] == ["4", "8", "4"]
                close_servers()
            finally:
                server.kill()


def test_a_server_ends_with_the_program():
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"ledger": STDIO}}))
    code = """
from headway.background import wait
from headway.settings import Settings
from headway.tools import custom, tool
tools = {one.name: one for one in custom.custom_tools([], Settings(mcp="mcp.json"))}
print(wait(tools["process"].run({}, tool.Context())).passages[0].text)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=90)
    assert done.stderr == ""
    with pytest.raises(ProcessLookupError):
        os.kill(int(done.stdout), 0)


def test_a_server_that_never_answers_is_stopped_at_the_deadline():
    silent = {"command": "sh", "args": ["-c", "echo $$ > pid; exec sleep 100"]}
    with pytest.raises(UsageError, match="not ready in 2 s"):
        connect(seconds=2, silent=silent)
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path("pid").read_text()), 0)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"command": "./absent-program"}, "absent-program"),
        (
            {"command": sys.executable, "args": ["-c", "raise SystemExit('Set a key.')"]},
            "It said: Set a key.",
        ),
        ({"command": "a", "env": {"KEY": "${ABSENT_KEY}"}}, "ABSENT_KEY is not set"),
        ({"command": "a", "args": 3}, "wrong type"),
        ({"args": []}, "no command or url"),
    ],
)
def test_a_server_that_cannot_start_says_why(entry, message):
    with pytest.raises(UsageError, match=message):
        connect(ledger=entry)


@pytest.mark.parametrize("content", [None, "{", "[]", '{"servers": {}}'])
def test_a_bad_file_is_told_the_right_shape(content):
    if content:
        Path("mcp.json").write_text(content)
    with pytest.raises(UsageError, match="mcpServers"):
        custom_tools([], Settings(mcp="mcp.json"))
