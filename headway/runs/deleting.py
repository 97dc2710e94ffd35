"""Deleting runs, with all that was kept for them alone."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from headway.checkpoints import memory, published_files
from headway.checkpoints.lock import RunLock
from headway.checkpoints.run_records import RUNS, RunRecord, all_runs
from headway.checkpoints.storage import Storage
from headway.home import files_folder, index_path
from headway.reading import corpus
from headway.tools.web import http_cache


def delete(storage: Storage, records: Sequence[RunRecord]) -> None:
    """Files in a folder that the user chose with --out are theirs, and stay."""
    database = storage.database
    remaining = {record["id"]: record for record in all_runs(database)}
    for record in records:
        with RunLock(database.home, record["id"]):
            remaining.pop(record["id"], None)
            memory.forget(storage.store, record["id"])
            shutil.rmtree(files_folder(database.home, record["id"]), ignore_errors=True)
            published_files.release(storage.store, record["id"])
            shares_thread = any(other["thread"] == record["thread"] for other in remaining.values())
            with database.transaction() as cursor:
                cursor.execute("PRAGMA secure_delete = ON")
                cursor.execute("DELETE FROM store WHERE prefix = ? AND key = ?", (*RUNS, record["id"]))
                cursor.execute("DELETE FROM store WHERE prefix GLOB ?", (f"run.{record['id']}.*",))
                for table in () if shares_thread else ("checkpoints", "writes"):
                    cursor.execute(f"DELETE FROM {table} WHERE thread_id = ?", (record["thread"],))
    if index_path(database.home).exists():
        used = {path for record in remaining.values() for path in record["settings"].get("docs", [])}
        corpus.forget(index_path(database.home), [Path(path) for path in used])
    if records:
        http_cache.clear(database.home)
    database.trim()
