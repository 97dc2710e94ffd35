"""Reads what older formats stored.

Data is upgraded as it is read and never rewritten. So one piece of code serves SQLite, a server's Postgres
and the replies of an older server, and an upgrade cannot be interrupted halfway.
"""

from typing import Any

from headway.state import NodeName, State

# Keys that only the state of format 1 had. LangGraph warns of a pending write to a key that it does not know.
REMOVED_STATE_KEYS = {"drafted"}

# A format 1 event had no tag. The first of these keys that it has tells its type.
_FORMAT_1_TYPES = {
    "call": "call",
    "reply": "reply",
    "section": "section",
    "exchange": "exchange",
    "branches": "join",
    "earlier": "follow_up",
    "direct": "direct",
    "halt": "section_failed",
    "problems": "repair",
    "resumed": "resumed",
    "forked": "forked",
}


def upgrade_event(stored: dict[str, Any]) -> dict[str, Any]:
    """Return a stored journal event in the current format."""
    if "type" in stored:
        return stored
    event = dict(stored)
    key = next((key for key in _FORMAT_1_TYPES if key in event), None)
    match key:
        case None if "passages" in event:
            return event | {"type": "recalled" if "step" in event else "computed"}
        case None:
            return event | {"type": "step"}
        case "call" | "reply" | "section" | "exchange":
            event.update(event.pop(key))
        case "direct":
            event["evidence"] = event.pop(key)
        case "forked":
            event["run"] = event.pop(key)
        case "resumed":
            del event[key]
    return event | {"type": _FORMAT_1_TYPES[key]}


def next_node(state: State) -> NodeName:
    """Return the state's `next`. A format 1 checkpoint has none, which matters only once it is edited."""
    if "next" in state:
        return state["next"]
    if state["status"] != "running":
        return "__end__"
    if state["question"]:
        return "ask_human"
    return "change_strategy" if state["verdict"] else "fallback" if state["halt"] else "act"
