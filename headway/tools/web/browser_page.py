"""Renders one page in the browser, and makes each request of that page on the browser's behalf."""

import asyncio
from contextlib import suppress
from functools import partial

from playwright.async_api import Browser, Error, Page, Request, Route

from headway.settings import Settings
from headway.tools.web import http, robots
from headway.tools.web.allowed_urls import Sites
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import HTML, Response

NOT_TEXT = ("image", "media", "font")
DATA = ("document", "xhr", "fetch")
REPLACED_HEADERS = ("host", "user-agent", "accept", "accept-encoding", "content-length", "cookie")
MAX_REQUESTS = 200
MAX_BYTES = 60_000_000
SETTLE_SECONDS = 8.0
QUIET_SECONDS = 0.5
MIN_TEXT_CHARS = 40  # more than a placeholder such as "Loading..."


class PageRenderer:
    def __init__(self, start: Response, settings: Settings, sites: Sites, obey_robots: bool) -> None:
        self.start, self.settings, self.sites = start, settings, sites
        self.obey_robots = obey_robots
        self.url = start.url  # the current page's URL, which a script may change
        self.requests = self.bytes = 0
        self.fetched_at = start.fetched_at  # the earliest among the page and the data that it loads
        self.is_copy = start.is_copy
        self.is_unfinished = False
        self.refusal: RequestError | None = None  # why a navigation failed
        self.loads: list[asyncio.Task[Response]] = []

    async def render(self, browser: Browser) -> Response:
        context = await browser.new_context(
            user_agent=http.user_agent(), service_workers="block", accept_downloads=False
        )
        await context.route("**/*", self._serve)
        page = await context.new_page()
        try:
            await page.goto(self.start.url, wait_until="commit")
            with suppress(TimeoutError):  # A page that never stops loading is read as it is.
                await asyncio.wait_for(self._settle(page), SETTLE_SECONDS)
            self.is_unfinished |= not all(load.done() for load in self.loads)
            if self.refusal:
                raise self.refusal
            html = (await page.content()).encode(errors="replace")
            return Response(self.url, 200, HTML, html, self.fetched_at, self.is_copy, self.is_unfinished)
        finally:
            for load in self.loads:
                load.cancel()

    async def _settle(self, page: Page) -> None:
        """Wait until there is some text, it has stopped changing, and nothing is loading."""
        before = None
        while not self.refusal:
            with suppress(Error):  # There is no body during a navigation.
                text = await page.inner_text("body")
                if text == before and len(text) >= MIN_TEXT_CHARS and all(load.done() for load in self.loads):
                    return
                before = text
            await asyncio.sleep(QUIET_SECONDS)

    async def _serve(self, route: Route, request: Request) -> None:
        # Playwright raises if the page has closed, or for a pop-up, whose request is left unanswered.
        with suppress(Error):
            if response := await self._answer(request):
                headers = {"content-type": response.headers.get("content-type", "text/html")}
                await route.fulfill(status=response.status, headers=headers, body=response.body)
            else:
                await route.abort()

    async def _answer(self, request: Request) -> Response | None:
        if request.resource_type in NOT_TEXT:
            return None
        is_page = request.is_navigation_request() and request.frame.parent_frame is None
        try:
            response = await self._load(request)
            if is_page:
                response.check()
                self.url = response.url
        except RequestError as error:
            if is_page:
                self.refusal = RequestError(error.kind, f"sent the browser to a page that {error}")
            return None
        return response

    async def _load(self, request: Request) -> Response:
        self.requests += 1
        if self.requests == 1:
            return self.start
        if self.requests > MAX_REQUESTS or self.bytes > MAX_BYTES:
            self.is_unfinished = True
            raise RequestError("broken", "loads too much")
        # A permitted site may keep its scripts and data on other hosts, so --sites limits only pages.
        is_navigation = request.is_navigation_request()
        sites = self.sites if is_navigation else Sites(never=self.sites.never)
        headers = {name: value for name, value in request.headers.items() if name not in REPLACED_HEADERS}
        check_robots = partial(robots.check, settings=self.settings, seconds=SETTLE_SECONDS)
        task = asyncio.create_task(
            http.download(
                request.url,
                self.settings,
                sites,
                method=request.method,
                headers=headers,
                body=request.post_data_buffer,
                check_robots=check_robots if is_navigation and self.obey_robots else None,
            )
        )
        self.loads.append(task)
        await asyncio.wait([task])
        if task.cancelled():
            raise RequestError("timed_out", "was still loading")
        self.bytes += len(task.result().body)
        if request.resource_type in DATA:
            self.fetched_at = min(self.fetched_at, task.result().fetched_at)
            self.is_copy |= task.result().is_copy
        return task.result()
