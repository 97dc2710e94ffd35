"""Searches Google through SerpAPI. The key is part of the request's URL, so that URL is never shown."""

from datetime import date
from typing import Any

from pydantic import BaseModel

from headway.settings import Settings
from headway.tools.providers.provider import Hit, Provider, Query, day_of
from headway.tools.rate_limit import RateLimit
from headway.tools.web import http
from headway.tools.web.request_error import RequestError

NOT_CONTENT = {"type", "link", "displayed_link", "favicon", "thumbnail", "snippet_highlighted_words"}


class Result(BaseModel):
    link: str = ""
    title: str = ""
    snippet: str = ""
    date: str | None = None


class Metadata(BaseModel):
    status: str


class Reply(BaseModel):
    search_metadata: Metadata
    organic_results: list[Result] = []
    answer_box: dict[str, Any] | None = None
    answer_box_list: list[dict[str, Any]] = []
    error: str = ""  # also set when a search succeeds and finds nothing


async def search(query: Query, settings: Settings) -> list[Hit]:
    assert settings.serpapi_api_key
    key = settings.serpapi_api_key.get_secret_value()
    params = {"engine": "google", "q": query.with_operators, "tbs": _dates(query), "api_key": key}
    response = await http.get(settings.serpapi_url, params, settings)
    if response.status in (401, 403):
        raise RequestError(
            "blocked", f"refused the key in SERPAPI_API_KEY ({response.error_text})", key_refused=True
        )
    if response.status == 429 and "run out" in response.error_text:
        raise RequestError(
            "blocked", f"has no searches left for this key ({response.error_text})", key_refused=True
        )
    reply = response.parsed(Reply)
    if reply.search_metadata.status != "Success":
        raise RequestError("broken", f"could not search: {reply.error or reply.search_metadata.status}")
    boxes = [reply.answer_box] if reply.answer_box else reply.answer_box_list
    answers = [Hit("Google's answer", str(b.get("link", "")), _as_text(b), is_answer=True) for b in boxes]
    return answers + [Hit(r.title, r.link, r.snippet, day_of(r.date)) for r in reply.organic_results]


def _dates(query: Query) -> str | None:
    if not query.since and not query.until:
        return None
    since, until = query.since or date(1970, 1, 1), query.until or date.today()
    return f"cdr:1,cd_min:{since:%m/%d/%Y},cd_max:{until:%m/%d/%Y}"


def _as_text(value: object) -> str:
    """An answer box as text. Boxes have dozens of shapes, so each field is listed by name, scalars first."""
    if isinstance(value, list):
        return "[" + "; ".join([*map(_as_text, value[:8]), *["…"] * (len(value) > 8)]) + "]"
    if not isinstance(value, dict):
        return str(value)
    fields = sorted(value.items(), key=lambda field: isinstance(field[1], list | dict))
    return ", ".join(
        f"{name.replace('_', ' ')}: {_as_text(item)}"
        for name, item in fields
        if name not in NOT_CONTENT and not str(item).startswith(("http://", "https://", "data:"))
    )


PROVIDER = Provider("serpapi", search, RateLimit(at_once=8), needs="serpapi_api_key")
