import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from headway import Agent
from tests.e2e.pages import PAGES
from tests.standins.model import ModelServer
from tests.standins.web import Web


class World:
    """The stand-in web, and agents and commands that are pointed at it and at a scripted model."""

    def __init__(self, stack):
        self.stack = stack
        self.web = stack.enter_context(Web(PAGES))
        self.sources = ("searxng",)
        self.model = None

    def script(self, *replies, **options):
        self.model = self.stack.enter_context(ModelServer(*replies, **options))
        return self.model

    def agent(self, *replies, **settings):
        if replies:
            self.script(*replies)
        return Agent(
            **self.web.settings(*self.sources) | (self.model.settings() if self.model else {}) | settings
        )

    def env(self):
        return os.environ | self.web.env(*self.sources) | (self.model.env() if self.model else {})

    def start(self, *arguments, program=("-m", "headway"), **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, *program, *map(str, arguments)]
        process = subprocess.Popen(command, **{"env": self.env(), "encoding": "utf-8"} | pipes | options)
        self.stack.callback(process.kill)
        return process

    def cli(self, *arguments, **options):
        process = self.start(*arguments, **options)
        process.out, process.err = process.communicate(timeout=90)
        assert "Traceback" not in process.err, process.err
        process.json = json.loads(process.out) if "--json" in arguments and process.out else None
        return process

    def fail_everything(self, how="throttled"):
        for service in (*self.sources, "pages"):
            self.web.fail(service, how)


@pytest.fixture
def world():
    with ExitStack() as stack:
        yield World(stack)
