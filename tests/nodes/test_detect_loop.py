"""detect_loop, and the two nodes to which it sends a run that is not getting on."""

from langchain_core.tools import tool

from headway.checkpoints.journal_events import DirectAnswer
from headway.nodes.change_strategy import change_strategy
from headway.nodes.fallback import fallback
from headway.nodes.plan import plan
from headway.nodes.reflect import reflect
from headway.research.available_tools import offered_tools
from headway.state import Halt
from tests.standins.model import bad_key
from tests.standins.script import answer, search, task, tasks

PLAN = tasks(search("World Cup finals"))
STUCK = Halt(kind="stuck", reason="The guard stopped the research.")


def calculate(expression, **more):
    return task("calculate", expression=expression, **more)


def until_exhausted(run):
    """Have the model repeat a call that fails, and return where the guard finally sends it."""
    target = run.round(plan)
    for _ in range(6):
        if target == "change_strategy":
            target = run.run(change_strategy)
        if target != "reflect":
            break
        target = run.round(reflect)
    return target


def test_a_round_with_new_evidence_goes_to_reflect(start):
    assert start(PLAN).round(plan) == "reflect"


def test_a_task_that_only_waited_starts_with_no_model_call(start):
    run = start(tasks(calculate("2 * 3"), calculate("2 * 4", after=["T1"])))
    assert (run.round(plan), run.statuses, len(run.model.prompts)) == ("act", ["done", "ready"], 1)


def test_a_task_that_waited_for_a_failure_goes_back_to_the_model(start):
    run = start(tasks(calculate("2 *"), calculate("2 * 4", after=["T1"])))
    assert run.round(plan) != "act"
    assert run.statuses == ["failed", "open"]


def test_the_last_model_call_is_kept_for_the_write_up(start):
    run = start(PLAN, max_calls=2)
    assert (run.round(plan), run.state["halt"]["limit"]) == ("fallback", "max_calls")


def test_the_result_of_a_return_direct_tool_ends_the_research(start):
    @tool(return_direct=True)
    def winner() -> str:
        """The winner."""
        return "Spain"

    run = start(tasks(task("winner")), tools=[winner])
    assert (run.round(plan), run.journal.last(DirectAnswer).evidence) == ("verify", ["E1"])


def test_a_model_that_repeats_a_failing_call_is_sent_to_the_write_up(start):
    run = start(tasks(calculate("2 *")))
    assert (until_exhausted(run), run.state["halt"]["kind"]) == ("fallback", "stuck")


def test_with_ask_the_user_is_asked_before_the_write_up(start):
    run = start(tasks(calculate("2 *")), ask=True)
    assert (until_exhausted(run), run.state["question"]["kind"]) == ("ask_human", "fallback")


def test_change_strategy_withdraws_the_tool_drops_its_tasks_and_names_what_is_left(start):
    run = start(tasks(calculate("2 * 3"), task("search", after=["T1"]), task("read", after=["T1"])))
    run.round(plan)
    run.state["verdict"] = {"state": "stuck", "reason": "It is down.", "withdraw": {"tool:search": "Down."}}
    assert (run.run(change_strategy), run.statuses) == ("reflect", ["done", "dropped", "open"])
    assert "search" not in [tool.name for tool in offered_tools(run.state, run.ctx)]
    assert "Withdrawn: search. Try another way or answer; the tools left are read" in run.state["recent"][0]


def test_the_write_up_is_told_why_the_research_ended_and_its_tasks_are_ignored(start):
    run = start(PLAN, PLAN | answer("Spain won [E1]."))
    run.round(plan)
    run.state["halt"] = STUCK
    assert run.run(fallback) == "verify"
    assert (run.journal.answer["text"], run.statuses) == ("Spain won [E1].", ["done"])
    assert STUCK["reason"] in run.model.prompts[-1]


def test_a_write_up_that_fails_keeps_both_reasons(start):
    run = start(bad_key())
    run.state["halt"] = STUCK
    assert (run.run(fallback), run.state["halt"]["kind"]) == ("verify", "model_failed")
    assert run.state["halt"]["reason"].startswith(f"{STUCK['reason']} The write-up failed too:")
