"""Records replies.json from the model at OPENAI_BASE_URL: python -m tests.e2e.record_replies [JOB...]"""

import json
import os
import sys
import tempfile
from pathlib import Path

import httpx

from headway import Agent
from tests.e2e import jobs
from tests.e2e.pages import PAGES
from tests.standins.model import ModelServer, completion, prompt_of
from tests.standins.verifier import claims, is_request
from tests.standins.web import Web

REPLIES = Path(__file__).with_name("replies.json")
PATIENCE_S = 3600


def verifier_key(prompt):
    """The verifier's calls run in parallel, so each reply is kept under the first claim that it is about."""
    return claims(prompt)[0].text


class Recorder(ModelServer):
    """Passes each request on to the real model, and keeps its reply."""

    def __init__(self, web_url):
        super().__init__()
        self.web_url, self.recorded = web_url, {"replies": [], "verifier": {}}

    def respond(self, request):
        headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
        url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
        body = httpx.post(url, json=request.json, headers=headers, timeout=PATIENCE_S).json()
        text, prompt = body["choices"][0]["message"]["content"], prompt_of(request)
        if is_request(prompt):
            self.recorded["verifier"][verifier_key(prompt)] = text
        else:
            self.recorded["replies"].append(text.replace(self.web_url, "{web}"))
        return completion(text, usage=(body["usage"]["prompt_tokens"], body["usage"]["completion_tokens"]))


def record(name):
    with tempfile.TemporaryDirectory() as scratch, Web(PAGES) as web, Recorder(web.url) as model:
        goal, settings = jobs.set_up(name, web, Path(scratch))
        patience = {"model_timeout": PATIENCE_S, "max_seconds": 4 * PATIENCE_S}
        run = Agent(home=Path(scratch, "home"), **settings, **model.settings(), **patience).run(goal)
    print(f"{name}: {run!r} {run.usage}\n{run.answer}", flush=True)
    return {"status": run.status, "calls": run.usage["model_calls"]} | model.recorded


if __name__ == "__main__":
    for job in sys.argv[1:] or jobs.GOALS:
        result = record(job)
        recorded = json.loads(REPLIES.read_text(encoding="utf-8")) | {job: result}
        REPLIES.write_text(json.dumps(recorded, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
