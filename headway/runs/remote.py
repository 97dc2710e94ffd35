"""Runs on a server, with the same methods as `Local`."""

import time
import uuid
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from headway.background import Stop, Stopped, in_thread, wait
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import decode
from headway.checkpoints.run_records import RunRecord, label, new_record
from headway.errors import HeadwayError
from headway.events import Event
from headway.research.resources import check_paths
from headway.runs.api_client import ApiClient, NoSuchRun, NotSent, Unreachable
from headway.runs.client_settings import ALLOWED, check_allowed
from headway.runs.downloads import DownloadRecord, last_name
from headway.runs.execution import GraphRunner
from headway.runs.local import RunTerms
from headway.runs.run import UNFINISHED, Run
from headway.runs.starting import check_name
from headway.settings import Settings, read_settings
from headway.state import checked_goal, plain_json

CLIENT_ONLY = {"server", "token", "out", "home"}
# A client's variables for models and addresses are ignored. Ignoring these would change what is researched.
REFUSED_VARIABLES = ("docs", "tool", "mcp")
FIRST_POLL_S = 0.1
SLOWEST_POLL_S = 0.5


class Remote:
    def __init__(self, runner: GraphRunner, overrides: Mapping[str, Any]) -> None:
        self.runner = runner
        self.client = ApiClient(self._settings(overrides)[0])

    def terms(self, overrides: Mapping[str, Any]) -> RunTerms:
        settings, asked = self._settings(overrides)
        terms = self.client.post("/terms", settings=asked)
        return RunTerms(settings.model_copy(update={"max_cost": terms["max_cost"]}), terms["call_cost"])

    def start(self, goals: str | Sequence[str], name: str | None, overrides: Mapping[str, Any]) -> "Watch":
        settings, asked = self._settings(overrides)
        name = str(uuid.uuid4()) if name is None else name
        body = {"goal": settings.redact(checked_goal(goals)), "settings": asked}
        return Watch(self, name, "start", body, settings.out)

    def resume(self, reference: str, answer: str | None, overrides: Mapping[str, Any]) -> "Watch":
        settings, asked = self._settings(overrides)
        body = {"answer": plain_json(answer, settings.redact), "settings": asked}
        return Watch(self, self._name(reference), "resume", body, settings.out)

    def record(self, name: str) -> RunRecord | None:
        try:
            record: RunRecord = self.client.get(_path(name))
        except NoSuchRun:
            return None
        return record

    def outdated_sources(self, name: str) -> str:
        """The files are on the server, so it is the server that compares them."""
        changes: str = self.client.get(f"{_path(name)}/outdated")["changes"]
        return changes

    def load(self, reference: str) -> Run:
        """Fetch the run's current state, and download its files."""
        path = _path(self._name(reference))
        found = self.client.get(f"{path}/result")
        record, stored = found["record"], found["result"]
        if stored and record["status"] not in UNFINISHED:
            stored["files"] = DownloadRecord(self.runner.storage, record).files(
                stored["files"], lambda name: self.client.download(f"{path}/files/{_part(name)}").content
            )
        return replace(
            Run.of(record, Journal([*map(decode, found["journal"])]), stored), server=self.client.url
        )

    def _name(self, reference: str) -> str:
        return last_name(self.runner.storage, self.client.url) if reference == "last" else reference

    def _settings(self, overrides: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
        """This machine's settings, and those of them that go to the server."""
        layers = (self.runner.cache.given, overrides)
        given = {name: value for layer in layers for name, value in layer.items() if value is not None}
        check_allowed(given.keys() & {*Settings.model_fields, "tools", "embeddings"} - CLIENT_ONLY)
        settings = read_settings(given)
        check_allowed(name for name in REFUSED_VARIABLES if getattr(settings, name))
        check_paths(settings)
        return settings, plain_json({k: v for k, v in settings.storable().items() if k in ALLOWED})


@dataclass
class Watch:
    """One start or resume of a run on a server, with the same methods as `Execution`."""

    remote: Remote
    name: str
    verb: str
    body: dict[str, Any]
    out: Path | None
    stop: Stop = field(default_factory=Stop)
    record: RunRecord | None = None

    @property
    def is_stored(self) -> bool:
        return self.record is not None

    def events(self) -> Generator[Event]:
        """Yield events. Closing the generator or Ctrl-C stops the run, and a lost connection does not."""
        client, path = self.remote.client, _path(self.name)
        try:
            update = client.post(f"{path}/{self.verb}", **self.body)
            self.record = record = update["record"]
            DownloadRecord(self.remote.runner.storage, record).save(client.url, self.out)
            if update["running"]:
                yield Event("started", label(record), usage=record["usage"])
            yield from self._follow(update)
        except (KeyboardInterrupt, GeneratorExit, Stopped):
            with suppress(HeadwayError):
                client.post(f"{path}/stop")
            raise
        except Unreachable as error:
            if isinstance(error, NotSent) and not self.is_stored:
                raise
            yield Event("ended", "", run=self._lost())
        else:
            yield Event("ended", "", run=self.run())

    def _follow(self, update: dict[str, Any]) -> Generator[Event]:
        pause = FIRST_POLL_S
        while True:
            yield from (Event(**event) for event in update["events"])
            if not update["running"]:
                return
            pause = FIRST_POLL_S if update["events"] else min(pause * 1.5, SLOWEST_POLL_S)
            update = wait(in_thread(self._poll, pause, update.get("after", "")), self.stop)

    def _poll(self, pause: float, after: str) -> Any:
        time.sleep(pause)
        return self.remote.client.get(f"{_path(self.name)}/events", after=after)

    def run(self) -> Run:
        if self.record is None:
            raise Stopped
        try:
            return self.remote.load(self.name)
        except Unreachable:
            return self._lost()

    def _lost(self) -> Run:
        url = self.remote.client.url
        reason = f"The connection to {url} was lost. The run may be going on there, on any worker."
        known = self.record or new_record("", "", name=self.name)
        record: RunRecord = known | {"status": "interrupted", "reason": reason}
        return replace(Run.of(record, Journal([]), {}), server=url)


def _path(name: str) -> str:
    check_name(name)
    return f"/runs/{_part(name)}"


def _part(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")
