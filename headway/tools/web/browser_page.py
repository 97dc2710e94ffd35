"""One page in the browser, and everything that it loads."""

import asyncio
from contextlib import suppress

from playwright.async_api import Browser, Error, Page, Request, Route

from headway.settings import Settings
from headway.tools.web import http
from headway.tools.web.request_error import Failure
from headway.tools.web.response import HTML, Response
from headway.tools.web.urls import Sites

NOT_TEXT = ("image", "media", "font")
OWN_HEADERS = ("host", "user-agent", "accept", "accept-encoding", "content-length", "cookie")
MAX_REQUESTS = 200
MAX_BYTES = 60_000_000
SETTLE_SECONDS = 8.0
QUIET_SECONDS = 0.5
SOME_TEXT = 40  # characters; more than "Loading..."


class Visit:
    def __init__(self, shell: Response, settings: Settings, sites: Sites) -> None:
        self.shell, self.settings, self.sites = shell, settings, sites
        self.url = shell.url  # of the page shown, which a script may change
        self.requests = self.bytes = 0
        self.refusal: Failure | None = None  # of a navigation
        self.loads: list[asyncio.Task[Response]] = []

    async def make(self, browser: Browser) -> Response:
        context = await browser.new_context(
            user_agent=http.user_agent(self.settings), service_workers="block", accept_downloads=False
        )
        await context.route("**/*", self._serve)
        page = await context.new_page()
        try:
            await page.goto(self.shell.url, wait_until="commit")
            with suppress(TimeoutError):  # A page that never stops loading is taken as it stands.
                await asyncio.wait_for(self._settle(page), SETTLE_SECONDS)
            if self.refusal:
                raise self.refusal
            return Response(self.url, 200, HTML, (await page.content()).encode(errors="replace"))
        finally:
            for load in self.loads:
                load.cancel()

    async def _settle(self, page: Page) -> None:
        """Waits until there is some text, it has stopped changing, and nothing is loading."""
        before = None
        while not self.refusal:
            with suppress(Error):  # between two documents
                text = await page.inner_text("body")
                if text == before and len(text) >= SOME_TEXT and all(load.done() for load in self.loads):
                    return
                before = text
            await asyncio.sleep(QUIET_SECONDS)

    async def _serve(self, route: Route, request: Request) -> None:
        with suppress(
            Error
        ):  # The page has gone, or this is a pop-up, which has no frame and is left waiting.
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
        except Failure as failure:
            if is_page:
                self.refusal = Failure(failure.kind, f"sent the browser to a page that {failure}")
            return None
        return response

    async def _load(self, request: Request) -> Response:
        self.requests += 1
        if self.requests == 1:
            return self.shell
        if self.requests > MAX_REQUESTS or self.bytes > MAX_BYTES:
            raise Failure("broken", "loads too much")
        # A permitted site keeps its scripts and data on other hosts, so only its pages are held to the list.
        sites = self.sites if request.is_navigation_request() else Sites(never=self.sites.never)
        headers = {name: value for name, value in request.headers.items() if name not in OWN_HEADERS}
        task = asyncio.create_task(
            http.download(
                request.url,
                self.settings,
                sites,
                method=request.method,
                headers=headers,
                body=request.post_data_buffer,
            )
        )
        self.loads.append(task)
        await asyncio.wait([task])
        if task.cancelled():
            raise Failure("timed_out", "was still loading")
        self.bytes += len(task.result().body)
        return task.result()
