"""Carries out tool calls, several at once, with progress, cancellation and a cap on their total cost."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from itertools import islice
from typing import Any, TypeVar

from headway.background import Stopped, in_thread
from headway.errors import UsageError
from headway.events import Event
from headway.mcp_server.arguments import Arguments, Check, Research, Resume, Show
from headway.mcp_server.client_runs import ClientRuns, Job
from headway.mcp_server.results import RUNS_LISTED, Result, listed, page_of, result_of
from headway.runs.progress import log_notices
from headway.runs.run import Run
from headway.text.sanitize import one_line

T = TypeVar("T")
Report = Callable[[str], Awaitable[None]]  # sends a progress notification

RUNS_AT_ONCE = 8
TOTAL_IN_RUNS = 10  # The total cap, if it is unset, is this many times the cap of one run.
QUIET_S = 5.0  # Progress is repeated this often, since many clients give up on a call that is silent.
STOPPING_S = 2.0
MESSAGE_CHARS = 300


class Calls:
    """Lives on one event loop. Whatever blocks is done on a thread."""

    def __init__(self, given: Mapping[str, Any], max_total_cost: float | None) -> None:
        self._given, self._max_total_cost = given, max_total_cost
        self._spent = self._reserved = 0.0
        self._slots = asyncio.Semaphore(RUNS_AT_ONCE)
        self._working: dict[asyncio.Task[Run], Job] = {}
        self._setup = self._set_up()

    def _set_up(self) -> "asyncio.Task[ClientRuns]":
        """Set up in the background, so that the client's first request need not wait for the index."""
        task = asyncio.create_task(in_thread(ClientRuns, self._given, log_notices))
        task.add_done_callback(_take_exception)
        return task

    async def call(self, arguments: Arguments, report: Report) -> Result:
        if self._setup.done() and self._setup.exception():  # The user may have mended the cause since.
            self._setup = self._set_up()
        runs = await _with_progress(self._setup, asyncio.Queue(), "Setting up and indexing", report)
        if stopping := [task for task, job in self._working.items() if job.execution.stop.requested]:
            await asyncio.wait(stopping, timeout=STOPPING_S)  # This call may be about one of them.
        match arguments:
            case Research():
                job = await in_thread(runs.research, arguments.goal, arguments.settings)
            case Check():
                job = await in_thread(runs.check, arguments.text, arguments.settings)
            case Resume():
                job = await in_thread(runs.resume, arguments.run, arguments.answer, arguments.settings)
            case _:
                assert isinstance(arguments, Show)
                return await in_thread(_show, runs, arguments)
        return await self._watch(runs, job, report)

    async def close(self) -> None:
        """Let the runs whose calls were cancelled come to a stop."""
        if self._working:
            await asyncio.wait(self._working, timeout=STOPPING_S)

    async def _watch(self, runs: ClientRuns, job: Job, report: Report) -> Result:
        loop, messages = asyncio.get_running_loop(), asyncio.Queue[str]()
        events: list[Event] = []

        def on_event(event: Event) -> None:
            events.append(event)
            if event.text:
                text = f"Started run {event.text}" if event.kind == "started" else event.text
                loop.call_soon_threadsafe(messages.put_nowait, one_line(text)[:MESSAGE_CHARS])

        # The task outlives a cancelled call, so that its cost is counted and its lock is let go.
        task = asyncio.create_task(self._execute(runs, job, on_event))
        self._working[task] = job
        task.add_done_callback(self._working.pop)
        task.add_done_callback(_take_exception)
        try:
            run = await _with_progress(task, messages, "Waiting to start", report)
        finally:
            job.execution.stop.request()
        # When there was nothing to do, only the notices say why.
        has_started = any(event.kind == "started" for event in events)
        return result_of(run, [] if has_started else [each.text for each in events if each.kind == "notice"])

    async def _execute(self, runs: ClientRuns, job: Job, on_event: Callable[[Event], None]) -> Run:
        async with self._slots:
            if job.execution.stop.requested:
                raise asyncio.CancelledError
            share = self._reserve(runs, job)
            try:
                return await in_thread(_run_to_end, job, on_event)
            except Stopped:
                raise asyncio.CancelledError from None
            finally:
                record = await in_thread(job.execution.handle.run_store.record)
                self._spent += (record["usage"]["cost_usd"] or 0.0) - job.paid if record else 0.0
                self._reserved -= share

    def _reserve(self, runs: ClientRuns, job: Job) -> float:
        """Set aside the most that the job can cost."""
        total = self._max_total_cost
        total = TOTAL_IN_RUNS * runs.policy.own.max_cost if total is None else total
        free = max(round(total - self._spent - self._reserved, 8), 0.0)
        share = max(job.execution.handle.settings.max_cost - job.paid, 0.0) if runs.call_cost else 0.0
        if round(share, 8) > free:
            raise UsageError(
                f"This run may cost ${share:.4f}, and ${free:.4f} is free of the server's total of "
                f"${total:g} (--max-total-cost). Give a lower max_cost, wait for other runs to end, or ask "
                "the user to restart the server."
            )
        self._reserved += share
        return share


def _run_to_end(job: Job, on_event: Callable[[Event], None]) -> Run:
    for event in job.execution.events():
        on_event(event)
    run: Run = event.run
    return run


async def _with_progress(
    task: "asyncio.Task[T]", messages: "asyncio.Queue[str]", text: str, report: Report
) -> T:
    """Wait for a task and report its messages, or else the latest again. Cancelling this spares the task."""
    while not task.done():
        message = asyncio.create_task(messages.get())
        try:
            await asyncio.wait([task, message], timeout=QUIET_S, return_when=asyncio.FIRST_COMPLETED)
        finally:
            has_news = not message.cancel()
        text = message.result() if has_news else text
        if has_news or not task.done():
            await report(text)
    while not messages.empty():
        await report(messages.get_nowait())
    return task.result()


def _take_exception(task: "asyncio.Task[Any]") -> None:
    """Keep asyncio from logging the error of a task that no call is waiting for."""
    if not task.cancelled():
        task.exception()


def _show(runs: ClientRuns, arguments: Show) -> Result:
    run = runs.load(arguments.run)
    if (arguments.part, arguments.start) != ("answer", 0):
        return page_of(run, arguments.part, arguments.start)
    result = result_of(run)
    if not arguments.run:
        others = (record for record in runs.records() if record["name"] != run.id)
        result["other_runs"] = [*map(listed, islice(others, RUNS_LISTED))]
    return result
