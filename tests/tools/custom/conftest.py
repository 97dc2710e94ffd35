import sys

import pytest

from headway.background import wait
from headway.settings import Settings
from headway.tools import runner
from headway.tools.custom import custom_tools
from headway.tools.tool import Context, Tool


@pytest.fixture
def call():
    """Calls a tool, or an object made into one, as a run would."""

    def call(tool, args=None, seconds=30, **context):
        if not isinstance(tool, Tool):
            (tool,) = custom_tools([tool], Settings())
        return wait(runner.call(tool, args or {}, Context(**context), seconds))

    return call


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
