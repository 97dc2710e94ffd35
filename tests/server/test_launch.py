"""What `headway serve` says when it cannot start."""

import socket
import sys

import pytest

from headway import HeadwayError
from headway.server.launch import launch
from tests.server.cluster import TOKEN, free_port


def refusal(port=0, **given):
    with pytest.raises(HeadwayError) as refused:
        launch("127.0.0.1", port, 1, given, print)
    return str(refused.value)


def test_without_its_python_or_its_extra_it_says_how_to_install_them(monkeypatch):
    monkeypatch.setitem(sys.modules, "aegra_api", None)
    said = refusal(token=TOKEN)
    assert 'pip install ".[server]"' in said
    assert ("Python 3.12" in said) == (sys.version_info < (3, 12))


@pytest.mark.server
def test_each_thing_that_is_missing_is_named_in_turn(monkeypatch, new_database):
    for name in ("DATABASE_URL", "REDIS_URL"):
        monkeypatch.delenv(name, raising=False)
    assert "HEADWAY_TOKEN is not set" in refusal()
    monkeypatch.setenv("HEADWAY_TOKEN", TOKEN)
    assert "Set DATABASE_URL" in refusal()
    monkeypatch.setenv("DATABASE_URL", f"postgresql://me:hunter2@127.0.0.1:{free_port()}/none")
    assert "Set REDIS_URL" in refusal()
    monkeypatch.setenv("REDIS_URL", f"redis://:hunter2@127.0.0.1:{free_port()}")
    without_postgres = refusal()
    assert "Cannot use the Postgres" in without_postgres
    monkeypatch.setenv("DATABASE_URL", new_database())
    without_redis = refusal()
    assert "Cannot use the Redis" in without_redis
    assert "hunter2" not in without_postgres + without_redis
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in refusal(taken.getsockname()[1])


@pytest.mark.server
@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL", "HEADWAY_TOKEN"])
def test_a_file_that_is_not_trusted_does_not_say_where_runs_go_or_who_reads_them(monkeypatch, tmp_path, name):
    monkeypatch.delenv(name, raising=False)
    (tmp_path / ".env").write_text(f"{name}=something\n", encoding="utf-16")
    assert f"sets {name}, and is not trusted" in refusal(token=TOKEN)
