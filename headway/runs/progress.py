"""Live progress: in place at a terminal or in a notebook, and as plain lines anywhere else."""

import logging
import sys
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape

from headway.events import Event
from headway.runs.formatting import spend, task_line
from headway.state import Task
from headway.text.sanitize import plain

Show = Callable[[Event], None]
LABELS = {"detect_loop": "guard", "change_strategy": "guard", "ask_human": "you"}
COLOURS = {"guard": "yellow", "note": "yellow", "plan": "cyan", "reflect": "cyan", "fallback": "magenta"}
NOTEBOOK_LINES = 30


def lines_of(event: Event) -> list[tuple[str, str]]:
    """What stays on the screen, as (label, text)."""
    if event.kind == "started":
        return [("run", event.text)]
    if event.kind == "notice":
        return [("note", plain(event.text))]
    if event.step is None:
        return []
    label = LABELS.get(event.step["node"], event.step["node"])
    texts = [event.text.rpartition("\n")[2] if label == "you" else " ".join(event.text.split())]
    if label == "finish" and not event.text.startswith("Sent back"):  # the reason follows with the result
        texts = [event.text.partition(" ")[0]]
    texts += [f"  ! {failure}" for failure in event.step.get("failures", []) if failure not in event.text]
    texts += [f"  {task_line(task)}" for task in event.tasks]
    return [(label if n == 0 else "", plain(text)) for n, text in enumerate(texts)]


class ProgressDisplay:
    """What is going on now: the task list, the current action and the spend."""

    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}
        self.action = "Starting"
        self.spend = ""
        self.run = ""

    def take(self, event: Event) -> None:
        self.run = event.text if event.kind == "started" else self.run
        self.tasks |= {task["id"]: task for task in event.tasks}
        self.action = event.text if event.kind == "action" else self.action
        self.spend = spend(event.usage) if event.usage else self.spend

    def lines(self) -> list[str]:
        return [plain(line) for line in (*map(task_line, list(self.tasks.values())[-8:]), self.spend)]


@contextmanager
def _plain() -> Generator[Show]:
    def show(event: Event) -> None:
        lines = [("...", plain(event.text))] if event.kind == "action" else lines_of(event)
        if event.step and event.usage and event.step["usage"]["model_calls"]:
            lines.append(("spend", spend(event.usage)))
        for label, text in lines:
            print(f"{label:<8} {text}", file=sys.stderr, flush=True)

    yield show


@contextmanager
def _terminal() -> Generator[Show]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    board, spinner = ProgressDisplay(), Spinner("dots")
    with Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False) as live:

        def show(event: Event) -> None:
            board.take(event)
            for label, text in lines_of(event):
                row = Table.grid()
                row.add_column(width=9, style=f"bold {COLOURS.get(label, '')}")
                row.add_column(overflow="fold")
                row.add_row(label, Text(text, style="" if label else "dim"))
                live.console.print(row)
            spinner.update(text=Text(plain(board.action)))
            live.update(Group("", Text("\n".join(board.lines()), style="dim"), spinner))

        yield show


@contextmanager
def _notebook() -> Generator[Show]:
    from IPython.display import display

    board = ProgressDisplay()
    log: list[str] = []
    handle = display({"text/plain": "Starting"}, raw=True, display_id=True)  # type: ignore[no-untyped-call]

    def draw(*now: str) -> None:
        text = "\n".join([*log[-NOTEBOOK_LINES:], *now])
        html = f'<pre style="white-space:pre-wrap;font:85% monospace">{escape(text)}</pre>'
        handle.update({"text/plain": text, "text/html": html}, raw=True)

    def show(event: Event) -> None:
        board.take(event)
        log.extend(f"{label:<8} {text}" for label, text in lines_of(event))
        if event.kind == "ended":
            draw(board.spend)
        else:
            draw("", *board.lines(), plain(board.action) + "…")

    try:
        yield show
    except BaseException:
        # An interrupted `await` ends in a bare CancelledError, so this is the only place that can say it.
        draw(f"Stopped. Go on with agent.resume({board.run!r})" if board.run else "Not started.")
        raise


def log_notices(event: Event) -> None:
    if event.kind == "notice":
        logging.getLogger("headway").warning(plain(event.text))


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def progress(wanted: bool | None) -> AbstractContextManager[Show]:
    """None shows progress where somebody is watching."""
    if wanted is not False and _in_notebook():
        return _notebook()
    if wanted is not False and sys.stderr.isatty():
        return _terminal()
    return _plain() if wanted else nullcontext(log_notices)
