"""Bytes on disk after a run of so many steps, each bringing 4,000 new characters. The model is scripted."""

import json
import random
import string
import tempfile
from pathlib import Path

from headway import Agent
from tests.standins.chat_model import ListModel

CHARS = 4000


def text_of(step: int) -> str:
    """Random words, which compress worse than prose does."""
    chance = random.Random(step)
    words = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9))) for _ in range(CHARS))
    return " ".join(words)[:CHARS]


def bytes_after(steps: int, home: Path) -> int:
    def fetch(step: int) -> str:
        """Fetch the next part."""
        return text_of(step)

    def round(step: int) -> dict[str, object]:
        task = {"purpose": f"Fetch part {step}", "tool": "fetch", "args": {"step": step}}
        return {"assessment": f"Parts up to {step} are in; the next one is needed.", "tasks": [task]}

    replies = [*map(round, range(steps)), {"answer": {"text": "All the parts were read [E1]."}}]
    model = ListModel(responses=[json.dumps(reply) for reply in replies])
    agent = Agent(model, tools=[fetch], web=False, home=home, max_calls=steps + 3, max_tool_calls=steps)
    run = agent.run("Read all the parts.")
    assert run.usage["tool_calls"] == steps, run.reason
    return sum(path.stat().st_size for path in home.glob("headway.db*"))


if __name__ == "__main__":
    for steps in (20, 200):
        with tempfile.TemporaryDirectory() as home:
            print(f"{steps} steps: {bytes_after(steps, Path(home)) / 1e6:.2f} MB")
