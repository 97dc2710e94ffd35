"""The jobs again, with replies that a capable model wrote from the prompts alone.

replies.json is model-written. It cites evidence by id, so a change to ranking or to the pages can outdate it.
record_replies.py makes it again.
"""

import json
from pathlib import Path

import pytest

from headway import Agent
from tests.e2e import jobs
from tests.e2e.record_replies import verifier_key

RECORDED = json.loads(Path(__file__).with_name("replies.json").read_text(encoding="utf-8"))
EXPECTED = {
    "world-cup": ("2010", ".csv"),
    "world-cup-throttled": ("2010", ".csv"),
    "world-cup-outage": ("unverified", ".csv"),
    "boston": ("2:06:51", "男子冠军.csv"),
    "seoul": ("4.2", "weather.txt"),
    "tokyo": ("くもり", "answer.md"),
    "hokkaido": ("毛ガニ", "result.txt"),
    "essay": ("Pulp Fiction", "answer.md"),
    "random": ("76", "random.txt"),
    "cards": ("18歳", "answer.md"),
    "two-hops": ("England", "answer.md"),
    "false-premise": ("2020", "answer.md"),
    "own-data": ("201,551", "answer.md"),
}


@pytest.mark.parametrize("name", jobs.GOALS)
def test_a_capable_models_replies_end_as_they_did_when_it_wrote_them(world, tmp_path, name):
    recorded = RECORDED[name]
    goal, settings = jobs.set_up(name, world.web, tmp_path)
    replies = (reply.replace("{web}", world.web.url) for reply in recorded["replies"])
    model = world.script(*replies, verifier=lambda prompt: recorded["verifier"][verifier_key(prompt)])
    run = Agent(**settings, **model.settings()).run(goal)
    assert (run.status, len(model.requests)) == (recorded["status"], recorded["calls"]), run.reason
    phrase, file = EXPECTED[name]
    assert phrase in jobs.file_named(run, file).read_text(encoding="utf-8")
