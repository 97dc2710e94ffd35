"""The planner that needs no model: read the addresses in the goal, or else search for it."""

import re
from collections.abc import Collection

from headway.models.replies import Reply, TaskReply
from headway.text.urls import url_pattern

_NUMBERED = re.compile(r"^\d+\. (.+)$", re.MULTILINE)
SEARCHES = ("search_docs", "search")


def plan_by_keywords(goal: str, tools: Collection[str]) -> Reply:
    searches = [tool for tool in SEARCHES if tool in tools] or [tool for tool in ("arxiv",) if tool in tools]
    tasks = []
    for part in _NUMBERED.findall(goal) if goal.startswith("1. ") else [goal]:
        question = url_pattern().sub("", part).strip()
        reads = [{"url": url, "question": question} for url in url_pattern().findall(part)]
        calls = [("read", args) for args in reads] or [(tool, {"query": question}) for tool in searches]
        tasks += [TaskReply(purpose=question[:200], tool=tool, args=args) for tool, args in calls]
    return Reply(assessment="Planned by keyword, with no model.", tasks=tasks)
