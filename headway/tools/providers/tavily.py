"""Searches through Tavily's own client. Headway uses it only with a key, never in its keyless mode."""

from dataclasses import replace
from importlib import import_module

from pydantic import BaseModel

from headway.background import in_thread
from headway.settings import Settings
from headway.tools.providers.provider import MAX_HITS, Hit, Provider, Query, day_of
from headway.tools.rate_limit import RateLimit
from headway.tools.web.allowed_urls import Sites
from headway.tools.web.http import prepare, proxy_for
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import Response

KEY_REFUSED = (401, 403)
QUOTA_SPENT = (432, 433)


class Result(BaseModel):
    url: str
    title: str | None = None
    content: str | None = None
    published_date: str | None = None


class Reply(BaseModel):
    results: list[Result]


async def search(query: Query, settings: Settings) -> list[Hit]:
    """Tavily's domain lists take no public suffix, such as "gov", so one is sent as a `site:` operator."""
    with_operators = replace(query, text=query.with_operators, sites=Sites())
    sites = [*query.sites.only, *query.sites.never]
    if any("." not in site for site in sites):
        return await _search(with_operators, settings)
    try:
        return await _search(query, settings)
    except RequestError as error:
        if sites and error.kind == "bad_arguments":  # A suffix such as "gov.uk" looks like a domain.
            return await _search(with_operators, settings)
        raise


async def _search(query: Query, settings: Settings) -> list[Hit]:
    await in_thread(prepare)
    import httpx

    from headway.tools.web import transport

    assert settings.tavily_api_key
    checking = transport.CheckedTransport(transport.shared(proxy_for(settings.tavily_url)), _check)
    tavily = await in_thread(import_module, "tavily")
    client = tavily.AsyncTavilyClient(
        api_key=settings.tavily_api_key.get_secret_value(),
        api_base_url=settings.tavily_url,
        client=httpx.AsyncClient(transport=checking, headers={"Accept-Encoding": "gzip"}),
    )
    with transport.request_errors():
        reply = await client.search(
            query.text,
            max_results=MAX_HITS,
            include_domains=query.sites.only or None,
            exclude_domains=query.sites.never or None,
            start_date=query.since and query.since.isoformat(),
            end_date=query.until and query.until.isoformat(),
        )
    results = Reply.model_validate(reply).results
    return [Hit(r.title or "", r.url, r.content or "", day_of(r.published_date)) for r in results]


def _check(response: Response) -> None:
    """Raise errors before the client does, since its errors keep neither the status nor Retry-After."""
    if response.status in KEY_REFUSED:
        raise RequestError(
            "blocked", f"refused the key in TAVILY_API_KEY ({response.error_text})", key_refused=True
        )
    if response.status in QUOTA_SPENT:
        raise RequestError(
            "blocked", f"has no credits left for this key ({response.error_text})", key_refused=True
        )
    response.parsed(Reply)


PROVIDER = Provider("tavily", search, RateLimit(100, 60, at_once=8), needs="tavily_api_key")
