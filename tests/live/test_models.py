"""One small paid run with each hosted model, on the example documents.

To check other models, list them in LIVE_MODELS, such as LIVE_MODELS=openai:NAME,ollama:NAME.
"""

import os

import pytest

from headway import Agent
from headway.models.providers import DEFAULT_MODEL
from headway.settings import Settings, variable
from tests.e2e.pages import LIBRARY

pytestmark = [pytest.mark.live, pytest.mark.timeout(300)]

USUAL = f"{DEFAULT_MODEL},anthropic:claude-sonnet-5-5,gemini:gemini-3.5-flash"
KEYS = {"openai": "openai_api_key", "anthropic": "anthropic_api_key", "gemini": "google_api_key"}


@pytest.mark.parametrize("model", (os.environ.get("LIVE_MODELS") or USUAL).split(","))
def test_a_model_plans_and_gives_a_cited_answer(model):
    provider, settings = model.partition(":")[0], Settings()
    other_way = {"openai": settings.openai_base_url, "gemini": os.environ.get("GEMINI_API_KEY")}.get(provider)
    if (key := KEYS.get(provider)) and not (getattr(settings, key) or other_way):
        pytest.skip(f"To check {model}, set {variable(key)}.")
    limits = {"max_calls": 7, "max_cost": 0.25, "max_seconds": 240}
    agent = Agent(model, fallback_model="none", docs=[LIBRARY], web=False, **limits)
    run = agent.run("What was Evans Chebet's winning time in Boston?")
    assert run.status == "complete", run.reason
    assert "2:06:51" in run.answer
    assert run.sources[0]["url"].endswith("boston-marathon.txt")
