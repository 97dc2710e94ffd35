import pytest

from headway.research import budget

LIMITS = {"max_calls": 10, "max_cost": 1.0, "max_seconds": 1000}


def having_used(start, **usage):
    run = start("The model is never called.", **LIMITS)
    run.state["usage"] |= usage
    return run


def test_research_leaves_calls_and_time_for_the_write_up(start):
    ctx = having_used(start, model_calls=2).ctx
    research, writing = budget.for_research(ctx), budget.for_writing(ctx)
    assert 0 < research.calls < writing.calls <= 8
    assert 0 < research.seconds < writing.seconds < 1000


def test_branches_share_what_is_left(start):
    each = budget.for_writing(having_used(start, model_calls=2, cost_usd=0.4).ctx, share=3)
    assert (0 < 3 * each.calls <= 8, 0 < 3 * each.dollars <= 0.6 + 1e-9) == (True, True)


@pytest.mark.parametrize(
    ("usage", "flag"), [({"model_calls": 9}, "--max-calls"), ({"seconds": 800.0}, "--max-seconds")]
)
def test_research_ends_before_a_limit_is_reached_and_names_its_flag(start, usage, flag):
    run = having_used(start, **usage)
    assert flag in budget.spent(run.state, run.ctx)["reason"]


def test_a_round_that_needs_no_model_may_run_on_the_last_call(start):
    run = having_used(start, model_calls=9)
    assert budget.spent(run.state, run.ctx, needs_model=False) is None


def test_research_ends_before_langgraphs_own_limit(start):
    run = having_used(start)
    assert budget.spent(run.state | {"remaining_steps": 100}, run.ctx) is None
    assert budget.spent(run.state | {"remaining_steps": 3}, run.ctx)["kind"] == "step_limit"
