"""How each provider's errors, as raised by its real client, are classified."""

import pytest

from tests.conftest import CLOSED_PORT
from tests.models.asking import CLAUDE, GEMINI, GOOD, PLAN, TEXT, ask, filling, model_at
from tests.standins.model import ModelServer, completion, error
from tests.standins.providers import bedrock, bedrock_error, claude, failing, scripted
from tests.standins.server import Reply, Server

BEDROCK = "bedrock_converse:amazon.nova-pro-v1:0"


@pytest.mark.parametrize(
    "message", ["Too many tokens, please wait before trying again.", "Too many requests"]
)
def test_bedrocks_throttling_is_waited_out_with_the_same_prompt_and_costs_nothing(reach, waits, message):
    pytest.importorskip("langchain_aws")
    throttled = bedrock_error(429, "ThrottlingException", message)
    with scripted(throttled, throttled, bedrock(TEXT)) as server:
        result = ask(reach(BEDROCK, server.url), filling(), calls=1)
    assert (result.value, result.usage["model_calls"], len(waits)) == (PLAN, 1, 2)
    assert len(server.requests) == 3 and len({request.body for request in server.requests}) == 1


@pytest.mark.parametrize(
    ("status", "name", "message", "kind"),
    [
        (403, "UnrecognizedClientException", "The security token is invalid.", "key"),
        (404, "ResourceNotFoundException", "This model has reached the end of its life.", "not_found"),
        (400, "ValidationException", "Input is too long for requested model.", "overflow"),
    ],
)
def test_bedrocks_lasting_errors_take_one_request_and_cost_nothing(reach, status, name, message, kind):
    pytest.importorskip("langchain_aws")
    with scripted(bedrock_error(status, name, message)) as server:
        result = ask(reach(BEDROCK, server.url))
    assert (result.failure.kind, result.usage["model_calls"], len(server.requests)) == (kind, 0, 1)
    assert message.rstrip(".") in result.failure.message


def test_bedrock_being_unreachable_costs_nothing(reach, waits):
    pytest.importorskip("langchain_aws")
    result = ask(reach(BEDROCK, CLOSED_PORT))
    assert (result.failure.kind, result.usage["model_calls"]) == ("connection_failed", 0)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (429, {"message": "Paused.", "details": {"error_code": "enforced_spend_limit_reached"}}),
        (400, {"message": "You have reached your specified workspace API usage limits."}),
    ],
)
def test_anthropics_spend_limits_are_a_spent_quota(reach, status, body):
    with scripted(Reply({"type": "error", "error": body}, status)) as server:
        assert ask(reach(CLAUDE, server.url)).failure.kind == "quota"
    assert len(server.requests) == 1


def test_a_prompt_that_gemini_blocks_is_sent_once_and_the_reason_is_named(reach):
    blocked = {
        "promptFeedback": {"blockReason": "PROHIBITED_CONTENT"},
        "usageMetadata": {"promptTokenCount": 9},
    }
    with scripted(Reply(blocked)) as server:
        failure = ask(reach(GEMINI, server.url)).failure
    assert (failure.kind, len(server.requests)) == ("refused", 1)
    assert "blocked the prompt: PROHIBITED_CONTENT" in failure.message


def test_a_prompt_that_a_content_filter_rejects_is_not_shortened():
    with ModelServer(error(400, "The response was filtered.", code="content_filter")) as server:
        assert ask(model_at(server), filling()).failure.kind == "refused"
    assert len(set(server.prompts)) == 1


@pytest.mark.parametrize(
    ("spec", "status", "good"), [("gpt-6-luna", 503, completion(GOOD)), (CLAUDE, 529, claude(TEXT))]
)
def test_an_overload_of_a_minute_with_no_retry_after_is_waited_out(reach, waits, spec, status, good):
    with Server(lambda request: good if sum(waits) >= 60 else failing(status, "Overloaded")) as server:
        assert ask(reach(spec, server.url), calls=1, seconds=600).value == PLAN
    assert len(server.requests) <= 11


def test_an_overload_that_does_not_end_is_given_up_on(waits):
    with ModelServer(error(503)) as server:
        assert ask(model_at(server), seconds=600).failure.kind == "busy"
    assert 75 <= sum(waits) <= 91


def test_a_fallback_takes_over_without_waiting_out_an_overload(reach, waits):
    with Server(lambda request: error(503) if request.json["model"] == "a" else completion(GOOD)) as server:
        assert ask(reach("a", server.url, fallback_model="b"), seconds=600).value == PLAN
    assert sum(waits) < 8
