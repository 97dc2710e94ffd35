"""The real ddgs engines, with each of their hosts replaced by a loopback server."""

import socket
from urllib.parse import parse_qs, urlsplit

import pytest
from ddgs.http_client import HttpClient

from headway.tools.tool import Context
from tests.standins.server import Reply, Server
from tests.standins.web.failures import CHALLENGE
from tests.tools.web.kit import Kit, kinds, text_of


@pytest.fixture
def engines(web, monkeypatch):
    """Set `replies[ENGINE]` to a Reply, "hang" or "refuse". The others find the page about terns."""
    url = web.page_url("Arctic tern")
    results = {
        "duckduckgo": f'<div class="result__body"><h2>Tern</h2><a href="{url}">A seabird</a></div>',
        "yahoo": f'<div><div class="compTitle"><a href="{url}"><h3>Tern</h3></a></div><div>Bird</div></div>',
        "startpage": f'<div class="result css-1"><a href="{url}"><h2>Tern</h2></a><p>A seabird</p></div>',
    }

    def respond(request):
        engine = request.path.strip("/")
        reply = server.replies.get(engine, Reply(f"<html><body>{results[engine]}</body></html>"))
        return reply if reply != "hang" else server.closed.wait() and Reply("")

    def to_loopback(client, method, url, **options):
        engine = urlsplit(url).hostname.split(".")[-2]
        port = (closed.getsockname() if server.replies.get(engine) == "refuse" else server.server_address)[1]
        return send(client, method, f"http://127.0.0.1:{port}/{engine}", **options)

    send = HttpClient.request
    monkeypatch.setattr(HttpClient, "request", to_loopback)
    with Server(respond) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server.replies = {}
        yield server


def search(web, **settings):
    return Kit(web, "duckduckgo", duckduckgo_url=None, **settings).search()


def asked(engines):
    return {request.path.strip("/") for request in engines.requests}


def test_the_other_engines_are_not_asked_while_duckduckgo_answers(web, engines):
    assert "70,900" in text_of(search(web)) and asked(engines) == {"duckduckgo"}


@pytest.mark.parametrize("reply", ["refuse", "hang", Reply(CHALLENGE), Reply(CHALLENGE, 202)])
def test_yahoo_is_asked_however_duckduckgo_fails(web, engines, reply):
    engines.replies["duckduckgo"] = reply
    outcome = search(web, tool_timeout=15)
    assert kinds(outcome) == {"duckduckgo": "ok"} and "70,900" in text_of(outcome)
    assert "yahoo" in asked(engines)


def test_startpage_is_asked_last(web, engines):
    engines.replies = {"duckduckgo": "refuse", "yahoo": Reply(CHALLENGE)}
    assert "70,900" in text_of(search(web))
    assert parse_qs(engines.requests[-1].body.decode())["query"] == ["Arctic tern migration"]


def test_when_every_engine_fails_the_first_error_is_reported(web, engines):
    engines.replies = {"duckduckgo": Reply("", 429), "yahoo": "refuse", "startpage": Reply(CHALLENGE)}
    outcome = search(web)
    assert (outcome.kind, outcome.tool_down) == ("throttled", True)


@pytest.mark.parametrize(
    ("query", "goal", "language", "region"),
    [
        ("Arctic tern migration", "How far do terns fly?", "en", "us-en"),
        ("Küstenseeschwalbe Zug", "Wie weit zieht die Küstenseeschwalbe?", "de", "de-de"),
        ("how far does the tern fly in a year", "Wie weit zieht sie?", "de", "us-en"),
        ("극제비갈매기 이동", "How far do terns fly?", "en", "kr-kr"),
        ("東京 人口", "東京の人口は何人ですか", "ja", "jp-jp"),
        ("Tokyo population", "東京の人口は何人ですか", "ja", "us-en"),
        ("idadi ya watu", "Idadi ya watu wa Nairobi ni ngapi?", "sw", "wt-wt"),
    ],
)
def test_the_region_follows_the_querys_language(web, query, goal, language, region):
    Kit(web, "duckduckgo").search(query, Context(goal=goal, language=language))
    assert web.asked("duckduckgo")[0].query["l"] == region
