"""New runs: from a goal, or as a follow-up that inherits another run's evidence."""

import re
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from headway.checkpoints.journal import Entry, to_stored
from headway.checkpoints.run_records import RUNS, Record, find_run, id_for, new_record
from headway.checkpoints.run_store import Shelf
from headway.errors import UsageError
from headway.evidence import Passage
from headway.graph.resource_cache import check_equipped, configured
from headway.research.resources import Session
from headway.runs.execution import Drive, Engine
from headway.runs.run import Run
from headway.state import checked_goal

_NAME = re.compile(r"\w[\w.-]{0,99}")


def check_name(name: str) -> None:
    if name == "last" or not _NAME.fullmatch(name):
        raise UsageError(
            f"'{name}' cannot name a run. Use up to 100 letters, digits, '.', '-' or '_', not 'last'."
        )


def new_run(
    engine: Engine,
    goal: str,
    name: str | None,
    overrides: Mapping[str, Any],
    begin: Callable[[Session, Record], Any],
    like: Record | None = None,
) -> Drive:
    """`begin` may add to the run before its record is saved, and gives the graph's input."""
    if name is not None:
        check_name(name)
    run_id = id_for(name) if name else str(uuid.uuid4())
    session = engine.host.new_session(run_id, engine.storage.store, overrides, like)

    def prepare() -> Any:
        if session.shelf.record():
            raise UsageError(
                f"There is already a run '{name}'. Resume it, delete it, or choose another --id."
            )
        record = new_record(run_id, goal, name=name or "")
        if like:
            session.open()
            check_equipped(session, like)
        start = begin(session, record)
        # Saved before the slow part of setting up, so that a run killed there is listed and can be resumed.
        session.shelf.save_record(configured(record, session))
        try:
            session.open()
        except UsageError:
            session.shelf.store.delete(RUNS, run_id)
            raise
        return start

    return Drive(engine, session, prepare)


def start(
    engine: Engine, goals: str | Sequence[str], name: str | None, overrides: Mapping[str, Any]
) -> Drive:
    goal = checked_goal(goals)
    return new_run(engine, goal, name, overrides, lambda session, _: {"goal": session.settings.redact(goal)})


def _stands(passage: Passage, parent: Record) -> bool:
    """Whether a local document still says what it said to the earlier run."""
    if not passage.url.startswith("file:"):
        return True
    path = Path(url2pathname(urlsplit(passage.url).path))
    return path.is_file() and path.stat().st_mtime <= parent["created"]


def follow_up(
    engine: Engine, reference: str, goals: str | Sequence[str], name: str | None, overrides: Mapping[str, Any]
) -> Drive:
    goal = checked_goal(goals)
    parent = find_run(engine.storage.database, reference)

    def inherit(session: Session, record: Record) -> Any:
        run = Run.load(engine.storage.database, parent)
        journal = run.journal
        earlier = [past for entry in journal.having("earlier") for past in entry["earlier"]]
        said = (journal.answer or {}).get("text") or "\n".join(journal.sections.values())
        entry = Entry(
            key="earlier",
            parent="",
            earlier=[*earlier, {"goal": run.goal, "answer": said}],
            passages=[
                to_stored(passage) for passage in journal.evidence.values() if _stands(passage, parent)
            ],
            documents=sorted(journal.documents),
            tables=journal.tables,
        )
        session.shelf.copy_documents(Shelf(engine.storage.store, parent["id"]), journal.documents)
        session.shelf.add(entry)
        record["base"] = record["head"] = entry["key"]
        return {"goal": session.settings.redact(goal)}

    # The earlier answer's shape is no brief for the next question.
    like: Record = parent | {
        "settings": {k: v for k, v in parent["settings"].items() if k not in ("words", "columns")}
    }
    return new_run(engine, goal, name, overrides, inherit, like)
