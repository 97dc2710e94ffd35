"""One run's part of the LangGraph store: its record, journal, pages and result."""

import base64
import hashlib
import json
import time
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from headway.checkpoints.journal import Entry, Journal, chain
from headway.checkpoints.run_records import RUNS, RunRecord
from headway.state import plain_json

if TYPE_CHECKING:
    from langgraph.store.base import BaseStore

EVERYTHING = 2**31 - 1  # pages of a search would overlap, as stores order them by a time that can tie
PACKED_FROM = 1500  # bytes


def namespace(run_id: str, part: str) -> tuple[str, ...]:
    return ("run", run_id, part)


def _packed(value: dict[str, Any]) -> dict[str, Any]:
    """Long values are compressed. A store takes only JSON, hence the base 64."""
    data = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
    return {"zlib": base64.b64encode(zlib.compress(data)).decode()} if len(data) > PACKED_FROM else value


def unpacked(value: dict[str, Any]) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(value["zlib"]))) if "zlib" in value else value


class RunStore:
    def __init__(self, store: "BaseStore", run_id: str, redact: Callable[[str], str] = str) -> None:
        self.store = store
        self.run_id = run_id
        self.redact = redact
        self._entries: dict[str, Entry] = {}

    def get(self, part: str, key: str) -> dict[str, Any] | None:
        item = self.store.get(namespace(self.run_id, part), key)
        return unpacked(item.value) if item else None

    def put(self, part: str, key: str, value: Any) -> Any:
        value = plain_json(value, self.redact)
        self.store.put(namespace(self.run_id, part), key, _packed(value), index=False)
        return value

    def all(self, part: str) -> dict[str, Any]:
        items = self.store.search(namespace(self.run_id, part), limit=EVERYTHING)
        return {item.key: unpacked(item.value) for item in items}

    def record(self) -> RunRecord | None:
        item = self.store.get(RUNS, self.run_id)
        return cast(RunRecord, item.value) if item else None

    def save_record(self, record: RunRecord) -> None:
        self.store.put(RUNS, self.run_id, plain_json(record, self.redact), index=False)

    def update_record(self, **changes: Any) -> None:
        if record := self.record():
            self.save_record(cast(RunRecord, {**record, **changes, "updated": time.time()}))

    def entry(self, key: str) -> Entry | None:
        if key not in self._entries and (stored := self.get("journal", key)):
            self._entries[key] = cast(Entry, stored)
        return self._entries.get(key)

    def add(self, entry: Entry) -> None:
        self._entries[entry["key"]] = self.put("journal", entry["key"], entry)

    def journal(self, head: str) -> Journal:
        try:
            return Journal(chain(self._entries, head))
        except KeyError:  # written by an earlier process, or by another worker
            self._entries.update(self.all("journal"))
            return Journal(chain(self._entries, head))

    def keep_document(self, url: str, document: dict[str, Any]) -> None:
        self.put("documents", _key(url), document)

    def document(self, url: str) -> dict[str, Any] | None:
        return self.get("documents", _key(url))

    def copy_documents(self, source: "RunStore", urls: set[str]) -> None:
        for key in map(_key, urls):
            if stored := source.get("documents", key):
                self.put("documents", key, stored)


def _key(url: str) -> str:
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:20]
