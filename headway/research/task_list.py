"""The task list. The model proposes; code owns ids, order and status."""

import json
from collections.abc import Mapping, Sequence

from headway.guard import fingerprint
from headway.models.replies import TaskReply
from headway.state import MOST_TIMES, Task, TaskStatus
from headway.tools.tool import Tool

MOST_OPEN = 7
CLOSED_KEPT = 5


def is_open(task: Task) -> bool:
    return task["status"] in ("open", "ready")


def having_status(tasks: Sequence[Task], status: str) -> list[Task]:
    return [task for task in tasks if task["status"] == status]


def marked(tasks: Sequence[Task], having: Sequence[str], status: TaskStatus) -> list[Task]:
    return [task | {"status": status} if task["status"] in having else task for task in tasks]


def next_number(tasks: Sequence[Task]) -> int:
    return max((int(task["id"][1:]) for task in tasks), default=0) + 1


def describe(task: Task) -> str:
    args = "(args to be filled in)" if task["args"] is None else json.dumps(task["args"], ensure_ascii=False)
    times = f" ×{task['times']}" if task["times"] > 1 else ""
    after = f", after {' and '.join(task['after'])}" if task["after"] else ""
    return f"{task['id']} {task['purpose']}: {task['tool']} {args[:300]}{times}{after}"


def _as_id(label: str) -> str:
    label = label.strip().upper()
    return f"T{label}" if label.isdigit() else label


def revise(
    tasks: Sequence[Task], proposed: Sequence[TaskReply], drop: Sequence[str], tools: Mapping[str, Tool]
) -> tuple[list[Task], int]:
    """Return the list with a reply's changes, and how many new tasks were left out because it was full."""
    dropped = set(map(_as_id, drop))
    listed: dict[str, Task] = {
        task["id"]: task | {"status": "dropped" if task["id"] in dropped else "open"}
        if is_open(task)
        else task
        for task in tasks
    }
    ids = {id: id for id in listed}  # from the model's labels to the ids that code gives
    left_out = 0
    for position, proposal in enumerate(proposed):
        label = _as_id(proposal.id) or f"T{next_number(tasks) + position}"
        old = next((task for task in tasks if task["id"] == label and is_open(task)), None)
        id = old["id"] if old else f"T{next_number(list(listed.values()))}"
        task = _task(id, proposal, old, ids, tools)
        others = [other for other in listed.values() if is_open(other) and other["id"] != id]
        if duplicate := None if old else _duplicate(task, others, tools):
            ids[label] = duplicate["id"]
        elif len(others) >= MOST_OPEN:
            left_out += 1
        else:
            listed[id], ids[label] = task, id
    return list(listed.values()), left_out


def _task(
    id: str, new: TaskReply, old: Task | None, ids: Mapping[str, str], tools: Mapping[str, Tool]
) -> Task:
    name = new.tool or (old["tool"] if old else "")
    tool = tools.get(name)
    # Waiting only for earlier tasks rules out cycles.
    after = [
        ids[label] for label in map(_as_id, new.after) if label in ids and int(ids[label][1:]) < int(id[1:])
    ]
    needs_args = bool(tool and tool.schema.get("required"))
    unknown = not new.args and (
        needs_args or (new.args is None and after and tool and tool.schema.get("properties"))
    )
    texts = (value for value in (new.args or {}).values() if value and isinstance(value, str))
    return Task(
        id=id,
        purpose=(new.purpose or (old["purpose"] if old else next(texts, name)))[:200],
        tool=name[:100],
        args=None if unknown else new.args or {},
        after=after,
        times=1 if tool is None or tool.read_only else max(1, min(new.times, MOST_TIMES)),
        status="open",
    )


def _duplicate(task: Task, others: Sequence[Task], tools: Mapping[str, Tool]) -> Task | None:
    if task["args"] is None or task["tool"] not in tools or not tools[task["tool"]].read_only:
        return None
    call = fingerprint(task["tool"], task["args"])
    return next(
        (o for o in others if o["args"] is not None and fingerprint(o["tool"], o["args"]) == call), None
    )


def runnable(tasks: Sequence[Task]) -> list[Task]:
    waiting = {task["id"] for task in tasks if is_open(task)}
    return [t for t in tasks if is_open(t) and t["args"] is not None and waiting.isdisjoint(t["after"])]


def mark_ready(tasks: Sequence[Task], calls_left: int) -> list[Task]:
    """Mark as ready the tasks that can run now, as far as the budget of tool calls covers them."""
    ready: dict[str, Task] = {}
    for task in runnable(tasks):
        if times := max(0, min(task["times"], calls_left)):
            ready[task["id"]] = task | {"status": "ready", "times": times}
            calls_left -= times
    return [ready.get(task["id"], task) for task in tasks]


def prune(tasks: Sequence[Task]) -> list[Task]:
    """Drop all but the latest closed tasks, so that the state does not grow. The journal has them all."""
    old = {task["id"] for task in [task for task in tasks if not is_open(task)][:-CLOSED_KEPT]}
    return [task for task in tasks if task["id"] not in old]
