import pytest

from headway import Agent
from headway.models.tokens import estimate_tokens, fewest_tokens
from tests.models.asking import GOAL, GOOD, PLAN, ask, filling, model_at
from tests.standins.model import ModelServer, completion, error, tokens
from tests.standins.script import cite, task, tasks
from tests.standins.server import Reply

LLAMA_CPP = {"error": {"type": "exceed_context_size_error", "message": "Too big", "n_ctx": 4096}}


@pytest.mark.parametrize(
    ("text", "at_least"),
    [("世界杯决赛" * 20, 130), ("ฟุตบอลโลก" * 10, 90), ("1 22 333 " * 10, 89), ("🏆" * 10, 20), ("\ud83d", 0)],
    ids=["Chinese", "Thai", "digits", "emoji", "half a pair"],
)
def test_dense_text_is_not_counted_like_english(text, at_least):
    assert fewest_tokens(text) <= at_least <= estimate_tokens(text)


def test_english_is_not_overcounted_by_much():
    assert 11 <= estimate_tokens("Spain won the final against the Netherlands in extra time.") <= 16


@pytest.mark.parametrize("line", ["A plain sentence about football. ", "西班牙在加时赛中获胜。"])
def test_a_4096_token_window_holds_the_prompt_the_schema_and_the_reply(line):
    with ModelServer(GOOD, window=3072) as server:
        model = model_at(server, context_window=4096)
        assert ask(model, filling(line=line)).value == PLAN
    assert (model.reply_tokens, len(server.requests)) == (1024, 1)
    assert tokens(server.prompts[0]) > 1200


@pytest.mark.parametrize(
    "overflow",
    [
        error(400, "This model's maximum context length is 4096 tokens. However, you requested 9000."),
        error(400, "Input tokens exceed the configured limit of 4,096 tokens."),
        error(400, "Too much.", code="context_length_exceeded"),
        error(429, "Request too large on tokens per min (TPM).", code="rate_limit_exceeded"),
        Reply(LLAMA_CPP, 400),
        Reply(LLAMA_CPP, 500),
        Reply("Payload Too Large", 413),
    ],
)
def test_an_overflow_shrinks_the_prompt_at_no_cost_and_is_remembered(overflow):
    with ModelServer(lambda prompt: overflow if tokens(prompt) > 4096 else GOOD) as server:
        assert ask(model_at(server), filling(), calls=1).value == PLAN
        before = len(server.requests)
        assert ask(model_at(server), filling()).value == PLAN
    assert len(server.requests) == before + 1 <= 4
    assert GOAL in server.prompts[-1]


def test_a_prompt_that_cannot_shrink_is_not_sent_twice():
    with ModelServer(GOOD, window=4096) as server:
        asked = ask(model_at(server), lambda tokens: ("You plan.", "word " * 9000))
    assert (asked.failure.kind, len(server.requests)) == ("overflow", 1)


@pytest.mark.parametrize("size", [6500, 20_000])
def test_a_server_that_silently_keeps_the_end_is_noticed(size):
    def keep_the_end(prompt):
        whole = tokens(prompt) <= 4096
        return completion(GOOD if whole else {"verdict": "lost"}, usage=(min(tokens(prompt), 4096), 9))

    with ModelServer(keep_the_end) as server:
        asked = ask(model_at(server), filling(size))
        assert (asked.value, asked.usage["model_calls"]) == (PLAN, 2)
        assert ask(model_at(server), filling(size)).usage["model_calls"] == 1


@pytest.mark.parametrize(
    "reported",
    [
        {"usage": None},
        {"usage": (0, 0)},
        {"usage": (10, 5)},
        {"usage": (1000, 5)},
        {"usage": (2500, 5), "cached": 6000},
    ],
)
def test_a_server_that_counts_badly_causes_no_retry(reported):
    with ModelServer(completion(GOOD, **reported)) as server:
        asked = ask(model_at(server), filling())
    assert (asked.value, asked.usage["model_calls"]) == (PLAN, 1)
    assert asked.usage["cost_usd"] > 0


def test_a_prompt_that_crowds_out_the_reply_is_shortened():
    def count_more_tokens(prompt):
        read = estimate_tokens(prompt) * 13 // 10
        room = 4096 - read
        return (
            completion(GOOD, usage=(read, 500))
            if room >= 500
            else completion("{", "length", usage=(read, room))
        )

    with ModelServer(count_more_tokens) as server:
        asked = ask(model_at(server, context_window=4096), filling())
    assert (asked.value, asked.usage["model_calls"]) == (PLAN, 2)


@pytest.mark.parametrize("window", [2048, 4096, 6000])
@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("A plain sentence about football. ", tokens),
        ("西班牙在加时赛中获胜。", lambda prompt: len(prompt) * 7 // 10),
        ("1930,13,70,4.2\n", len),
    ],
    ids=["English", "Chinese", "numbers"],
)
def test_ollama_cutting_a_prompt_to_half_its_window_is_noticed_through_the_openai_api(window, line, count):
    def keep_half(prompt):
        size = count(prompt[prompt.index(GOAL) :])
        if size <= window:
            return completion(GOOD, usage=(size, 9))
        return completion({"verdict": "lost"}, usage=(window // 2 + 2, 9))

    with ModelServer(keep_half) as server:
        asked = ask(model_at(server, model="qwen3:4b"), filling(16_000, line))
        assert (asked.value, asked.usage["model_calls"]) == (PLAN, 2)
        assert ask(model_at(server, model="qwen3:4b"), filling(16_000, line)).usage["model_calls"] == 1
    assert estimate_tokens(server.prompts[-1]) > window / 2


def test_an_honest_count_that_happens_to_be_half_a_window_causes_no_retry():
    with ModelServer(completion(GOOD, usage=(2050, 5))) as server:
        assert ask(model_at(server), filling(2300)).usage["model_calls"] == 1


def test_a_hosted_model_is_never_taken_for_ollama_halving_its_prompt():
    with ModelServer(completion(GOOD, usage=(1026, 5))) as server:
        assert ask(model_at(server), filling(2300)).usage["model_calls"] == 1


def run_in_2048_tokens(persona):
    def look_up(term: str) -> str:
        """Look a term up."""
        return "Spain won the final of 2010 in Johannesburg. " + "The match went to extra time. " * 20

    replies = tasks(task("look_up", term="final")), lambda prompt: f"Spain won {cite(prompt, 'Spain')}."
    with ModelServer(*replies) as server:
        settings = server.settings() | {"context_window": 2048, "persona": persona}
        run = Agent(**settings, tools=[look_up], web=False).run(GOAL)
    assert all("Johannesburg" in prompt for prompt in server.prompts[1:])
    return run


def test_a_window_too_small_for_a_decision_with_evidence_gets_a_plain_request():
    run = run_in_2048_tokens("Be exact and brief. " * 60)
    assert (run.status, run.usage["model_calls"]) == ("complete", 3)
    assert run.answer.startswith("Spain won")


def test_a_window_with_no_room_for_evidence_is_named_and_no_prompt_is_sent_without_it():
    run = run_in_2048_tokens("Be exact and brief. " * 250)
    assert "2,048 tokens leave no room for evidence" in run.reason
    assert "Johannesburg" in run.answer
