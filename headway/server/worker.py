"""What Aegra runs for each job, and again on another worker if this one dies."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import Any

from aegra_api.core.database import db_manager
from langchain_core.runnables import RunnableConfig
from langgraph.runtime import Runtime

from headway.checkpoints.run_store import RunStore
from headway.graph.builder import LIMITS, build
from headway.graph.resource_cache import ResourceCache
from headway.research.run_handle import RunHandle
from headway.server.policy import POLICY
from headway.server.served_run import ServedRun


class JobResourceCache(ResourceCache):
    """Holds the one run that a job executes."""

    def __init__(self, handle: RunHandle) -> None:
        super().__init__({"docs": handle.settings.docs, "trace": handle.settings.trace})
        self._handle = handle

    def handle(self, run_id: str, runtime: Runtime[Any]) -> RunHandle:
        return self._handle


@asynccontextmanager
async def graph(config: RunnableConfig) -> AsyncGenerator[Any]:
    run_store = RunStore(db_manager.get_store(), config["configurable"]["thread_id"])
    handle = await asyncio.to_thread(ServedRun, POLICY.get(), run_store, {})
    try:
        yield build(JobResourceCache(handle)).compile(name="headway").with_config(LIMITS)
    finally:
        # Cancelling a job, as on a lost lease, does not reach the threads that its nodes run on.
        handle.stop.request()
