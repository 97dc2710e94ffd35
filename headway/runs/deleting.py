"""Deletes runs, and erases their text from the database, the document index and the page cache."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from headway.answers.export.output_folder import TEMPORARY_PREFIX, file_digest
from headway.checkpoints import memory, published_files
from headway.checkpoints.lock import RunLock
from headway.checkpoints.run_records import RUNS, RunRecord, all_runs, label
from headway.checkpoints.storage import Storage
from headway.errors import HeadwayError
from headway.home import files_folder, index_path
from headway.reading import corpus
from headway.sqlite_files import erase_deleted, is_disk_full, write_even_if_full
from headway.text.sanitize import one_line
from headway.tools.web import http_cache


def delete(storage: Storage, records: Sequence[RunRecord]) -> None:
    """Delete the runs. Files that the user edited or added stay, as do all files in an --out folder."""
    database = storage.database
    remaining = {record["id"]: record for record in all_runs(database)}
    try:
        with database.freeing_space():
            for record in records:
                with RunLock(database.home, record["id"]):
                    remaining.pop(record["id"], None)
                    _delete_run(storage, record, list(remaining.values()))
            docs = {
                Path(path) for record in remaining.values() for path in record["settings"].get("docs", [])
            }
            _do_all(
                partial(http_cache.clear, database.home) if records else lambda: None,
                partial(_erase_database, storage),
                partial(corpus.forget, index_path(database.home), list(docs)),
            )
    except HeadwayError as error:
        if not is_disk_full(error):
            raise
        raise HeadwayError(
            f"The disk of {database.home} has too little room to finish deleting. Stop other Headway "
            "processes or free a few megabytes, and delete again."
        ) from error


def _delete_run(storage: Storage, record: RunRecord, others: list[RunRecord]) -> None:
    database, run_id = storage.database, record["id"]
    on_thread = [label(other) for other in others if other["thread"] == record["thread"]]

    def delete_rows() -> None:
        memory.forget(storage.store, run_id)
        with database.transaction() as cursor:
            cursor.execute("DELETE FROM store WHERE prefix = ? AND key = ?", (*RUNS, run_id))
            cursor.execute("DELETE FROM store WHERE prefix GLOB ?", (f"run.{run_id}.*",))
            for table in () if on_thread else ("checkpoints", "writes"):
                cursor.execute(f"DELETE FROM {table} WHERE thread_id = ?", (record["thread"],))
        published_files.release(storage.store, run_id)

    folder = files_folder(database.home, run_id)
    written, _ = published_files.ledger(storage.store, run_id)
    if kept := _delete_unedited_files(folder, written):
        _warn(f"Kept what you edited or added in {folder}: {', '.join(kept)}.")
    with database.lock, database.translate_errors():
        write_even_if_full(database.connection, delete_rows)
    if on_thread:
        _warn(
            f"The goal and answer of {label(record)} stay in the checkpoints of its thread "
            f"until you also delete {', '.join(on_thread)}."
        )


def _delete_unedited_files(folder: Path, written: published_files.Written) -> list[str]:
    """Return the names of what is left. Files are matched by name, since the home folder may have moved."""
    if folder.is_symlink() or not folder.is_dir():
        return []
    hashes = {
        Path(path).name: digests for path, digests in written.items() if Path(path).parent.name == folder.name
    }
    for path in list(folder.iterdir()):
        if path.name.startswith(TEMPORARY_PREFIX) or file_digest(path) in hashes.get(path.name, []):
            path.unlink()
    if not (kept := sorted(path.name for path in folder.iterdir())):
        folder.rmdir()
    return kept


def _erase_database(storage: Storage) -> None:
    with storage.database.lock, storage.database.translate_errors():
        erase_deleted(storage.database.connection)


def _do_all(*steps: Callable[[], None]) -> None:
    """Do every step even if one fails, so that one damaged file leaves no text in the others."""
    with ExitStack() as stack:
        for step in reversed(steps):
            stack.callback(step)


def _warn(text: str) -> None:
    logging.getLogger("headway").warning(one_line(text))
