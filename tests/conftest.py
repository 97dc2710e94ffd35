import gc
import os
import signal

import pytest
from hypothesis import settings

pytest_plugins = ["tests.last_skipped"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# With every library and test loaded, a collection of garbage is slow. The command has the same threshold.
gc.set_threshold(100_000)

CLOSED_PORT = "http://127.0.0.1:9"
SERVICES = ["WIKIPEDIA", "DUCKDUCKGO", "TAVILY", "SERPAPI", "ARXIV", "OPENALEX", "WEATHER", "GEOCODING"]
INHERITED = "HEADWAY OPENAI ANTHROPIC GOOGLE GEMINI OLLAMA TAVILY SERPAPI OPENALEX LANGSMITH LANGCHAIN"


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a deadline or a rate limit."""
    return (yield) + 1


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch):
    """Each test has its own home and folder, no keys, and every service at a closed loopback port."""
    monkeypatch.chdir(tmp_path)
    if not request.node.get_closest_marker("live"):
        for name in list(os.environ):
            if name.upper().partition("_")[0] in INHERITED.split():
                monkeypatch.delenv(name)
        for service in SERVICES:
            monkeypatch.setenv(f"HEADWAY_{service}_URL", f"{CLOSED_PORT}/{service.lower()}")
    monkeypatch.setenv("HEADWAY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv(
        "XDG_CONFIG_HOME", str(tmp_path_factory.getbasetemp() / "config")
    )  # for `headway trust`
