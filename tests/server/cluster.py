"""Real Postgres, Redis and `headway serve` workers, on free loopback ports and in temporary folders."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import httpx

from tests.conftest import INHERITED
from tests.deadlines import until

TOKEN = "the-team's-token-0123456789"
QUICK_TAKEOVER = {
    "LEASE_DURATION_SECONDS": "7",
    "HEARTBEAT_INTERVAL_SECONDS": "1",
    "REAPER_INTERVAL_SECONDS": "1",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Debian keeps Postgres's programs off the PATH."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *debian]))
    assert found, f"These tests need {name}. Install Postgres and Redis, as docs/server.md says."
    return found


@contextmanager
def running(command, log, ready, stop=signal.SIGKILL, **options):
    """Yields the process, and the match of `ready` in its output."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)

    def is_ready():
        assert process.poll() is None, log.read_text()
        return re.search(ready, log.read_text())

    try:
        yield process, lambda: until(is_ready)
    finally:
        process.send_signal(stop)
        process.wait()


@contextmanager
def postgres():
    """Yields a function that makes a database and returns its address."""
    owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # Postgres refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, **owner)
        data, port = Path(folder, "data"), str(free_port())
        init = [program("initdb"), data, "--username=headway", "--auth=trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*init, "--no-locale"], check=True, stdout=subprocess.DEVNULL, cwd=folder, **owner)
        start = [program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        log = Path(folder, "log")

        def database():
            name = f"db{uuid.uuid4().hex}"
            subprocess.run(
                [program("createdb"), "-h", "127.0.0.1", "-p", port, "-U", "headway", name], check=True
            )
            return f"postgresql://headway@127.0.0.1:{port}/{name}"

        with running(start, log, "ready to accept", signal.SIGQUIT, cwd=folder, **owner) as (_, wait):
            wait()
            yield database


@contextmanager
def redis(folder):
    port = str(free_port())
    start = [program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(start, folder / "redis.log", "Ready to accept", cwd=folder) as (_, wait):
        wait()
        yield f"redis://127.0.0.1:{port}"


def environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(INHERITED)}
    return inherited | QUICK_TAKEOVER | {"HEADWAY_TOKEN": TOKEN} | variables


class Worker:
    def __init__(self, stack, folder, env, *flags):
        self.log = folder / f"worker-{uuid.uuid4()}.log"
        command = [sys.executable, "-m", "headway", "serve", "--port", "0", *map(str, flags)]
        started = running(command, self.log, r"Serving at (\S+)\n", env=env, cwd=folder)
        self.process, self._wait = stack.enter_context(started)

    @cached_property
    def url(self):
        return self._wait()[1]

    def ask(self, route, body=None, token=TOKEN):
        method, path = route.split()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.request(method, self.url + path, json=body, headers=headers, timeout=60)

    def record(self, name):
        return self.ask(f"GET /runs/{name}").json()
