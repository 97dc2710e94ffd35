"""A run on a server. Nothing of it is on any worker's disk, so any worker can go on with it."""

import base64
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from headway.checkpoints.run_store import RunStore
from headway.research.resources import Objects, RunHandle
from headway.server.policy import Policy


class ServedRun(RunHandle):
    def __init__(self, policy: Policy, run_store: RunStore, asked: Mapping[str, Any]) -> None:
        """With the client's earlier settings, and over them those that it has now `asked` for."""
        self.chosen = (run_store.get("client", "settings") or {}) | policy.admit(asked)
        settings = policy.settings(self.chosen)
        super().__init__(RunStore(run_store.store, run_store.run_id, settings.redact), settings, Objects())
        # Aegra's lease says who has the run. A stalled worker would keep a file lock after losing that.
        self.lock = nullcontext()

    def keep_chosen(self) -> None:
        self.run_store.put("client", "settings", self.chosen)

    def publish(self, files: Mapping[str, bytes]) -> list[str]:
        plain = RunStore(self.run_store.store, self.run_store.run_id)  # redaction could only damage base64
        for name, content in files.items():
            plain.put("files", name, {"base64": base64.b64encode(content).decode()})
        return list(files)


def published(run_store: RunStore, name: str) -> bytes | None:
    stored = run_store.get("files", name)
    return base64.b64decode(stored["base64"]) if stored else None
