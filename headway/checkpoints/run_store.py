"""One run's part of the LangGraph store: its record, journal, pages and result."""

import base64
import hashlib
import json
import time
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import JournalEvent, decode, encode
from headway.checkpoints.run_records import RUNS, RunRecord
from headway.errors import UsageError
from headway.state import plain_json

if TYPE_CHECKING:
    from langgraph.store.base import BaseStore

EVERYTHING = 2**31 - 1  # A search limit. Paging would miss items, since stores order by a time that can tie.
PACKED_FROM = 1500  # bytes


def namespace(run_id: str, part: str) -> tuple[str, ...]:
    return ("run", run_id, part)


def _packed(value: dict[str, Any]) -> dict[str, Any]:
    """Compress a long value. The result is in base 64, because a store takes only JSON."""
    data = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
    return {"zlib": base64.b64encode(zlib.compress(data)).decode()} if len(data) > PACKED_FROM else value


def unpacked(value: dict[str, Any]) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(value["zlib"]))) if "zlib" in value else value


class RunStore:
    """Reads and writes one run's data. Configured keys are removed from all that it writes."""

    def __init__(self, store: "BaseStore", run_id: str, redact: Callable[[str], str] = str) -> None:
        self.store = store
        self.run_id = run_id
        self.redact = redact
        self._events: dict[str, JournalEvent] = {}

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

    def event(self, key: str) -> JournalEvent | None:
        if key not in self._events and (stored := self.get("journal", key)):
            self._events[key] = decode(stored)
        return self._events.get(key)

    def add(self, event: JournalEvent) -> None:
        self._events[event.key] = decode(self.put("journal", event.key, encode(event)))

    def journal(self, head: str) -> Journal:
        try:
            return Journal.ending_at(head, self._events)
        except KeyError:  # An earlier process or another worker wrote some of the events.
            self._events |= {key: decode(stored) for key, stored in self.all("journal").items()}
        try:
            return Journal.ending_at(head, self._events)
        except KeyError:
            raise UsageError(
                f"The journal of run {self.run_id} is not in the store, so the run cannot go on. "
                "It was deleted, or kept in another home folder or store. Use that one, or start again."
            ) from None

    def save_document(self, url: str, document: dict[str, Any]) -> None:
        self.put("documents", _key(url), document)

    def document(self, url: str) -> dict[str, Any] | None:
        return self.get("documents", _key(url))

    def copy_documents(self, source: "RunStore", urls: set[str]) -> None:
        for key in map(_key, urls):
            if stored := source.get("documents", key):
                self.put("documents", key, stored)


def _key(url: str) -> str:
    return hashlib.sha256(url.encode(errors="replace")).hexdigest()[:20]
