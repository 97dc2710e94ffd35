"""What Aegra runs for each job, and again on another worker if this one dies."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import Any

from aegra_api.core.database import db_manager
from langchain_core.runnables import RunnableConfig
from langgraph.store.base import BaseStore

from headway.checkpoints.run_store import Shelf
from headway.graph.builder import LIMITS, build
from headway.graph.resource_cache import Host
from headway.research.resources import Session
from headway.server.policy import POLICY
from headway.server.served_run import ServedSession


class JobHost(Host):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def session(self, run_id: str, store: BaseStore, context: Any) -> Session:
        return self._session


@asynccontextmanager
async def graph(config: RunnableConfig) -> AsyncGenerator[Any]:
    shelf = Shelf(db_manager.get_store(), config["configurable"]["thread_id"])
    session = await asyncio.to_thread(ServedSession, POLICY.get(), shelf, {})
    try:
        yield build(JobHost(session)).compile(name="headway").with_config(LIMITS)
    finally:
        # Cancelling a job, as on a lost lease, does not reach the threads that its nodes run on.
        session.stop.request()
