"""Running a batch. Each row is a run with a stable name, so doing it again does only what is unfinished."""

import hashlib
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any

from headway.answers.answer import AnswerTable
from headway.answers.export.output_folder import publish
from headway.answers.export.spreadsheet import csv_bytes
from headway.background import Stopped
from headway.checkpoints.published_files import ledger
from headway.checkpoints.run_records import RunRecord, id_for, is_cut_short
from headway.errors import HeadwayError, UsageError
from headway.reading.data.identifiers import unique
from headway.runs.batch.batch_budget import BatchBudget
from headway.runs.batch.batch_results import OWN_COLUMNS, Batch, Result
from headway.runs.batch.goals import Goals, Row, read_goals
from headway.runs.execution import Execution
from headway.runs.local import Local, RunTerms
from headway.runs.progress import batch_progress
from headway.runs.remote import Remote, Watch
from headway.runs.run import UNFINISHED, Run
from headway.tools import circuit_breaker

LONGEST_WAIT_S = 125.0
MOST_AT_ONCE = 256
SAVE_EVERY_S = 2.0
# Settings under which a goal is another question, and so another run.
WHAT_IS_ASKED = {
    "columns",
    "docs",
    "language",
    "words",
    "persona",
    "sites",
    "exclude_sites",
    "since",
    "until",
}
LEAST_CALLS = 3  # a plan, a round and the write-up


def run_batch(
    place: Local | Remote,
    goals: Goals,
    template: str | None,
    csv: str | Path | None,
    concurrency: int,
    max_total_cost: float,
    overrides: Mapping[str, Any],
    progress: bool | None,
) -> Batch:
    if not 1 <= concurrency <= MOST_AT_ONCE or not max_total_cost >= 0:
        raise UsageError(
            f"Give a --concurrency from 1 to {MOST_AT_ONCE}, and a --max-total-cost of 0 or more."
        )
    columns, rows = read_goals(goals, template)
    terms = place.terms(overrides)  # what is missing is named once, before any row is begun
    stem = f"{Path(goals).stem}-" if isinstance(goals, str | os.PathLike) else ""
    path = Path(csv or (terms.settings.out or Path()) / f"{stem}answers.csv").expanduser().resolve()
    work = Work(place, terms, columns, rows, path, overrides)
    with batch_progress(len(work.names), progress) as advance:
        return work.run(concurrency, max_total_cost, advance)


class Work:
    def __init__(
        self,
        place: Local | Remote,
        terms: RunTerms,
        columns: list[str],
        rows: list[Row],
        path: Path,
        overrides: Mapping[str, Any],
    ) -> None:
        self.place, self.terms, self.overrides = place, terms, overrides
        self.columns, self.rows, self.path = columns, rows, path
        self.wanted = terms.settings.columns
        self._asked = terms.settings.model_dump_json(include=WHAT_IS_ASKED)
        self.names = {row.goal: self._name(row.goal) for row in rows if row.goal}
        self.results: dict[str, Result] = {}
        self._drives: dict[str, Execution | Watch] = {}
        self._stopping = threading.Event()
        self._has_found = True  # whether a row has found a source since the last wait
        self._waited_until = 0.0

    def _name(self, goal: str) -> str:
        identity = "\n".join([str(self.path), goal, self._asked])
        return f"batch-{hashlib.sha256(identity.encode(errors='replace')).hexdigest()[:16]}"

    def _record(self, goal: str) -> RunRecord | None:
        return self.place.record(self.names[goal])

    def run(self, concurrency: int, max_total_cost: float, advance: Callable[[int, float], None]) -> Batch:
        """`advance` is told how many goals are done, and what they cost."""
        spent, todo = 0.0, []
        for goal in self.names:
            if record := self._record(goal):
                spent += record["usage"]["cost_usd"] or 0
                self.results[goal] = Result.of(self.place.load(self.names[goal]), self.wanted)
            if record is None or self._is_unfinished(record):
                todo.append(goal)
        least = LEAST_CALLS * (self.terms.call_cost or 0.0)
        batch_cap = BatchBudget(max_total_cost - spent, concurrency, least)
        done, saved = len(self.names) - len(todo), time.monotonic()
        if done:
            logging.getLogger("headway").warning(
                f"{done} of {len(self.names)} goals were done before, and are kept."
            )
        advance(done, spent)
        self.save()  # a folder that cannot be written is found before anything is spent
        pool = ThreadPoolExecutor(concurrency)
        try:
            for future in as_completed([pool.submit(self._do, goal, batch_cap) for goal in todo]):
                done, spent = done + 1, spent + future.result()
                advance(done, spent)
                if time.monotonic() - saved > SAVE_EVERY_S + len(self.rows) / 1000:
                    self.save()
                    saved = time.monotonic()
        finally:
            self._stopping.set()
            for execution in list(self._drives.values()):
                execution.stop.request()
            pool.shutdown(cancel_futures=True)
            batch = self.save()
        return batch

    def _is_unfinished(self, record: RunRecord) -> bool:
        if record["halt"] == "no_model" and record["status"] == "excerpts":
            return self.terms.call_cost is not None
        wrote_up = record["halt"] == "stuck" and record["status"] != "failed"
        return record["status"] in UNFINISHED or (is_cut_short(record) and not wrote_up)

    def _do(self, goal: str, batch_cap: BatchBudget) -> float:
        """Returns what it cost."""
        before = self.results.get(goal, Result())
        paid = before.cost or 0.0
        if not self._search_is_up():
            reason = "Every search provider is out of use. Run the batch again later, or add a source."
            self.results[goal] = replace(before, reason=reason)
            return 0.0
        share = batch_cap.reserve(max(self.terms.settings.max_cost - paid, 0.0))
        if share is None:
            self.results[goal] = replace(
                before, reason="The total cost cap was reached. Raise --max-total-cost."
            )
            return 0.0
        try:
            self.results[goal] = Result.of(self._drive(goal, round(paid + share, 8)), self.wanted)
        except Stopped:
            self.results[goal] = replace(before, status="interrupted", reason="Run the batch again.")
        except Exception as error:  # noqa: BLE001 - one bad row spoils no other
            reason = str(error) if isinstance(error, HeadwayError) else repr(error)
            self.results[goal] = Result("failed", reason, 1, run=self.names[goal])
        finally:
            cost = share  # if the server is lost, which ends the batch
            try:
                record = self._record(goal)
                cost = (record["usage"]["cost_usd"] or 0.0) - paid if record else 0.0
            finally:
                batch_cap.release(share - cost)
        return cost

    def _search_is_up(self) -> bool:
        """Waits out one cool-down, in which every row would be paid for and answered from memory."""
        seconds = circuit_breaker.back_in(self.terms.searchers, self.terms.settings)
        if seconds and self._waited_until < time.monotonic() and not self._has_found:
            return False
        if seconds > LONGEST_WAIT_S:
            return False
        if seconds and self._has_found:
            self._has_found, self._waited_until = False, time.monotonic() + seconds
            logging.getLogger("headway").warning(
                f"Every search provider is resting. Waiting {seconds:.0f} s."
            )
        return not self._stopping.wait(seconds)

    def _drive(self, goal: str, max_cost: float) -> Run:
        name, out, cap = self.names[goal], self.terms.settings.out, self.terms.settings.max_cost
        overrides = {**self.overrides, "out": out and out / name, "max_cost": min(max_cost, cap)}
        if self._record(goal):
            execution = self.place.resume(name, None, overrides)
        else:
            execution = self.place.start(goal, name, overrides)
        self._drives[goal] = execution
        try:
            if self._stopping.is_set():
                raise Stopped
            *_, ended = execution.events()
            run: Run = ended.run
            self._has_found |= bool(run.sources) and time.monotonic() > self._waited_until
            return run
        finally:
            del self._drives[goal]

    def save(self) -> Batch:
        results = [
            self.results.get(row.goal, Result()) if row.goal else Result("failed", row.error, 1)
            for row in self.rows
        ]
        # Where a name clashes, it is the input's column that gives way.
        own = unique([*OWN_COLUMNS, *self.wanted, *self.columns])
        split = len(OWN_COLUMNS) + len(self.wanted)
        columns = [*own[split:], *own[len(OWN_COLUMNS) : split], *OWN_COLUMNS]
        rows = [
            [*row.cells, *result.cells(self.wanted)] for row, result in zip(self.rows, results, strict=True)
        ]
        files = {self.path.name: csv_bytes(columns, rows)}
        (path,) = publish(
            self.path.parent, files, *ledger(self.place.runner.storage.store, id_for(str(self.path)))
        ).values()
        return Batch(path, AnswerTable(path.name, columns, rows), results)
