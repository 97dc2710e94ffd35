"""Searches DuckDuckGo through ddgs, and then Yahoo and Startpage if it gives no results.

The engines are called directly, since `DDGS.text` reports a refusal as "no results", and its threads
delay the process's exit.
"""

import asyncio
from typing import Any

from headway.background import in_thread
from headway.settings import Settings
from headway.tools.providers.provider import Hit, Provider, Query
from headway.tools.rate_limit import RateLimit
from headway.tools.service_client import request_timeout
from headway.tools.web.http import proxy_for
from headway.tools.web.request_error import RequestError

ENGINES = ("duckduckgo", "yahoo", "startpage")

# DuckDuckGo's region for each language. Most codes are COUNTRY-LANGUAGE.
REGULAR_REGIONS = (
    "xa-ar bg-bg ct-ca cz-cs dk-da de-de gr-el us-en es-es ee-et fi-fi fr-fr il-he hr-hr hu-hu id-id it-it "
    "lt-lt lv-lv my-ms nl-nl no-no pl-pl br-pt ro-ro ru-ru sk-sk sl-sl se-sv th-th ph-tl tr-tr ua-uk vn-vi "
    "cn-zh"
)
REGIONS = {code[3:]: code for code in REGULAR_REGIONS.split()} | {"ja": "jp-jp", "ko": "kr-kr"}
NO_REGION = "wt-wt"


async def search(query: Query, settings: Settings) -> list[Hit]:
    """The first engine's hits. The next is started when one fails, or is silent for its share of the time."""
    waiting = list(ENGINES[:1] if settings.duckduckgo_url else ENGINES)
    share = request_timeout(settings) / len(waiting)
    started: list[asyncio.Task[list[Hit] | RequestError]] = []
    try:
        while waiting or not all(task.done() for task in started):
            if waiting:
                started.append(asyncio.create_task(in_thread(_try_engine, waiting.pop(0), query, settings)))
            running = [task for task in started if not task.done()]
            await asyncio.wait(running, timeout=share, return_when=asyncio.FIRST_COMPLETED)
            for task in started:
                if task.done() and isinstance(hits := task.result(), list):
                    return hits
    finally:
        for task in started:
            task.cancel()
    errors = [error for task in started if isinstance(error := task.result(), RequestError)]
    raise errors[0]


def _try_engine(name: str, query: Query, settings: Settings) -> list[Hit] | RequestError:
    from ddgs.engines import ENGINES as CLASSES
    from ddgs.exceptions import DDGSException, TimeoutException
    from lxml.etree import ParserError

    if not (engine_class := CLASSES["text"].get(name)):
        return RequestError("throttled", f"is not offered by the installed ddgs, which has no engine {name}")
    url = settings.duckduckgo_url or engine_class.search_url
    engine = engine_class(proxy=proxy_for(url), timeout=int(request_timeout(settings)) + 1)
    engine.search_url = url
    try:
        results: list[Any] | None = engine.search(
            query.with_operators,
            region=REGIONS.get(query.language, NO_REGION),
            timelimit=query.period and query.period[0],
        )
    except TimeoutException:
        return RequestError("timed_out", "did not answer in time")
    except (DDGSException, ParserError):
        return RequestError("broken", "could not be reached, or broke off its answer")
    if results is None:
        return RequestError("throttled", "refused the search")
    hits = [Hit(r.title, r.href, r.body) for r in results if r.href]
    return hits or RequestError("empty", "gave no results, which may mean that it is throttling")


PROVIDER = Provider("duckduckgo", search, RateLimit(3, 3, at_once=2))
