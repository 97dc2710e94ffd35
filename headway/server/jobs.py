"""Submits, cancels and watches jobs on Aegra. A run is an Aegra thread, and each start or resume is a job."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aegra_api.api import runs as aegra
from aegra_api.core.orm import get_session
from aegra_api.models import RunCreate, User
from aegra_api.services.broker import broker_manager
from aegra_api.services.run_status import ACTIVE_RUN_STATES, set_thread_status

TEAM = User(identity="team")


@dataclass(frozen=True)
class Job:
    id: str
    is_active: bool
    has_failed: bool


@asynccontextmanager
async def _database() -> AsyncGenerator[Any]:
    async with asynccontextmanager(get_session)() as session:
        yield session


async def latest(thread: str) -> Job | None:
    async with _database() as session:
        found = await aegra.list_runs(thread, limit=1, offset=0, status=None, user=TEAM, session=session)
    return next(
        (Job(job.run_id, job.status in ACTIVE_RUN_STATES, job.status == "error") for job in found), None
    )


async def submit(thread: str, start: dict[str, Any]) -> None:
    """Queue a job. `start` has an `input`, a `command` or a `checkpoint`."""
    request = RunCreate(assistant_id="headway", stream_mode=["custom"], **start)
    async with _database() as session:
        if request.command:  # Aegra forgets that a thread waits once a job with its answer is cancelled.
            await set_thread_status(session, thread, "interrupted")
        await aegra.create_run(thread, request, user=TEAM, session=session)


async def cancel(thread: str, job: Job) -> None:
    async with _database() as session:
        await aegra.cancel_run_endpoint(thread, job.id, wait=1, action="cancel", user=TEAM, session=session)


async def events(job: Job, after: str) -> tuple[list[dict[str, Any]], str]:
    """The graph's events since the one named `after`, and the name of the last."""
    found = await broker_manager.get_or_create_broker(job.id).replay(after or None)
    return [event[1] for _, event in found if event[0] == "custom"], found[-1][0] if found else after
