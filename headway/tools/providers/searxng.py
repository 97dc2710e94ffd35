"""Searches through the user's own SearXNG server."""

from pydantic import BaseModel, Field

from headway.settings import Settings
from headway.tools.providers.provider import Hit, Provider, Query, day_of
from headway.tools.rate_limit import RateLimit
from headway.tools.web import http
from headway.tools.web.request_error import RequestError


class Result(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    date: str | None = Field(None, alias="publishedDate")


class Answer(BaseModel):
    answer: str = ""
    url: str | None = None


class Reply(BaseModel):
    results: list[Result]
    answers: list[Answer | str] = []  # plain strings from older servers
    unresponsive_engines: list[list[str]] = []


async def search(query: Query, settings: Settings) -> list[Hit]:
    assert settings.searxng_url
    url = settings.searxng_url.rstrip("/").removesuffix("/search") + "/search"
    params = {"q": _without_commands(query.with_operators), "format": "json", "time_range": query.period}
    response = await http.get(url, params, settings)
    if response.status == 403:
        raise RequestError("blocked", "answered HTTP 403; add json to search.formats in its settings.yml")
    reply = response.parsed(Reply)
    answers = [Answer(answer=a) if isinstance(a, str) else a for a in reply.answers]
    hits = [Hit("SearXNG's answer", a.url or "", a.answer, is_answer=True) for a in answers if a.answer]
    hits += [Hit(r.title or "", r.url or "", r.content or "", day_of(r.date)) for r in reply.results]
    if not hits and reply.unresponsive_engines:
        engines = ", ".join(": ".join(engine) for engine in reply.unresponsive_engines)
        # Some engines fail on most servers, so this makes the empty result doubtful but is no outage.
        raise RequestError("empty", f"gave no results while its engines were failing ({engines})")
    return hits


def _without_commands(text: str) -> str:
    """Remove the prefixes that SearXNG takes for commands, such as a redirect to another site."""
    return " ".join(word.lstrip("!:<") for word in text.split())


PROVIDER = Provider("searxng", search, RateLimit(), needs="searxng_url")
