"""Checks what the server needs, sets Aegra up, and serves."""

import asyncio
import logging
import os
import socket
import sys
from collections.abc import AsyncGenerator, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headway.errors import HeadwayError, UsageError, install_command, require
from headway.runs.client_settings import token_of
from headway.settings import flag, read_settings

if TYPE_CHECKING:
    from headway.server.backends import Services
    from headway.server.policy import Policy

MAKE_A_TOKEN = 'Make one that clients will share: export HEADWAY_TOKEN="$(openssl rand -hex 24)"'
MIN_PUBLIC_TOKEN_CHARS = 16
THREADS_PER_JOB = 16
SPARE_THREADS = 64
GRACE_S = 600
KEEP_ALIVE_S = 75  # longer than a client's, so that no request meets a connection as it closes


def launch(host: str, port: int, jobs: int, given: Mapping[str, Any], notify: Callable[[str], None]) -> None:
    for name in {"out", "server"} & given.keys():
        raise UsageError(f"{flag(name)} is for clients. A server keeps its runs' files in Postgres.")
    _require_aegra()
    token = token_of(read_settings(given), MAKE_A_TOKEN)
    from headway.server.backends import Services
    from headway.server.policy import Policy

    services = Services()
    with _listener(host, port, token) as listener:
        asyncio.run(services.check())
        policy = Policy(given, lambda event: notify(event.text))
        _configure_aegra(services, policy, jobs)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        _serve(listener, token, services, policy, jobs, lambda: notify(f"Serving at {url}"))


def _require_aegra() -> None:
    if sys.version_info < (3, 12):
        raise UsageError(
            "The server needs Python 3.12 or later, as Aegra does; its clients do not. "
            f"In such an environment: {install_command('server')}"
        )
    require("aegra_api", "server")


def _listener(host: str, port: int, token: str) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise HeadwayError(f"{cause} Choose another --port or --host.") from None
    if len(token) < MIN_PUBLIC_TOKEN_CHARS and not ip_address(listener.getsockname()[0]).is_loopback:
        listener.close()
        raise UsageError(
            f"Beyond loopback, a token needs {MIN_PUBLIC_TOKEN_CHARS} characters. {MAKE_A_TOKEN}"
        )
    return listener


def _configure_aegra(services: "Services", policy: "Policy", jobs: int) -> None:
    """Set the variables that Aegra reads once, when it is imported."""
    os.environ.update(
        AEGRA_CONFIG=str(Path(__file__).with_name("aegra.json")),
        DATABASE_URL=services.addresses.database_url,
        REDIS_URL=services.addresses.redis_url,
        REDIS_BROKER_ENABLED="true",
        CRON_ENABLED="false",
        WORKER_COUNT="1",
        N_JOBS_PER_WORKER=str(jobs),
        BG_JOB_TIMEOUT_SECS=str(int(min(policy.max_seconds, 2**31)) + GRACE_S),
    )
    if policy.own.tracing is False:
        os.environ["OTEL_TARGETS"] = ""  # Aegra's own tracing, to Langfuse and others
    # Small pools, since Postgres takes 100 connections by default and the workers share them.
    pools = {"SQLALCHEMY_POOL_SIZE": "6", "SQLALCHEMY_MAX_OVERFLOW": "0", "LANGGRAPH_MAX_POOL_SIZE": "6"}
    for name, value in (pools | {"LOG_LEVEL": "WARNING", "ENV_MODE": "PRODUCTION"}).items():
        os.environ.setdefault(name, value)
    from aegra_api.utils.setup_logging import setup_logging

    setup_logging()
    # Aegra warns that its routes have no authentication, but Headway does not serve those routes.
    logging.getLogger("aegra_api.core.auth_middleware").setLevel(logging.ERROR)


def _serve(
    listener: socket.socket,
    token: str,
    services: "Services",
    policy: "Policy",
    jobs: int,
    ready: Callable[[], None],
) -> None:
    import uvicorn
    from aegra_api.main import lifespan as aegra

    from headway.server.api import application
    from headway.server.masking import Mask
    from headway.server.policy import POLICY
    from headway.server.run_service import RunService

    @asynccontextmanager
    async def lifespan(app: Any) -> AsyncGenerator[dict[str, Any]]:
        POLICY.set(policy)
        # Nodes are synchronous and mostly wait, and the default pool has only a few threads.
        threads = ThreadPoolExecutor(jobs * THREADS_PER_JOB + SPARE_THREADS)
        asyncio.get_running_loop().set_default_executor(threads)
        async with AsyncExitStack() as stack:
            async with services.locked("start"):  # two workers must not make the tables at once
                await stack.enter_async_context(aegra(app))
            ready()
            yield {"service": RunService(policy, services)}

    app = application(token, Mask(policy.own), lifespan)
    config = uvicorn.Config(app, log_config=None, ws="none", lifespan="on", timeout_keep_alive=KEEP_ALIVE_S)
    server = uvicorn.Server(config)
    server.run([listener])
    if not server.started:
        raise HeadwayError("The server could not start. The log above has the cause.")
