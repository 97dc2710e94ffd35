import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from headway.models.client import connect
from headway.models.prices import find_price
from headway.settings import Settings
from tests.models.asking import GOOD, PLAN, ask, filling, model_at
from tests.standins.model import ModelServer, completion, cut, error, overflow, rate_limited, refusal


@pytest.mark.parametrize(
    ("limit", "flag"), [({"calls": 0}, "calls"), ({"dollars": 1e-5}, "cost"), ({"seconds": 0}, "seconds")]
)
def test_a_spent_budget_sends_nothing(limit, flag):
    with ModelServer(GOOD) as server:
        failure = ask(model_at(server), **limit).failure
    assert (failure.kind, server.requests) == ("budget", [])
    assert f"--max-{flag}" in failure.message


def test_cost_follows_the_reported_tokens_and_the_cache_discount():
    with ModelServer(completion(GOOD, usage=(10_000, 2000), cached=4000)) as server:
        model = model_at(server)
        usage = ask(model).usage
    price = find_price("openai", "gpt-6-luna", None)
    assert (usage["input_tokens"], usage["output_tokens"]) == (10_000, 2000)
    assert price.cost(6000, 2000) < usage["cost_usd"] < price.cost(10_000, 2000)


def test_an_unknown_price_is_unknown_and_the_cap_says_so():
    said = []
    with ModelServer(GOOD) as server:
        model = connect(Settings(**server.settings() | {"model": "mine", "max_cost": 2}), notify=said.append)
        assert (ask(model).usage["cost_usd"], model.reserve(9000)) == (None, 0)
    assert "unknown" in said[0]


def test_a_known_service_is_priced_by_its_address():
    assert find_price("openai", "deepseek-chat", "https://api.deepseek.com/v1").provider == "deepseek"
    assert find_price("openai", "deepseek-chat", "http://127.0.0.1:8000/v1") is None


def test_little_money_shortens_the_prompt_and_caps_the_reply():
    with ModelServer(GOOD) as server:
        model = model_at(server)
        assert [ask(model, filling(), dollars=dollars).value for dollars in (1, 0.001)] == [PLAN, PLAN]
    assert len(server.prompts[1]) < len(server.prompts[0]) / 2
    usual, lowered = (request.json["max_completion_tokens"] for request in server.requests)
    assert usual == 16_384 and lowered < 2000


def test_the_reserve_pays_for_a_write_up_of_that_size():
    with ModelServer(GOOD) as server:
        model = model_at(server)
        assert ask(model, filling(6000), dollars=model.reserve(6000)).value == PLAN
    assert server.prompts[0].endswith(filling(6000)(6000)[1])


REPLIES = [GOOD, {}, "", "x " * 90_000, cut(), refusal(), rate_limited(), overflow(), error(400), error(401)]


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(0, len(REPLIES) - 1), min_size=1), st.integers(0, 4), st.floats(0, 0.01))
def test_no_run_of_replies_exceeds_the_limits(script, calls, dollars):
    with ModelServer(*(REPLIES[number] for number in script)) as server:
        asked = ask(model_at(server), filling(), calls=calls, dollars=dollars)
    assert (asked.value is None) != (asked.failure is None)
    assert asked.usage["model_calls"] == sum(request.status == 200 for request in server.requests) <= calls
    assert asked.usage["cost_usd"] <= dollars
