import pytest

from headway.models.client import connect
from headway.settings import Settings
from tests.conftest import CLOSED_PORT
from tests.deadlines import skipping_ahead
from tests.models.asking import GOOD, PLAN, ask, model_at
from tests.standins.model import KEY, ModelServer, bad_key, completion, error, no_quota, rate_limited
from tests.standins.server import Reply, Server

NOW = {"Retry-After": 0}


@pytest.mark.parametrize(
    ("reply", "kind", "remedy"),
    [
        (bad_key(), "key", "OPENAI_API_KEY"),
        (no_quota(), "quota", "Add credit"),
        (error(429, code="project_spend_limit_exceeded"), "quota", "Add credit"),
        (error(429, code="credit_balance_exhausted"), "quota", "Add credit"),
        (Reply({"error": {"code": 402, "message": "Pay up"}}), "quota", "Pay up"),
        (error(404, "No such model"), "not_found", "model's name"),
        (rate_limited(3600), "busy", "3600 s"),
    ],
)
def test_what_a_retry_cannot_mend_fails_at_once_and_for_free(reply, kind, remedy):
    with ModelServer(reply) as server:
        asked = ask(model_at(server))
    assert (asked.failure.kind, len(server.requests), asked.usage["model_calls"]) == (kind, 1, 0)
    assert remedy in asked.failure.message


def test_a_servers_words_bring_no_key_and_no_terminal_escape():
    said = []
    with ModelServer(error(500, "\x1b[2J" + "x" * 275 + KEY + "y" * 9000, headers=NOW)) as server:
        message = ask(model_at(server), said=said).failure.message
    assert all("\x1b" not in text and KEY[:6] not in text and len(text) < 500 for text in [message, *said])


def test_a_passing_error_is_waited_out_visibly_and_costs_no_call():
    said = []
    with ModelServer(rate_limited(0.2), error(503, headers=NOW), GOOD) as server:
        asked = ask(model_at(server), calls=1, said=said)
    assert (asked.value, asked.usage["model_calls"]) == (PLAN, 1)
    assert server.requests[1].at - server.requests[0].at >= 0.2
    assert "Trying again in 0.2 s" in said[0] and "503" in said[1]


def test_an_error_that_does_not_pass_is_bounded():
    with ModelServer(error(500, headers=NOW)) as server:
        assert ask(model_at(server)).failure.kind == "busy"
    assert len(server.requests) == 5


def test_a_dead_endpoint_is_named_without_its_password():
    url = CLOSED_PORT.replace("//", "//me:hunter22@")
    asked = ask(connect(Settings(model="mine", openai_base_url=url)))
    assert (asked.failure.kind, asked.usage["model_calls"]) == ("connection_failed", 0)
    assert "127.0.0.1:9" in asked.failure.message and "hunter22" not in asked.failure.message


def test_a_reply_that_never_ends_meets_the_deadline_and_is_paid_for():
    def drip():
        while not server.closed.wait(0.02):
            yield b" "

    with Server(lambda request: Reply(drip(), content_type="application/json")) as server:
        model = connect(Settings(model="gpt-6-luna", openai_base_url=server.url, model_timeout=0.2))
        asked = ask(model)
        assert ask(model, seconds=0.1).failure.kind == "budget"
    assert (asked.failure.kind, asked.usage["model_calls"]) == ("timeout", 2)
    assert asked.usage["cost_usd"] > 0 and "--model-timeout" in asked.failure.message


def picky(objects):
    return Server(lambda request: objects(request.json) or completion(GOOD))


def test_a_server_on_this_machine_that_writes_until_the_deadline_is_then_given_a_cap():
    with picky(lambda body: "max_tokens" not in body and server.closed.wait() and None) as server:
        model = connect(Settings(model="tiny", openai_base_url=server.url, model_timeout=100))
        with skipping_ahead(100, once=lambda: server.requests):
            assert ask(model, seconds=1000).value == PLAN
    assert server.requests[-1].json["max_tokens"] == model.reply_tokens


@pytest.mark.parametrize(
    "refusal",
    [error(400, "Bad request"), error(422, "Extra input"), error(500, "json_schema is unsupported")],
)
def test_a_refused_schema_moves_into_the_prompt_for_later_runs_too(refusal):
    with picky(lambda body: "response_format" in body and refusal) as server:
        for _ in range(2):
            assert ask(connect(Settings(model="mine", openai_base_url=server.url)), calls=1).value == PLAN
    assert len(server.requests) == 3
    assert '"required":["verdict"]' in server.requests[2].json["messages"][0]["content"]


def test_a_model_with_no_system_role_gets_one_message():
    with picky(lambda body: len(body["messages"]) > 1 and error(400, "System role not supported")) as server:
        assert ask(connect(Settings(model="mine", openai_base_url=server.url))).value == PLAN
    assert server.requests[1].json["messages"][0]["content"].startswith("You plan.")


def test_a_refused_output_cap_is_sent_under_its_other_name():
    refusal = error(400, "Unknown field max_completion_tokens")
    with picky(lambda body: "max_completion_tokens" in body and refusal) as server:
        model = connect(Settings(model="gpt-6-luna", openai_base_url=server.url))
        assert ask(model, dollars=0.001).value == PLAN
    assert 0 < server.requests[1].json["max_tokens"] < 2000


def test_the_fallback_takes_over_for_the_rest_of_the_run_only():
    said = []
    with picky(lambda body: body["model"] == "first" and no_quota()) as server:
        settings = Settings(model="first", fallback_model="second", openai_base_url=server.url)
        model = connect(settings)
        assert [ask(each, said=said).value for each in (model, model, connect(settings))] == [PLAN] * 3
    assert [r.json["model"] for r in server.requests] == ["first", "second", "second", "first", "second"]
    assert "openai:second takes over" in said[0] and "openai:second" in model.where


def test_both_models_share_one_budget_and_both_failures_are_reported():
    with ModelServer({}) as server:
        asked = ask(model_at(server, fallback_model="openai:gpt-6-sol"), calls=4)
    assert (asked.failure.kind, asked.usage["model_calls"], len(server.requests)) == ("budget", 4, 4)
    assert "gpt-6-luna" in asked.failure.message and "gpt-6-sol" in asked.failure.message
