import pytest

from headway import read_only
from headway.nodes.act import act
from headway.nodes.detect_loop import detect_loop
from headway.nodes.observe import observe
from headway.nodes.plan import plan
from headway.nodes.reflect import reflect
from tests.standins.script import search, table_with, task, tasks


@pytest.fixture
def payments():
    return []


@pytest.fixture
def pay(payments):
    def pay(payee: str) -> str:
        """Pay someone."""
        payments.append(payee)
        return f"Paid {payee}."

    return pay


def test_a_call_is_one_event_with_its_passages_and_its_cost(start):
    run = start(tasks(search("World Cup finals")))
    run.run(plan)
    [call] = run.branches(act)
    assert (call.task, call.kind, call.step["usage"]["tool_calls"]) == ("T1", "ok", 1)
    assert any("Spain" in passage.text for passage in call.passages)


def test_a_tool_that_does_not_exist_is_answered_with_those_that_do(start):
    run = start(tasks(task("google", query="cup")))
    run.round(plan)
    assert (run.calls[0].kind, run.state["usage"]["tool_calls"]) == ("bad_arguments", 0)
    assert "The tools are search, read" in run.calls[0].summary


def test_a_built_in_lookup_runs_without_an_unknown_argument_and_says_so(start):
    run = start(tasks(search("World Cup finals", max_results=3)))
    run.round(plan)
    assert run.calls[0].kind == "ok"
    assert "Ignored max_results: search takes query" in run.calls[0].summary


@pytest.mark.parametrize("extra", [{"note": ""}, {"name": "Ada"}], ids=["blank", "a repeat"])
def test_a_users_tool_runs_without_an_unknown_argument_that_changes_nothing(start, pay, payments, extra):
    start(tasks(task("pay", payee="Ada", **extra)), tools=[pay]).round(plan)
    assert payments == ["Ada"]


def test_a_users_tool_is_not_run_with_an_unknown_argument_that_could_matter(start, pay, payments):
    run = start(tasks(task("pay", payee="Ada", dry_run=True)), tools=[pay])
    run.round(plan)
    assert (run.calls[0].kind, payments) == ("bad_arguments", [])
    assert "dry_run" in run.calls[0].summary


def test_a_repeated_lookup_gets_the_earlier_result_for_free(start):
    asked = []

    @read_only
    def stock(sku: str) -> int:
        """Count an item."""
        asked.append(sku)
        return 42

    run = start(tasks(task("stock", sku="A-1")), tools=[stock])
    run.round(plan)
    run.round(reflect)
    assert (asked, run.state["usage"]["tool_calls"]) == (["A-1"], 1)
    assert run.journal.evidence_ids(run.calls[0]) == ["E1"]


def test_sql_reaches_every_row_of_the_records_that_a_users_tool_returned(start):
    def orders() -> list[dict[str, int]]:
        """List the orders."""
        return [{"id": n, "units": 2} for n in range(5000)]

    def total(prompt):
        return tasks(task("sql", query=f"SELECT sum(units) AS sold FROM {table_with(prompt, 'units')}"))

    run = start(tasks(task("orders")), total, tools=[orders])
    run.round(plan)
    run.round(reflect)
    assert [passage.text for passage in run.calls[0].passages] == ["sold\n10000"]


def test_a_call_with_effects_that_was_cut_off_is_put_to_the_user_and_not_repeated(start, pay, payments):
    run = start(tasks(task("pay", payee="Ada")), tools=[pay])
    run.run(plan)
    act(run.jobs()[0], run.ctx)  # The process dies before this result is stored.
    [call] = run.branches(act)
    run.run(observe)
    assert (call.cut_off, payments, run.statuses) == (True, ["Ada"], ["ready"])
    assert (run.run(detect_loop), run.state["question"]["kind"]) == ("ask_human", "rerun")


def test_no_call_starts_once_the_time_for_research_is_spent(start, pay, payments):
    run = start(tasks(task("pay", payee="Ada")), tools=[pay])
    run.run(plan)
    run.state["usage"] |= {"seconds": 10_000.0}
    [call] = run.branches(act)
    assert (call.kind, call.refused, payments) == ("timed_out", True, [])


def test_evidence_is_numbered_in_the_order_of_the_tasks_whichever_ends_first(start):
    run = start(tasks(task("calculate", expression="2 * 3"), task("calculate", expression="2 * 4")))
    run.run(plan)
    run.branches(act)
    run.state["finished"].reverse()
    run.run(observe)
    assert [passage.computation for passage in run.journal.evidence.values()] == ["2 * 3", "2 * 4"]


def test_a_round_closes_its_own_tasks_as_done_or_failed(start):
    good, bad = (task("calculate", expression=expression) for expression in ("2 * 3", "2 *"))
    run = start(tasks(good, bad, task("read", after=["T1"])))
    run.round(plan)
    assert run.statuses == ["done", "failed", "open"]
