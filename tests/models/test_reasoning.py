import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_ollama import ChatOllama

from headway.errors import UsageError
from headway.models.client import connect
from headway.settings import Settings
from tests.conftest import CLOSED_PORT
from tests.models.asking import CLAUDE, GEMINI, GOOD, OLLAMA, PLAN, TEXT, ask, filling, model_at
from tests.standins.model import ModelServer, completion, error
from tests.standins.providers import claude, gemini, ollama, scripted
from tests.standins.server import Reply, Server

OPTIONS = ("reasoning_effort", "chat_template_kwargs", "thinking", "output_config", "think", "thinkingConfig")
REPLIES = {"anthropic": claude(TEXT), "gemini": gemini(TEXT), "ollama": ollama(TEXT)}
ON, OFF, LOW = {"thinking": True}, {"thinking": False}, {"reasoning_effort": "low"}


@pytest.mark.parametrize(
    ("spec", "settings", "sent"),
    [
        ("gpt-6-luna", {}, {}),
        ("gpt-6-luna", LOW, LOW),
        ("gpt-6-luna", ON, {"reasoning_effort": "medium"}),
        ("gpt-6-luna", OFF | LOW, {"reasoning_effort": "none"}),
        ("gpt-6-astra", OFF, LOW),
        ("gpt-4o", OFF, {}),
        ("qwen3", {}, {}),
        ("qwen3", OFF, {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}),
        ("qwen3", LOW, LOW | {"chat_template_kwargs": {"enable_thinking": True}}),
        (CLAUDE, {}, {}),
        (CLAUDE, LOW, {"thinking": {"type": "adaptive"}, "output_config": {"effort": "low"}}),
        ("anthropic:claude-sonnet-5", OFF, {"thinking": {"type": "disabled"}}),
        ("anthropic:claude-haiku-4-5", ON, {"thinking": {"type": "enabled", "budget_tokens": 4096}}),
        (GEMINI, {}, {}),
        (GEMINI, LOW, {"thinkingConfig": {"thinking_level": "LOW"}}),
        (GEMINI, OFF, {"thinkingConfig": {"thinking_level": "MINIMAL"}}),
        (OLLAMA, {}, {"think": False}),
        (OLLAMA, ON, {"think": True}),
        (OLLAMA, LOW, {"think": "low"}),
    ],
)
def test_the_settings_reach_each_provider_in_its_own_terms(reach, spec, settings, sent):
    with scripted(REPLIES.get(spec.partition(":")[0], completion(GOOD))) as server:
        assert ask(reach(spec, server.url, **settings)).value == PLAN
    body = server.requests[0].json
    body |= body.get("generationConfig", {})
    assert {name: body[name] for name in OPTIONS if name in body} == sent


def test_a_claude_that_always_thinks_gets_its_lowest_effort_at_no_extra_cost(reach):
    with scripted(claude(TEXT)) as server:
        assert ask(reach(CLAUDE, server.url, thinking=False), calls=1).value == PLAN
    assert [request.json["output_config"] for request in server.requests] == [{"effort": "low"}]


def test_ollama_answers_at_once_where_it_would_think_until_the_limit(reach):
    thought = ollama("", "length", written=4096, thinking="Let me see")
    with Server(lambda request: ollama(TEXT) if request.json.get("think") is False else thought) as server:
        assert ask(reach(OLLAMA, server.url), calls=1).value == PLAN
        assert ask(reach(OLLAMA, server.url, thinking=True), calls=2).value == PLAN


def test_an_ollama_object_keeps_its_own_choice_to_think():
    with scripted(ollama(TEXT)) as server:
        ask(connect(Settings(), ChatOllama(model="qwen3", base_url=server.url, reasoning=True)))
    assert server.requests[0].json["think"] is True


def test_a_compatible_server_that_thinks_until_the_limit_is_told_not_to(reach):
    def respond(request):
        is_off = request.json.get("reasoning_effort") == "none"
        return completion(GOOD) if is_off else completion("", "length", usage=(90, 4000), reasoning="Hm")

    with Server(respond) as server:
        assert ask(reach("qwen3:4b", server.url), calls=2).value == PLAN


def test_a_refused_option_gives_way_to_the_next_and_dropping_the_last_is_announced(reach):
    said = []
    refusal = Reply({"error": '"llama3" does not support thinking'}, 400)
    with Server(lambda request: refusal if request.json.get("think") else ollama(TEXT)) as server:
        for _ in range(2):
            assert ask(reach(OLLAMA, server.url, **LOW), calls=1, said=said).value == PLAN
    assert [request.json.get("think") for request in server.requests] == ["low", True, None, None]
    assert "without the settings for reasoning" in said[-1]
    assert "format" in server.requests[-1].json


def test_a_host_that_refuses_the_template_switch_still_gets_the_effort(reach):
    refusal = error(400, "Unknown field chat_template_kwargs")
    with scripted(refusal, completion(GOOD)) as server:
        assert ask(reach("qwen3", server.url, **LOW), calls=1).value == PLAN
    assert server.requests[1].json["reasoning_effort"] == "low"


def reasoning_first(request):
    """A model that needs 3,000 tokens of reasoning before 1,500 of reply, unless told not to think."""
    cap = request.json["max_completion_tokens"]
    needed = 1500 + (0 if request.json.get("reasoning_effort") == "none" else 3000)
    return (
        completion(GOOD, usage=(5000, needed))
        if cap >= needed
        else completion("", "length", usage=(5000, cap))
    )


def test_the_reserve_pays_for_the_reasoning_of_a_write_up(reach):
    with Server(reasoning_first) as server:
        model = reach("gpt-6-luna", server.url)
        assert ask(model, filling(6000), calls=1, dollars=model.reserve(6000)).value == PLAN
    assert "reasoning_effort" not in server.requests[0].json
    assert reach("gpt-6-luna", server.url, **OFF).reserve(6000) < model.reserve(6000)


def test_money_that_cannot_pay_for_reasoning_is_spent_on_the_reply(reach):
    said = []
    with Server(reasoning_first) as server:
        assert ask(reach("gpt-6-luna", server.url), calls=1, dollars=0.001, said=said).value == PLAN
    assert "think less" in said[0]


def test_an_effort_that_the_model_lacks_is_refused_before_any_call():
    with ModelServer(GOOD) as server, pytest.raises(UsageError, match="one of: none, low, medium"):
        model_at(server, reasoning_effort="hihg")


def test_settings_that_cannot_reach_a_model_say_so():
    said = []
    settings = Settings(thinking=False, openai_base_url=CLOSED_PORT)
    connect(settings, FakeListChatModel(responses=["OK"]), notify=said.append)
    assert "do not reach FakeListChatModel" in said[0]
