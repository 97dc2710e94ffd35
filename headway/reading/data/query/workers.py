"""Child processes in which queries run.

DuckDB's memory limit does not cover a single huge value, such as repeat(name, 1e9), and it cannot be
interrupted while it builds one. A process can be ended at any moment. Idle ones are kept for the next query.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress

from headway.reading.data.query.syntax import QueryError
from headway.reading.data.query.worker_job import OUT_OF_MEMORY, OUT_OF_TIME, Job, Result, too_large

_turns = threading.Semaphore(3)
_idle: "list[subprocess.Popen[bytes]]" = []


def run(job: Job) -> Result:
    with _turns:
        worker = _take()
        reusable = False
        try:
            assert worker.stdin and worker.stdout
            pickle.dump(job, worker.stdin)
            worker.stdin.flush()
            answer: tuple[Result | QueryError, bool] = pickle.load(worker.stdout)
            reply, reusable = answer
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise _cause(worker.wait(), job) from error
        finally:
            (_idle.append if reusable else _end)(worker)
    if isinstance(reply, QueryError):
        raise reply
    return reply


def end_idle() -> None:
    with suppress(IndexError):
        while True:
            _end(_idle.pop())


def _take() -> "subprocess.Popen[bytes]":
    with suppress(IndexError):
        while (worker := _idle.pop()).poll() is not None:
            _end(worker)
        return worker
    atexit.unregister(end_idle)
    atexit.register(end_idle)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", "from headway.reading.data.query.worker_job import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # Ctrl-C is for the run to handle
    )


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), worker:
        worker.kill()


def _cause(exit_code: int, job: Job) -> QueryError:
    if exit_code == OUT_OF_TIME:
        return QueryError(
            f"The query took over {job.seconds:.3g} seconds. Simplify it, and avoid cross joins."
        )
    if exit_code == OUT_OF_MEMORY:
        return too_large()
    return QueryError(f"The database stopped with exit code {exit_code}. Try a simpler query.")
