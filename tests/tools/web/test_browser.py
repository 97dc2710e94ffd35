import os
import socket
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from headway.settings import Settings
from headway.tools.tool import Context
from headway.tools.web import browser
from tests.standins.server import Reply
from tests.tools.web.kit import Kit, text_of

needs_chromium = pytest.mark.skipif(
    not find_spec("playwright") or not browser.browser_path(Settings.model_construct(browser=None)),
    reason="needs the browser extra",
)
FACT = "The ferry to the outer island leaves at 07:45 on weekdays, weather permitting."
SHOW = "fetch('/fact').then(r => r.text()).then(t => root.innerHTML = '<p>' + t + '</p>');"


def shell(web, script, markup=""):
    web.pages["/fact"] = FACT
    web.pages["/app.js"] = Reply(script, content_type="text/javascript")
    web.pages["/app"] = (
        f'<html><head><title>App</title></head><body><div id="root"></div>{markup}'
        '<noscript>You need to enable JavaScript to run this app.</noscript><script src="/app.js"></script>'
    )
    return web.page_url("/app")


@pytest.fixture
def private():
    """A loopback port that is not allowed. Any connection to it, of any protocol, stays in its queue."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(BlockingIOError):
            listener.accept()


@needs_chromium
def test_a_scripted_page_is_rendered_and_nothing_it_loads_reaches_a_private_address(web, private):
    web.pages["/in"] = Reply("", 302, headers={"Location": f"http://{private}/"})
    web.pages["/worker.js"] = Reply(
        f"new WebSocket('ws://{private}/'); fetch('http://{private}/')", content_type="text/javascript"
    )
    script = f"""
        fetch('http://{private}/'); fetch('/in'); navigator.sendBeacon('http://{private}/', 'x');
        new WebSocket('ws://{private}/'); new EventSource('http://{private}/'); new Worker('/worker.js');
        window.open('http://{private}/'); {SHOW}"""
    markup = f'<iframe src="/in"></iframe><img src="http://{private}/"><link rel="preconnect" href="http://{private}">'
    outcome = Kit(web).read(shell(web, script, markup))
    assert FACT in text_of(outcome)
    assert {"/in", "/worker.js"} <= {request.path for request in web.requests}


@needs_chromium
def test_a_script_cannot_lead_the_browser_to_a_private_page(web, private):
    outcome = Kit(web).read(shell(web, f"location = 'http://{private}/'"))
    assert outcome.kind == "blocked" and "private address" in outcome.detail


@needs_chromium
def test_a_script_that_never_yields_meets_the_deadline(web):
    outcome = Kit(web, tool_timeout=4).read(shell(web, "while (true) {}"))
    assert outcome.kind == "timed_out"


@needs_chromium
def test_a_script_that_used_the_browser_exits_cleanly(web):
    script = (
        "import sys; from headway.background import wait; from headway.settings import Settings;"
        "from headway.tools.registry import web_tools; from headway.tools.tool import Context;"
        "print(wait(web_tools(Settings(), None)[1].run({'url': sys.argv[1]}, Context())).kind)"
    )
    command = [sys.executable, "-c", script, shell(web, SHOW)]
    done = subprocess.run(command, env=os.environ | web.env(), capture_output=True, text=True, timeout=90)
    assert (done.returncode, done.stdout, done.stderr) == (0, "ok\n", "")


def test_a_missing_browser_is_noticed_once_and_reading_goes_on(web, tmp_path):
    lines = []
    kit, context = Kit(web, browser=tmp_path / "absent"), Context(notify=lines.append)
    outcomes = [kit.read(shell(web, SHOW), context) for _ in range(2)]
    assert all("no browser" in outcome.detail and not outcome.tool_down for outcome in outcomes)
    assert len(lines) == 1 and "install" in lines[0]
    assert kit.read(web.page_url("Basalt")).kind == "ok"


@needs_chromium
def test_a_script_cannot_lead_the_browser_to_a_page_that_robots_txt_disallows(web):
    web.robots = "User-agent: *\nDisallow: /pages/"
    outcome = Kit(web).read(shell(web, "location = '/pages/Basalt'"))
    assert outcome.kind == "blocked" and "robots.txt" in outcome.detail


@pytest.mark.parametrize(
    ("platform", "variable", "program"),
    [
        ("darwin", "HOME", "Applications/Chromium.app/Contents/MacOS/Chromium"),
        ("darwin", "HOME", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
        ("darwin", "HOME", "Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge"),
        ("win32", "LOCALAPPDATA", "Chromium/Application/chrome.exe"),
        ("win32", "PROGRAMFILES", "Google/Chrome/Application/chrome.exe"),
        ("win32", "PROGRAMFILES(X86)", "Microsoft/Edge/Application/msedge.exe"),
    ],
)
@pytest.mark.skipif(sys.platform != "linux", reason="a browser may really be installed there")
def test_a_browser_is_found_where_its_installer_puts_it(tmp_path, monkeypatch, platform, variable, program):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(browser, "sys", SimpleNamespace(platform=platform))
    assert browser.browser_path(Settings()) is None
    (tmp_path / program).parent.mkdir(parents=True)
    (tmp_path / program).touch(0o755)
    assert browser.browser_path(Settings()) == tmp_path / program
