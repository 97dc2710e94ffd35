"""with_langchain.py plain|middleware|deep GOAL. With CHECKPOINTS set, the run is kept in that SQLite file."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from langchain_openai import ChatOpenAI
from web_tools import forgiving, read, search

CALL_LIMIT = 20


def checkpointer() -> AbstractContextManager[Any]:
    if "CHECKPOINTS" not in os.environ:
        return nullcontext()
    from langgraph.checkpoint.sqlite import SqliteSaver

    return SqliteSaver.from_conn_string(os.environ["CHECKPOINTS"])


def agent(kind: str, saver: Any) -> Any:
    model = ChatOpenAI(model=os.environ["MODEL"], use_responses_api=False)
    if kind == "deep":
        from deepagents import create_deep_agent

        return create_deep_agent(model, [forgiving(search), forgiving(read)], checkpointer=saver)
    from langchain.agents import create_agent

    if kind == "plain":
        return create_agent(model, [forgiving(search), forgiving(read)], checkpointer=saver)
    from langchain.agents.middleware import (
        ModelCallLimitMiddleware,
        ModelRetryMiddleware,
        ToolRetryMiddleware,
    )

    middleware: list[Any] = [
        ModelCallLimitMiddleware(run_limit=CALL_LIMIT),
        ModelRetryMiddleware(),
        ToolRetryMiddleware(),
    ]
    return create_agent(model, [search, read], middleware=middleware, checkpointer=saver)


if __name__ == "__main__":
    kind, goal = sys.argv[1:]
    with checkpointer() as saver:
        state = agent(kind, saver).invoke({"messages": goal}, {"configurable": {"thread_id": "1"}})
    print(state["messages"][-1].content)
