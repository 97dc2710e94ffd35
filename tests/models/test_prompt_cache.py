import openai
import pytest
from langchain_openai import ChatOpenAI

from headway.models.client import connect
from headway.models.prices import find_price
from headway.settings import Settings
from tests.models.asking import CLAUDE, GOOD, PLAN, TEXT, ask
from tests.standins.model import KEY, ModelServer, completion, error, text_of
from tests.standins.providers import claude, scripted


def as_if_at(host, server, name="gpt-6-luna"):
    """A model whose address is `host`, and whose every request goes to the stand-in instead."""

    async def redirect(request):
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=server.server_port)

    http = openai.DefaultAsyncHttpxClient(event_hooks={"request": [redirect]}, trust_env=False)
    chat = ChatOpenAI(model=name, base_url=f"https://{host}/v1", api_key=KEY, http_async_client=http)
    return connect(Settings(), chat)


def growing(parts):
    evidence = "".join(f"Part {number}: {'text ' * 100}\n" for number in range(parts))
    return lambda tokens: ("You plan.", f"{evidence}This is round {parts}.")


def test_openai_is_told_to_cache_the_system_message_and_nothing_that_may_change():
    with ModelServer(GOOD) as server:
        assert ask(as_if_at("api.openai.com", server), growing(3)).value == PLAN
    body = server.requests[0].json
    system, user = (message["content"] for message in body["messages"])
    assert body["prompt_cache_options"] == {"mode": "explicit"}
    assert system == [{"type": "text", "text": "You plan.", "prompt_cache_breakpoint": {"mode": "explicit"}}]
    assert "prompt_cache_breakpoint" not in str(user)


@pytest.mark.parametrize(
    ("host", "name"),
    [
        ("openrouter.ai", "gpt-6-luna"),
        ("api.openai.com.example.org", "gpt-6-luna"),
        ("api.openai.com", "gpt-5.4-mini"),
    ],
)
def test_other_servers_and_models_that_cache_for_free_get_no_cache_options(host, name):
    with ModelServer(GOOD) as server:
        assert ask(as_if_at(host, server, name)).value == PLAN
    assert b"cache" not in server.requests[0].body


def test_refused_cache_options_are_dropped_and_the_schema_option_is_kept():
    with ModelServer(error(400, "Unknown parameter: 'prompt_cache_options'."), GOOD) as server:
        assert ask(as_if_at("api.openai.com", server), calls=1).value == PLAN
    assert b"cache" not in server.requests[1].body and "response_format" in server.requests[1].json


def marked_prefixes(request):
    blocks = request.json["messages"][0]["content"]
    texts = [block["text"] for block in blocks]
    return [texts[: number + 1] for number, block in enumerate(blocks) if "cache_control" in block]


def test_user_text_is_cached_once_it_has_repeated_and_each_write_is_read_by_the_next_request(reach):
    with scripted(claude(TEXT)) as server:
        model = reach(CLAUDE, server.url)
        for parts in range(1, 7):
            assert ask(model, growing(parts)).value == PLAN
    marked = [marked_prefixes(request) for request in server.requests]
    assert [len(prefixes) for prefixes in marked] == [0, 1, 2, 2, 2, 2]
    assert all(marked[number][-1] == marked[number + 1][0] for number in range(1, 5))
    assert text_of(server.requests[-1].json["messages"][0]["content"]) == growing(6)(0)[1]
    assert [block["cache_control"] for block in server.requests[0].json["system"]] == [
        {"type": "ephemeral"}
    ] * 2


def test_user_text_that_changes_is_never_written_to_the_cache(reach):
    with scripted(claude(TEXT)) as server:
        model = reach(CLAUDE, server.url)
        for number in range(3):
            ask(model, lambda tokens, number=number: ("You plan.", f"Round {number}\n{growing(3)(0)[1]}"))
    assert [marked_prefixes(request) for request in server.requests] == [[], [], []]


def test_anthropics_cache_writes_and_reads_are_priced_as_such(reach):
    lifetimes = {"ephemeral_5m_input_tokens": 3000, "ephemeral_1h_input_tokens": 0}
    usage = {
        "cache_creation_input_tokens": 3000,
        "cache_creation": lifetimes,
        "cache_read_input_tokens": 5000,
    }
    with scripted(claude(TEXT, **usage)) as server:
        spent = ask(reach(CLAUDE, server.url)).usage
    price = find_price("anthropic", CLAUDE.partition(":")[2], None)
    assert spent["input_tokens"] == 8090
    assert spent["cost_usd"] == pytest.approx(price.cost(8090, 20, cache_read=5000, cache_write=3000))


@pytest.mark.parametrize("tier", ["default", "priority"])
def test_openais_cache_writes_and_reads_are_priced_as_such(reach, tier):
    reply = completion(GOOD, usage=(10_000, 20), cached=5000)
    reply.body["usage"]["prompt_tokens_details"]["cache_write_tokens"] = 3000
    reply.body["service_tier"] = tier
    with scripted(reply) as server:
        spent = ask(reach("gpt-6-luna", server.url)).usage
    price = find_price("openai", "gpt-6-luna", None)
    assert spent["cost_usd"] == pytest.approx(price.cost(10_000, 20, cache_read=5000, cache_write=3000))
