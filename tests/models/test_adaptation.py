"""Requests that a server refuses or mishandles in one form, and accepts in another."""

import json

import pytest

from tests.models.asking import GOAL, GOOD, PLAN, TEXT, ask, filling, model_at
from tests.standins.model import ModelServer, completion, error, prompt_of, tokens
from tests.standins.providers import failing, openai_response, scripted
from tests.standins.server import Server

SOL = "openai:gpt-5.6-sol"


def picky(objects):
    return Server(lambda request: objects(request.json) or completion(GOOD))


def cap_of(body):
    return body.get("max_completion_tokens") or body.get("max_tokens")


def test_the_output_cap_fits_a_quota_of_tokens_per_minute_that_counts_it(reach):
    limited = error(429, "Requests have exceeded the token rate limit of your pricing tier.", code="429")
    with picky(lambda body: (cap_of(body) or 128_000) > 20_000 and limited) as server:
        assert ask(reach("gpt-6-sol", server.url), dollars=1).value == PLAN
    assert len(server.requests) == 1


def test_the_cap_is_lowered_when_even_the_usual_one_exceeds_that_quota(reach, waits):
    limited = error(429, "Requests have exceeded the token rate limit.", headers={"Retry-After": 10})
    with picky(lambda body: cap_of(body) > 8000 and limited) as server:
        assert ask(reach("gpt-6-sol", server.url), calls=1).value == PLAN
    assert waits == [10, 10]


@pytest.mark.parametrize("name", ["gpt-6-sol", "vendor/unlisted"])
@pytest.mark.parametrize(("credit", "kind"), [(3919, None), (0, "quota")])
def test_a_402_about_the_cap_lowers_it_unless_no_credit_is_left(reach, name, credit, kind):
    refusal = failing(402, f"This needs more credits, or fewer max_tokens. You can only afford {credit}.")
    with picky(lambda body: (cap_of(body) or 65_536) > credit and refusal) as server:
        results = [ask(reach(name, server.url), calls=1) for _ in range(2)]
    assert [result.failure and result.failure.kind for result in results] == [kind, kind]
    assert len(server.requests) == (2 if kind else 3)


def test_a_reply_that_needs_more_than_the_usual_cap_gets_a_higher_one():
    long = {"verdict": "word " * 16_000}
    with ModelServer(long) as server:
        result = ask(model_at(server))
    assert (result.value.verdict, result.usage["model_calls"]) == (long["verdict"], 2)


def test_a_server_that_counts_the_cap_against_its_window_gets_a_lower_cap_and_the_whole_prompt(reach):
    refusal = error(400, "This model's maximum context length is 8192 tokens. However, you requested more.")
    with picky(lambda body: cap_of(body) + tokens(json.dumps(body)) > 8192 and refusal) as server:
        assert ask(reach("gpt-6-luna", server.url), filling(3000), calls=1).value == PLAN
    first, second = map(prompt_of, server.requests)
    assert first == second


def test_output_that_lands_in_reasoning_content_is_asked_for_without_the_schema_option(reach):
    misplaced = completion("", reasoning_content=TEXT, usage=(90, 40))
    with picky(lambda body: "response_format" in body and misplaced) as server:
        results = [ask(reach("qwen3.5-9b", server.url)) for _ in range(2)]
    assert [(result.value, result.usage["model_calls"]) for result in results] == [(PLAN, 2), (PLAN, 1)]
    assert '"required":["verdict"]' in prompt_of(server.requests[1])


@pytest.mark.parametrize(("unusable", "calls"), [("I would search.", 2), ('{"verdict": ', 2), ({}, 3)])
def test_any_unusable_reply_leads_to_a_simpler_request_for_that_question_only(reach, unusable, calls):
    with picky(lambda body: "response_format" in body and completion(unusable)) as server:
        results = [ask(reach("mine", server.url)) for _ in range(2)]
    assert [(result.value, result.usage["model_calls"]) for result in results] == [(PLAN, calls)] * 2


@pytest.mark.parametrize("option", ["response_format", "max_completion_tokens", "reasoning_effort"])
def test_a_routers_404_for_an_option_is_not_taken_for_a_missing_model(reach, option):
    refusal = failing(404, "No endpoints found that can handle the requested parameters.")
    with picky(lambda body: option in body and refusal) as server:
        assert ask(reach("gpt-6-luna", server.url, reasoning_effort="low"), calls=1).value == PLAN


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        error(404, "This is not a chat model and thus not supported in the v1/chat/completions endpoint."),
        error(400, 'model "gpt-5.4" is not accessible via the /chat/completions endpoint'),
    ],
)
def test_a_model_that_needs_the_responses_api_is_asked_there_and_nothing_is_stored(reach, refusal):
    with Server(lambda request: openai_response(TEXT) if "responses" in request.path else refusal) as server:
        results = [ask(reach(SOL, server.url, reasoning_effort="low"), calls=1) for _ in range(2)]
    assert [result.value for result in results] == [PLAN, PLAN] and results[0].usage["cost_usd"] > 0
    assert [request.path for request in server.requests] == ["/v1/chat/completions", *["/v1/responses"] * 2]
    body = server.requests[1].json
    assert set(body) == {"model", "input", "stream", "store", "text", "reasoning", "max_output_tokens"}
    assert (body["store"], body["reasoning"]) == (False, {"effort": "low"})
    assert body["text"]["format"]["schema"]["required"] == ["verdict"]


def test_a_cut_reply_of_the_responses_api_is_noticed(reach):
    cut = openai_response(
        "Spain won the", status="incomplete", incomplete_details={"reason": "max_output_tokens"}
    )
    with scripted(error(404, "Use v1/responses."), cut, openai_response("the final.")) as server:
        assert ask(reach(SOL, server.url), reply=None).value == "Spain won the final."


@pytest.mark.parametrize(
    "message", ["length of prompt_tokens (9000) must be less than max_seq_len (4096).", "Bad request"]
)
def test_an_overflow_in_any_wording_sends_less_and_keeps_the_schema_option(message):
    with ModelServer(lambda prompt: error(400, message) if tokens(prompt) > 4096 else GOOD) as server:
        assert ask(model_at(server), filling(), calls=1).value == PLAN
        before = len(server.requests)
        assert ask(model_at(server), filling(), calls=1).value == PLAN
    assert len(server.requests) == before + 1
    assert "response_format" in server.requests[-1].json and GOAL in server.prompts[-1]


def test_a_400_is_no_overflow_if_a_longer_prompt_was_answered():
    with ModelServer(GOOD, error(400, "Flagged")) as server:
        ask(model_at(server), filling(9000))
        failure = ask(model_at(server), filling(8000)).failure
    assert (failure.kind, len(server.requests)) == ("rejected", 4)


def test_a_400_that_no_form_avoids_is_reported_in_the_servers_words_and_changes_no_later_request():
    with ModelServer(error(400, "Account under review")) as server:
        result = ask(model_at(server), filling())
        refused = len(server.requests)
        server.replies = [GOOD]
        assert ask(model_at(server), filling()).value == PLAN
    assert (result.failure.kind, result.usage["model_calls"]) == ("rejected", 0) and refused <= 8
    assert "Account under review" in result.failure.message
    assert server.requests[-1].json == server.requests[0].json
