"""DuckDuckGo, and the other keyless engines of ddgs when it refuses.

The engines are called one by one, since `DDGS.text` reports a refusal as "no results", and its threads
hold up the process's exit.
"""

from typing import Any

from headway.background import in_thread
from headway.settings import Settings
from headway.tools.providers.provider import Hit, Provider, Query
from headway.tools.rate_limit import RateLimit
from headway.tools.service_client import request_timeout
from headway.tools.web.http import proxy_for
from headway.tools.web.request_error import RequestError

ENGINES = ("duckduckgo", "yahoo", "startpage")


async def search(query: Query, settings: Settings) -> list[Hit]:
    errors = []
    for name in ENGINES[:1] if settings.duckduckgo_url else ENGINES:
        try:
            return await in_thread(_ask, name, query, settings)
        except RequestError as error:
            errors.append(error)
            if error.kind != "throttled":
                break
    raise errors[0]


def _ask(name: str, query: Query, settings: Settings) -> list[Hit]:
    from ddgs.engines import ENGINES as CLASSES
    from ddgs.exceptions import DDGSException, TimeoutException
    from lxml.etree import ParserError

    if not (kind := CLASSES["text"].get(name)):
        raise RequestError("throttled", f"is not offered by the installed ddgs, which has no engine {name}")
    url = settings.duckduckgo_url or kind.search_url
    engine = kind(proxy=proxy_for(url), timeout=int(request_timeout(settings)) + 1)
    engine.search_url = url
    try:
        results: list[Any] | None = engine.search(
            query.with_operators, timelimit=query.period and query.period[0]
        )
    except TimeoutException:
        raise RequestError("timed_out", "did not answer in time") from None
    except (DDGSException, ParserError):
        raise RequestError("broken", "could not be reached, or broke off its answer") from None
    if results is None:
        raise RequestError("throttled", "refused the search")
    if not (hits := [Hit(r.title, r.href, r.body) for r in results if r.href]):
        raise RequestError("empty", "gave no results, which may mean that it is throttling")
    return hits


PROVIDER = Provider("duckduckgo", search, RateLimit(3, 3, at_once=2))
