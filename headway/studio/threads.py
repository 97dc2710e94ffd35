"""Keeps the list of threads that Studio's server has in memory in step with the runs in the database.

The server's HTTP API cannot set a thread's dates, status or values, so this writes to the list itself.
"""

import asyncio
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid5

from headway.checkpoints.run_records import RunRecord, all_runs, id_for, label
from headway.runs.execution import on_thread
from headway.studio.entry_points import NAME, for_reading, storage

Thread = dict[str, Any]
STATUSES = {"running": "busy", "waiting": "interrupted", "interrupted": "interrupted", "failed": "error"}


async def refresh() -> None:
    from langgraph_runtime_inmem.database import connect

    async with connect() as connection:
        memory = connection.store
        before = {thread["thread_id"]: dict(thread) for thread in memory["threads"]}
        changes = await asyncio.to_thread(_changes, before)
        threads = {thread["thread_id"]: thread for thread in memory["threads"]}
        active = {run["thread_id"] for run in memory["runs"] if run["status"] in ("pending", "running")}
        for id, change in changes.items():
            if id in active or threads.get(id) != before.get(id):  # the server's own entry is newer
                continue
            if change is None:
                del threads[id]
                memory["runs"] = [run for run in memory["runs"] if run["thread_id"] != id]
            else:
                threads.setdefault(id, {}).update(change)
        memory["threads"][:] = threads.values()


async def forget_all() -> None:
    """Empty the server's lists before it saves them at exit, or a run's text would outlive its deletion."""
    from langgraph_runtime_inmem.database import connect

    async with connect() as connection:
        connection.store["threads"], connection.store["runs"] = [], []


def _changes(threads: dict[UUID, Thread]) -> dict[UUID, Thread | None]:
    """Return the threads whose latest run has changed, and None for those whose runs were deleted."""
    records = reversed(all_runs(storage().database))
    latest = {UUID(r["thread"]): r for r in records if id_for(r["thread"]) == r["thread"]}
    changes: dict[UUID, Thread | None] = {
        id: None
        for id, thread in threads.items()
        if id not in latest and "run_id" in (thread["values"] or {})
    }
    for id, record in latest.items():
        known = threads.get(id)
        if not known or known["status"] == "busy" or known["updated_at"] < _time(record["updated"]):
            changes[id] = _thread(record, known or {})
    return changes


def _thread(record: RunRecord, known: Thread) -> Thread:
    from langgraph_api.graph import NAMESPACE_GRAPH

    state = for_reading().get_state(on_thread(record["thread"]))
    ours = {"graph_id": NAME, "assistant_id": str(uuid5(NAMESPACE_GRAPH, NAME))}
    return {
        "thread_id": UUID(record["thread"]),
        "created_at": known.get("created_at") or _time(record["created"]),
        "updated_at": _time(record["updated"]),
        "state_updated_at": _time(record["updated"]),
        "metadata": ours | known.get("metadata", {}) | {"run": label(record)},
        "config": known.get("config", {}),
        "status": STATUSES.get(record["status"], "idle"),
        "error": None,
        "values": {"goal": record["goal"], "run_id": record["id"]} | state.values,
        "interrupts": {
            task.id: [{"id": asked.id, "value": asked.value} for asked in task.interrupts]
            for task in state.tasks
            if task.interrupts
        },
    }


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
