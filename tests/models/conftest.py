import pytest

from headway.models import client, retry
from headway.models.client import connect
from headway.settings import Settings
from tests.standins.model import KEY


@pytest.fixture(autouse=True)
def empty_endpoint_cache(monkeypatch):
    """A stand-in may get an earlier one's port, and must not inherit what was learned about it."""
    monkeypatch.setattr(client, "_endpoint_cache", {})


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait between attempts. No time passes in them."""
    recorded = []

    async def sleep(seconds):
        recorded.append(seconds)

    monkeypatch.setattr(retry, "sleep", sleep)
    return recorded


@pytest.fixture
def reach(monkeypatch):
    """Connect to a model through its provider's real client, which is pointed at the URL."""

    def reach(spec, url, **settings):
        for variable in ("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST", "AWS_ENDPOINT_URL"):
            monkeypatch.setenv(variable, url)
        for variable in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(variable, KEY)
        for variable in ("AWS_PROFILE", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_BEARER_TOKEN_BEDROCK"):
            monkeypatch.delenv(variable, raising=False)
        monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        keys = dict.fromkeys(("openai_api_key", "anthropic_api_key", "google_api_key"), KEY)
        return connect(Settings(model=spec, openai_base_url=f"{url}/v1", **keys, **settings))

    return reach
