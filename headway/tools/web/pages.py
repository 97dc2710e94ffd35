"""From a URL to a document: by plain HTTP, through Wikipedia's API, or in the browser."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any

from headway.background import in_thread
from headway.reading import parse
from headway.reading.document import Document
from headway.reading.unreadable import Unreadable
from headway.settings import Settings
from headway.text.urls import host_of
from headway.tools.providers import wikipedia
from headway.tools.providers.wikipedia import Article
from headway.tools.service_client import ServiceClient, request_timeout
from headway.tools.web import http
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import HTML, Response
from headway.tools.web.urls import Sites


class NeedsScripts(RequestError):
    def __init__(self, response: Response) -> None:
        super().__init__("empty", "sent a page that shows nothing without scripts")
        self.response = response


@dataclass
class SharedFetch:
    task: asyncio.Task[Document]
    waiting: int = 0


class PageFetcher:
    """Opens pages. Tasks that want the same page at the same time share one fetch and one parse."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.in_flight: dict[object, SharedFetch] = {}

    async def page(self, url: str, sites: Sites, *, seconds: float) -> Document:
        async def download() -> Response:
            response = await http.download(url, self.settings, sites)
            response.check()
            if not response.body:  # A server that stumbles, rather than a page with nothing on it.
                raise RequestError("broken", "sent an empty reply", retry_after=0)
            return response

        async def fetch() -> Document:
            site = ServiceClient.site(host_of(url), self.settings)
            return await read(await site.request(download, seconds=seconds, wait=seconds))

        return await self._shared((url, sites, seconds), fetch)

    async def article(self, article: Article, service: ServiceClient, *, wait: float) -> Document:
        async def fetch() -> Document:
            request = partial(wikipedia.fetch, article, self.settings)
            text = await service.request(request, seconds=request_timeout(self.settings), wait=wait)
            url = article.url if text.title == article.title else wikipedia.url_of(article.url, text.title)
            response = Response(url, 200, HTML, text.text.encode())
            return await read(response, text.title)

        return await self._shared((article.url, wait), fetch)

    async def _shared(self, key: object, fetch: Callable[[], Coroutine[Any, Any, Document]]) -> Document:
        if key not in self.in_flight:
            self.in_flight[key] = SharedFetch(asyncio.create_task(fetch()))
        shared = self.in_flight[key]
        shared.waiting += 1
        try:
            return await asyncio.shield(shared.task)
        finally:
            shared.waiting -= 1
            if not shared.waiting:
                self.in_flight.pop(key).task.cancel()


async def read(response: Response, title: str = "") -> Document:
    content_type = response.headers.get("content-type", "")
    try:
        return await in_thread(
            partial(parse, response.body, url=response.url, content_type=content_type, title=title)
        )
    except Unreadable as unreadable:
        if unreadable.needs_browser:
            raise NeedsScripts(response) from None
        raise RequestError(unreadable.kind, f"sent nothing to read: {unreadable}") from None
    except Exception as error:  # noqa: BLE001 - one page that trips a parser must not cost a search the others
        raise RequestError("broken", f"sent a page that could not be parsed ({error!r})") from None
