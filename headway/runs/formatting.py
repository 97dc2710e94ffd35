"""Formats usage, counts and tasks for display."""

from headway.state import Task, Usage

MARKS = {"open": "[ ]", "ready": "[>]", "done": "[x]", "failed": "[!]", "dropped": "[-]"}


def cost(usage: Usage) -> str:
    return "cost unknown" if usage["cost_usd"] is None else f"${usage['cost_usd']:.4f}"


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def spend(usage: Usage) -> str:
    calls = f"{count(usage['model_calls'], 'model call')}, {count(usage['tool_calls'], 'tool call')}"
    tokens = count(usage["input_tokens"] + usage["output_tokens"], "token")
    return f"{calls}, {tokens}, {cost(usage)}, {usage['seconds']:.1f} s"


def task_line(task: Task) -> str:
    times = f" x{task['times']}" if task["times"] > 1 else ""
    after = f", after {' and '.join(task['after'])}" if task["after"] else ""
    purpose = " ".join(task["purpose"].split())
    return f"{MARKS[task['status']]} {task['id']} {purpose} ({task['tool']}{times}{after})"
