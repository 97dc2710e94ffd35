"""The plans that code makes without a model."""

import re
from collections.abc import Collection

from headway.models.replies import Reply, TaskReply
from headway.text.urls import url_pattern

_NUMBERED = re.compile(r"^\d+\. (.+)$", re.MULTILINE)
SEARCHES = ("search_docs", "search")


def _parts(goal: str) -> list[str]:
    """Split the numbered list into which several goals are joined."""
    return _NUMBERED.findall(goal) if goal.startswith("1. ") else [goal]


def plan_by_keywords(goal: str, tools: Collection[str]) -> Reply:
    """Read the addresses in the goal, or search for its words if it has none."""
    searches = [tool for tool in SEARCHES if tool in tools] or [tool for tool in ("arxiv",) if tool in tools]
    tasks = []
    for part in _parts(goal):
        question = url_pattern().sub("", part).strip()
        reads = [{"url": url, "question": question} for url in url_pattern().findall(part)]
        calls = [("read", args) for args in reads] or [(tool, {"query": question}) for tool in searches]
        tasks += [TaskReply(purpose=question[:200], tool=tool, args=args) for tool, args in calls]
    return Reply(assessment="Planned by keyword, with no model.", tasks=tasks)


def plan_document_search(goal: str) -> Reply:
    """Search only the user's documents, since a goal may be too private to send to the web."""
    tasks = [TaskReply(tool="search_docs", args={"query": part}) for part in _parts(goal)]
    return Reply(assessment="Searching the documents for the goal first.", tasks=tasks)
