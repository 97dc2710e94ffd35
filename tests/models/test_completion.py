import pytest
from pydantic import model_validator

from tests.models.asking import GOAL, GOOD, PLAN, Plan, ask, model_at
from tests.standins.model import ModelServer, completion, cut, refusal
from tests.standins.server import Reply

NO_CHOICES = Reply(completion("x").body | {"choices": []})


def test_a_request_holds_the_messages_a_loose_schema_a_cap_and_nothing_else():
    with ModelServer(GOOD) as server:
        asked = ask(model_at(server))
    body = server.requests[0].json
    assert (asked.value, asked.failure, asked.usage["model_calls"]) == (PLAN, None, 1)
    assert set(body) == {"model", "messages", "stream", "response_format", "max_completion_tokens"}
    assert body["response_format"]["json_schema"]["strict"] is False
    assert [message["content"] for message in body["messages"]] == ["You plan.", GOAL]


def test_a_malformed_reply_is_asked_for_again_with_the_validators_advice():
    class Checked(Plan):
        @model_validator(mode="after")
        def allowed(self, info):
            if self.verdict not in info.context["allowed"]:
                raise ValueError("say go")
            return self

    with ModelServer({"verdict": "maybe"}, GOOD) as server:
        asked = ask(model_at(server), reply=Checked, context={"allowed": ["go"]})
    assert (asked.value.verdict, asked.usage["model_calls"]) == ("go", 2)
    assert "say go" in server.prompts[1]


@pytest.mark.parametrize(
    ("reply", "kind", "calls"),
    [
        ({}, "malformed", 3),
        (completion(None), "malformed", 3),
        (cut(), "cut", 3),
        (cut('Perhaps {"verdict": "stop"}, or rather'), "cut", 3),
        (refusal(), "refused", 2),
        (completion("", "content_filter"), "refused", 2),
        (NO_CHOICES, "bad_response", 3),
        (Reply("<html>Sign in</html>"), "bad_response", 3),
    ],
)
def test_a_bad_reply_is_survived_once_and_named_if_it_persists(reply, kind, calls):
    with ModelServer(reply, GOOD, reply) as server:
        assert ask(model_at(server)).value == PLAN
        asked = ask(model_at(server))
    assert (asked.value, asked.failure.kind, asked.usage["model_calls"]) == (None, kind, calls)
    assert len(server.requests) == 2 + calls


def test_mixed_errors_share_one_bound():
    with ModelServer({}, cut(), refusal(), GOOD) as server:
        assert ask(model_at(server)).usage["model_calls"] == len(server.requests) == 3


def test_a_whole_object_is_taken_though_trailing_blanks_hit_the_cap():
    with ModelServer(cut('{"verdict": "go"}' + "\n" * 99)) as server:
        assert ask(model_at(server)).value.verdict == "go"


def test_the_object_may_come_in_a_tool_call_or_in_blocks():
    call = {"id": "1", "type": "function", "function": {"name": "reply", "arguments": PLAN.model_dump_json()}}
    blocks = completion("")
    blocks.body["choices"][0]["message"]["content"] = [
        {"type": "thinking", "thinking": '{"verdict": "stop"}'},
        {"type": "text", "text": PLAN.model_dump_json()},
    ]
    with ModelServer(completion(None, "tool_calls", tool_calls=[call]), blocks) as server:
        assert [ask(model_at(server), calls=1).value for _ in range(2)] == [PLAN, PLAN]


@pytest.mark.parametrize("rest", ["2010 in Johannesburg.", "won the final of 2010 in Johannesburg."])
def test_cut_prose_is_continued_with_no_word_split_or_repeated(rest):
    with ModelServer(cut("Spain won the final of 20"), rest) as server:
        asked = ask(model_at(server), reply=None)
    assert asked.value == "Spain won the final of 2010 in Johannesburg."
    assert "Spain won the final of" in server.prompts[1]
    assert "response_format" not in server.requests[0].json


@pytest.mark.parametrize(("reply", "kind"), [(cut("On and on and"), "cut"), ("  ", "malformed")])
def test_endless_or_blank_prose_is_a_failure(reply, kind):
    with ModelServer(reply) as server:
        assert ask(model_at(server), reply=None).failure.kind == kind
    assert len(server.requests) == 3
