"""Each provider's real client, against a stand-in for its API."""

import subprocess
import sys
from pathlib import Path

import pytest

from headway.errors import UsageError
from headway.models import local
from headway.models.client import connect
from headway.settings import Settings
from tests.conftest import CLOSED_PORT
from tests.models.asking import CLAUDE, GEMINI, GOOD, OLLAMA, PLAN, TEXT, ask, filling
from tests.standins.model import KEY, ModelServer, text_of
from tests.standins.providers import claude, failing, gemini, ollama, scripted
from tests.standins.server import Handler, Reply, Server


def test_anthropic_is_shown_the_schema_so_that_arguments_stay_free(reach):
    with scripted(claude("{", "max_tokens"), claude(TEXT)) as server:
        asked = ask(reach(CLAUDE, server.url), dollars=0.15)
    first = server.requests[0]
    assert (asked.value, asked.usage["input_tokens"], KEY in str(first.headers)) == (PLAN, 180, True)
    assert set(first.json) == {"model", "max_tokens", "system", "messages"}
    assert '"additionalProperties":true' in text_of(first.json["system"])
    assert first.json["max_tokens"] < 20_000
    assert asked.usage["cost_usd"] > 0 and b"cut off" in server.requests[1].body


@pytest.mark.parametrize("spec", [GEMINI, GEMINI.replace("gemini:", "google_genai:")])
def test_gemini_gets_the_schema_as_an_option(reach, spec):
    with scripted(gemini("{", "MAX_TOKENS"), gemini(TEXT)) as server:
        asked = ask(reach(spec, server.url), dollars=0.05)
    first = server.requests[0]
    config = first.json["generationConfig"]
    assert (asked.value, asked.usage["input_tokens"], first.headers["x-goog-api-key"]) == (PLAN, 180, KEY)
    assert config["responseJsonSchema"]["required"] == ["verdict"] and config["maxOutputTokens"] < 20_000
    assert "temperature" not in config and asked.usage["cost_usd"] > 0
    assert b"cut off" in server.requests[1].body


def test_ollama_gets_a_window_a_bound_and_the_schema_both_ways(reach):
    with scripted(ollama("{", "length"), ollama(TEXT)) as server:
        model = reach(OLLAMA, server.url)
        asked = ask(model, dollars=0)
    body = server.requests[0].json
    assert (asked.value, asked.usage["cost_usd"], model.where, model.is_local) == (
        PLAN,
        0,
        "this machine",
        True,
    )
    assert model.is_small
    assert (body["model"], body["stream"]) == ("qwen3:4b", False)
    assert body["options"] == {"num_ctx": 16384, "num_predict": 4096}
    assert body["format"]["required"] == ["verdict"] and '"verdict"' in body["messages"][0]["content"]
    assert b"cut off" in server.requests[1].body


def test_ollama_lowering_the_window_is_noticed(reach):
    with scripted(ollama('{"verdict": "lost"}', read=8192), ollama(TEXT, read=5000)) as server:
        assert ask(reach(OLLAMA, server.url), filling(10_000)).value == PLAN


def test_an_ollama_cloud_model_is_not_called_local(reach):
    model = reach("ollama:gpt-oss:120b-cloud", CLOSED_PORT)
    assert (model.where, model.is_local, model.is_small) == ("ollama.com", False, False)


@pytest.mark.parametrize(
    ("spec", "reply", "kind", "words"),
    [
        (CLAUDE, failing(401, "invalid x-api-key"), "key", "ANTHROPIC_API_KEY"),
        (CLAUDE, failing(400, "Your credit balance is too low"), "quota", "credit"),
        (CLAUDE, failing(400, "prompt is too long: 250000 tokens > 200000 maximum"), "overflow", "window"),
        (GEMINI, failing(400, "API key not valid."), "key", "GOOGLE_API_KEY"),
        (GEMINI, failing(429, "Quota", details=[{"quotaId": "RequestsPerDayPerProject"}]), "quota", "credit"),
        (OLLAMA, Reply({"error": "model not found"}, 404), "not_found", "ollama pull qwen3:4b"),
    ],
)
def test_each_providers_lasting_errors_take_one_request(reach, spec, reply, kind, words):
    with scripted(reply) as server:
        failure = ask(reach(spec, server.url)).failure
    assert (failure.kind, len(server.requests)) == (kind, 1)
    assert words in failure.message


@pytest.mark.parametrize(
    ("spec", "busy", "good"),
    [
        (CLAUDE, failing(529, "Overloaded"), claude(TEXT)),
        (
            GEMINI,
            failing(429, "You exceeded your current quota", details=[{"retryDelay": "0s"}]),
            gemini(TEXT),
        ),
        (OLLAMA, Reply({"error": "server busy"}, 503), ollama(TEXT)),
    ],
)
def test_each_providers_passing_errors_are_retried_by_headway(reach, spec, busy, good):
    said = []
    with scripted(busy, good) as server:
        assert ask(reach(spec, server.url), calls=1, said=said).value == PLAN
    assert len(said) == 1


@pytest.mark.parametrize("spec", [CLAUDE, GEMINI, OLLAMA])
def test_each_provider_being_down_costs_no_call(reach, spec, waits):
    said = []
    asked = ask(reach(spec, CLOSED_PORT), said=said)
    assert asked.usage["model_calls"] == 0 and "cannot be reached" in said[0]


def test_a_script_imports_only_its_provider_and_exits_quietly(reach, request, monkeypatch):
    script = f"""
import sys
from tests.models.asking import *
assert ask(connect(Settings(model="{GEMINI}", google_api_key="key"))).value == PLAN
assert not {{"openai", "anthropic", "ollama", "xllamacpp"}} & set(sys.modules)
"""
    with scripted(gemini(TEXT)) as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=request.config.rootpath, capture_output=True
        )
    assert (done.returncode, done.stderr.decode()) == (0, "")


def test_the_default_is_openai_only_with_its_key():
    assert connect(Settings()) is None
    assert connect(Settings(model="none", openai_api_key=KEY)) is None
    model = connect(Settings(openai_api_key=KEY))
    assert (model.name, model.where, model.is_local) == ("openai:gpt-6-luna", "api.openai.com", False)


def test_a_server_on_this_machine_needs_no_key_no_prefix_and_no_proxy(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", CLOSED_PORT)
    with ModelServer(GOOD) as server:
        model = connect(Settings(model="llama3.2:3b", openai_base_url=f"{server.url}/v1"))
        assert ask(model).value == PLAN and model.is_local
    assert server.requests[0].json["model"] == "llama3.2:3b"


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"model": "openai:gpt-6-luna"}, "export OPENAI_API_KEY"),
        ({"openai_api_key": KEY, "fallback_model": CLAUDE}, "export ANTHROPIC_API_KEY"),
        ({"openai_api_key": "sk-abc\u200bdefghij"}, "Copy the key again"),
        ({"model": "openai:"}, "provider:name"),
        ({"model": "opneai:gpt-6-luna"}, "no known provider"),
        ({"model": "groq:llama"}, "pip install langchain-groq"),
        ({"model": "local:absent.gguf"}, "no file"),
        ({"model": "local:models/absent.gguf"}, "no file"),
        ({"model": "local:notes.txt"}, "not a GGUF"),
        ({"model": "local:damaged.gguf"}, "could not load"),
    ],
)
def test_what_is_missing_is_named_with_its_remedy(settings, remedy, capfd):
    if settings.get("model", "").startswith("local:"):
        pytest.importorskip("xllamacpp", reason="needs the local extra")
    Path("notes.txt").write_text("hello")
    Path("damaged.gguf").write_bytes(b"GGUF" + bytes(4))
    with pytest.raises(UsageError, match=remedy):
        connect(Settings(**settings))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("spec", "package"), [(OLLAMA, "langchain_ollama"), ("local", "xllamacpp")])
def test_a_missing_extra_names_itself(spec, package, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(UsageError, match=rf"\[{spec.split(':')[0]}\]"):
        connect(Settings(model=spec))


def test_a_repositorys_model_is_chosen_whole_and_is_never_its_projector():
    shards = [f"big-Q8_0-0000{n}-of-00002.gguf" for n in (1, 2)]
    names = ["README.md", "a-mmproj-Q4_K_M.gguf", "m-q4_k_m.gguf", *shards]
    assert local.choose_files(names, "Q4_K_M") == ["m-q4_k_m.gguf"]
    assert local.choose_files(names, "Q8_0") == local.choose_files(names, shards[0]) == shards
    assert local.choose_files(names[:-1], "Q8_0") == []


def test_a_model_is_downloaded_once_and_then_needs_no_network(request, monkeypatch, tmp_path):
    pytest.importorskip("huggingface_hub", reason="needs the local extra")

    def hub(request):
        if "/tree/" in request.path:
            names = ["m-F16.gguf", "m-Q4_K_M.gguf"]
            return Reply([{"type": "file", "path": name, "size": 9, "oid": "0"} for name in names])
        if "/resolve/" not in request.path:
            return Reply({}, 404)
        headers = {"ETag": '"abc"', "X-Repo-Commit": "1" * 40, "Content-Length": 9}
        return Reply(b"" if request.method == "HEAD" else b"GGUF tiny", headers=headers)

    script = """
from headway.models.local import find_file
for _ in range(2):
    print(find_file("someone/m-GGUF", print).name)
"""
    monkeypatch.setattr(Handler, "do_HEAD", Handler.do_GET, raising=False)
    with Server(hub) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=request.config.rootpath, capture_output=True
        )
    assert done.returncode == 0, done.stderr.decode()
    announcement, *names = done.stdout.decode().splitlines()
    assert "Downloading" in announcement and names == ["m-Q4_K_M.gguf"] * 2
    assert sum("/tree/" in request.path for request in server.requests) == 1
