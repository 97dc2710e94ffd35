import subprocess
import sys

import pytest

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(900)]

SCRIPT = """
import sys
from typing import Literal
from tests.models.asking import *

class Capital(BaseModel):
    city: Literal["Lyon", "Paris"]

settings = Settings(model=f"local:{sys.argv[1]}", context_window=2048)
asked = ask(connect(settings), lambda tokens: ("", "The capital of France?"), Capital, seconds=300)
print(type(asked.value).__name__, asked.usage["cost_usd"])
loads = []
story = ask(connect(settings, notify=loads.append), filling(), None, seconds=0.2)
print(story.failure.kind, loads)
"""


def test_a_local_model_obeys_a_schema_loads_once_and_exits_quietly_in_mid_reply(request):
    from tests.real_model.gguf import smollm2

    command = [sys.executable, "-c", SCRIPT, smollm2(request.config.cache.mkdir("models"))]
    done = subprocess.run(command, cwd=request.config.rootpath, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", "Capital 0\nbudget []\n")
