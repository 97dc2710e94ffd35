"""Downloads the files of a run on a server, and records locally where they were saved."""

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

DOWNLOADS = ("receipts",)  # the store namespace, as existing databases spell it


class DownloadRecord:
    def __init__(self, storage: Storage, record: RunRecord) -> None:
        self.storage, self.record = storage, record
        # The key omits the address, since any worker serves the run. The time tells two servers apart.
        self.key = id_for(f"{record['id']}/{record['created']}")
        item = storage.store.get(DOWNLOADS, self.key)
        self.stored: dict[str, Any] = item.value if item else {}

    def save(self, server: str, out: Path | None) -> None:
        self._update(
            server=server, name=label(self.record), at=time.time(), **{"out": str(out)} if out else {}
        )

    def files(self, names: list[str], download: Callable[[str], bytes]) -> list[str]:
        """Return the local paths of the files, downloading them if they have changed or are missing."""
        folder = self.stored.get("out") or str(files_folder(self.storage.database.home, self.key))
        version, paths = [folder, self.record["head"]], self.stored.get("paths", [])
        if self.stored.get("version") != version or not all(Path(path).exists() for path in paths):
            contents = {name: download(name) for name in names}
            private = Path(folder).is_relative_to(self.storage.database.home)
            placed = publish(Path(folder), contents, *ledger(self.storage.store, self.key), private=private)
            self._update(version=version, paths=[str(path) for path in placed.values()])
        return list(self.stored["paths"])

    def _update(self, **changes: Any) -> None:
        self.stored |= changes
        self.storage.store.put(DOWNLOADS, self.key, self.stored, index=False)


def last_name(storage: Storage, server: str) -> str:
    """The name of the last run that this machine started or resumed on the server."""
    records = [
        stored for stored in storage.database.items(DOWNLOADS).values() if stored.get("server") == server
    ]
    if not records:
        raise UsageError(f"No run on {server} was begun from here. Give the run's name or id.")
    return str(max(records, key=lambda stored: stored["at"])["name"])
