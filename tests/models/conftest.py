import pytest

from headway.models import client


@pytest.fixture(autouse=True)
def nothing_learned(monkeypatch):
    """A later stand-in may be given an earlier one's port."""
    monkeypatch.setattr(client, "_open", {})
