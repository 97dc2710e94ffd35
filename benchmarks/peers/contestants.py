"""Who takes part, and one run of one of them as a process of its own."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.environments import program
from benchmarks.peers.model import Model
from tests.standins.server import Request
from tests.standins.web import Web

SCRIPTS = Path(__file__).parent / "scripts"
LANGCHAIN = str(SCRIPTS / "with_langchain.py")


@dataclass(frozen=True)
class Contestant:
    name: str
    command: tuple[str, ...]  # the goal follows it


HEADWAY = Contestant("Headway", (program("headway", "headway"), "run"))
ONE_SOURCE = Contestant("Headway, `--sources searxng`", (*HEADWAY.command, "--sources", "searxng"))
PLAIN = Contestant("`create_agent`", (program("langchain"), LANGCHAIN, "plain"))
MIDDLEWARE = Contestant("`create_agent` with middleware", (program("langchain"), LANGCHAIN, "middleware"))
DEEP = Contestant("deepagents", (program("deepagents"), LANGCHAIN, "deep"))
SMOL = Contestant("smolagents", (program("smolagents"), str(SCRIPTS / "with_smolagents.py")))
PEERS = [PLAIN, MIDDLEWARE, DEEP, SMOL]


@dataclass(frozen=True)
class Trial:
    requests: list[Request]  # to the model
    seconds: float  # from the start of the process to its end
    start_up: float  # from its start to the first request
    stored: int  # bytes of SQLite
    exit_code: int
    output: str


def variables(web: Web, model: Model, home: Path) -> dict[str, str]:
    """Nothing of the caller's settings or keys. Headway is given addresses, and chooses its own sources."""
    addresses = {name: value for name, value in web.env().items() if name.endswith(("_URL", "_HOSTS"))}
    here = {"PATH": os.defpath, "LANG": "C.UTF-8", "HOME": str(home), "HEADWAY_HOME": str(home)}
    return here | addresses | model.env() | {"SEARXNG_URL": addresses["HEADWAY_SEARXNG_URL"]}


def attempt(who: Contestant, goal: str, web: Web, model: Model, more: Mapping[str, str] = {}) -> Trial:
    """Each run begins in an empty folder, with no database and no cache."""
    with model, tempfile.TemporaryDirectory() as folder:
        env = variables(web, model, Path(folder)) | dict(more)
        start = time.monotonic()
        done = subprocess.run(
            [*who.command, goal],
            env=env,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        seconds = time.monotonic() - start
        stored = sum(path.stat().st_size for path in Path(folder).glob("*.db*"))
    output = done.stderr + done.stdout
    if not model.requests:
        raise SystemExit(f"{who.name} never asked the model:\n{output}")
    return Trial(model.requests, seconds, model.requests[0].at - start, stored, done.returncode, output)
