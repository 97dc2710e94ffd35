"""A batch's progress: a bar where somebody is watching, and a line now and then elsewhere."""

import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

LINES = 20


@contextmanager
def bar(total: int, wanted: bool | None) -> Generator[Callable[[int, float], None]]:
    console = Console(stderr=True)
    watched = wanted is not False and (console.is_terminal or console.is_jupyter)
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
    progress = Progress(*columns, console=console)
    task = progress.add_task("", total=total)

    def advance(done: int, dollars: float) -> None:
        progress.update(task, completed=done, description=f"${dollars:.4f}")
        if wanted and not watched and (done == total or done % max(total // LINES, 1) == 0):
            print(f"{done} of {total} goals, ${dollars:.4f}", file=sys.stderr, flush=True)

    if watched:
        with progress:
            yield advance
    else:
        yield advance
