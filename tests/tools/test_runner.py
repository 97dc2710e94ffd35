import asyncio
import threading
from contextlib import suppress

import pytest
from pydantic import BaseModel

from headway.background import Stop, Stopped, wait
from headway.tools import runner
from headway.tools.tool import Context, Outcome, Tool


def call(run, seconds=30.0, stop=None):
    tool = Tool("mine", "", {"properties": {"count": {}}}, run, read_only=False)
    return wait(runner.call(tool, {"count": "many"}, Context(), seconds), stop)


def test_a_tools_outcome_is_passed_on():
    async def run(args, context):
        return Outcome("ok", args["count"])

    assert call(run) == Outcome("ok", "many")


@pytest.mark.parametrize(
    "error", [ValueError("odd"), SystemExit("odd"), KeyboardInterrupt("odd"), asyncio.CancelledError("odd")]
)
def test_whatever_a_tool_raises_is_an_outcome_and_it_is_not_run_again(error):
    runs = []

    async def run(args, context):
        runs.append(args)
        raise error

    assert call(run) == Outcome("broken", f"{type(error).__name__}: odd")
    assert len(runs) == 1


def test_wrong_arguments_are_named_so_that_they_can_be_repaired():
    class Arguments(BaseModel):
        count: int

    async def run(args, context):
        Arguments.model_validate(args)

    outcome = call(run)
    assert outcome.kind == "bad_arguments" and outcome.detail.startswith("count: Input should be a valid int")


def test_a_tool_that_ignores_its_cancellation_still_meets_the_deadline():
    over = threading.Event()

    async def run(args, context):
        while not over.is_set():
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0.01)

    assert call(run, seconds=0.05).kind == "timed_out"
    over.set()


def test_stopping_the_run_cancels_the_tool():
    stop, cancelled = Stop(), threading.Event()

    async def run(args, context):
        try:
            stop.request()
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    with pytest.raises(Stopped):
        call(run, stop=stop)
    assert cancelled.wait(10)
