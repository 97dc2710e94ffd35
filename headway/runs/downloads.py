"""What this machine remembers of a run on a server: where its files go, and which of them it has."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from headway.answers.export.output_folder import publish
from headway.checkpoints.published_files import ledger
from headway.checkpoints.run_records import RunRecord, id_for, label
from headway.checkpoints.storage import Storage
from headway.errors import UsageError
from headway.home import files_folder

RECEIPTS = ("receipts",)


class DownloadRecord:
    def __init__(self, storage: Storage, record: RunRecord) -> None:
        self.storage, self.record = storage, record
        # Not by address: a run is the same through any worker, and two servers may use one name.
        self.key = id_for(f"{record['id']}/{record['created']}")
        item = storage.store.get(RECEIPTS, self.key)
        self.kept: dict[str, Any] = item.value if item else {}

    def note(self, server: str, out: Path | None) -> None:
        self._keep(server=server, name=label(self.record), at=time.time(), **{"out": str(out)} if out else {})

    def files(self, names: list[str], download: Callable[[str], bytes]) -> list[str]:
        """Where the files are here. They are fetched again only if they have changed or gone."""
        folder = self.kept.get("out") or str(files_folder(self.storage.database.home, self.key))
        version, paths = [folder, self.record["head"]], self.kept.get("paths", [])
        if self.kept.get("version") != version or not all(Path(path).exists() for path in paths):
            contents = {name: download(name) for name in names}
            placed = publish(Path(folder), contents, *ledger(self.storage.store, self.key))
            self._keep(version=version, paths=[str(path) for path in placed.values()])
        return list(self.kept["paths"])

    def _keep(self, **changes: Any) -> None:
        self.kept |= changes
        self.storage.store.put(RECEIPTS, self.key, self.kept, index=False)


def last_name(storage: Storage, server: str) -> str:
    """This machine's last run there, not the team's."""
    receipts = [kept for kept in storage.database.items(RECEIPTS).values() if kept.get("server") == server]
    if not receipts:
        raise UsageError(f"No run on {server} was begun from here. Give the run's name or id.")
    return str(max(receipts, key=lambda kept: kept["at"])["name"])
