"""A run on a server. Nothing of it is on any worker's disk, so any worker can go on with it."""

import base64
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from headway.checkpoints.run_store import Shelf
from headway.research.resources import Objects, Session
from headway.server.policy import Policy


class ServedSession(Session):
    def __init__(self, policy: Policy, shelf: Shelf, asked: Mapping[str, Any]) -> None:
        """With the client's earlier settings, and over them those that it has now `asked` for."""
        self.chosen = (shelf.get("client", "settings") or {}) | policy.admit(asked)
        settings = policy.settings(self.chosen)
        super().__init__(Shelf(shelf.store, shelf.run_id, settings.redact), settings, Objects())
        # Aegra's lease says who has the run. A stalled worker would keep a file lock after losing that.
        self.lock = nullcontext()

    def keep_chosen(self) -> None:
        self.shelf.put("client", "settings", self.chosen)

    def publish(self, files: Mapping[str, bytes]) -> list[str]:
        plain = Shelf(self.shelf.store, self.shelf.run_id)  # redaction could only damage base64
        for name, content in files.items():
            plain.put("files", name, {"base64": base64.b64encode(content).decode()})
        return list(files)


def published(shelf: Shelf, name: str) -> bytes | None:
    stored = shelf.get("files", name)
    return base64.b64decode(stored["base64"]) if stored else None
