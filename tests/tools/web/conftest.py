import pytest

from tests.standins.web import Web
from tests.tools.web.kit import PAGES


@pytest.fixture
def web():
    with Web(PAGES) as server:
        yield server


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
