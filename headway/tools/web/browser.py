"""Chromium, for pages that show nothing without their scripts.

The browser has no network of its own. Each request that a page makes is handed to `http.download`, so the
address and site rules hold for it and its redirects. What cannot be handed over, such as a WebSocket, fails.
"""

import asyncio
import os
import shutil
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from headway.background import in_thread
from headway.errors import install_command
from headway.settings import Settings
from headway.tools.web import http
from headway.tools.web.failure import Failure
from headway.tools.web.response import Response
from headway.tools.web.urls import Sites

if TYPE_CHECKING:
    from playwright.async_api import Browser, Page, Playwright, Request, Route

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
NOT_TEXT = ("image", "media", "font")
OWN_HEADERS = ("host", "user-agent", "accept", "accept-encoding", "content-length", "cookie")
MAX_REQUESTS = 200
MAX_PAGE_BYTES = 60_000_000
SETTLE_SECONDS = 6.0

_windows = asyncio.Semaphore(2)


class NoBrowser(Exception):
    """There is no browser that works. The message gives the remedy."""


def browser_path(settings: Settings) -> Path | None:
    """The Chromium to use: the configured one, or else the first on PATH."""
    names = [str(settings.browser.expanduser())] if settings.browser else PROGRAMS
    return next((Path(found) for name in names if (found := shutil.which(name))), None)


async def render(shell: Response, settings: Settings, sites: Sites) -> Response:
    """The page as it stands once its scripts have run."""
    if not find_spec("playwright"):
        raise NoBrowser(f"install the browser extra: {install_command('browser')}")
    if not (program := browser_path(settings)):
        raise NoBrowser("install Chromium, or set HEADWAY_BROWSER to its path")
    await in_thread(import_module, "playwright.async_api")
    from playwright.async_api import Error, async_playwright

    async with _windows, async_playwright() as playwright:
        browser = await _launch(playwright, program)
        try:
            return await Visit(shell, settings, sites).make(browser)
        except Error as error:
            raise Failure("broken", f"failed in the browser: {_first_line(error)}") from None
        finally:
            await browser.close()


async def _launch(playwright: "Playwright", program: Path) -> "Browser":
    from playwright.async_api import Error

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to run as root.
    try:
        return await playwright.chromium.launch(
            executable_path=program, args=NO_NETWORK, chromium_sandbox=not is_root, handle_sigint=False
        )
    except Error as error:
        raise NoBrowser(f"{program} did not start ({_first_line(error)}); check HEADWAY_BROWSER") from None


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


class Visit:
    """One page in the browser, and everything that it loads."""

    def __init__(self, shell: Response, settings: Settings, sites: Sites) -> None:
        self.shell, self.settings, self.sites = shell, settings, sites
        self.url = shell.url  # of the page shown, which a script may change
        self.requests = self.bytes = 0
        self.refusal: Failure | None = None  # of a navigation
        self.loading: set[asyncio.Task[Response]] = set()

    async def make(self, browser: "Browser") -> Response:
        context = await browser.new_context(
            user_agent=http.user_agent(self.settings), service_workers="block", accept_downloads=False
        )
        await context.route("**/*", self._serve)
        page = await context.new_page()
        try:
            await page.goto(self.shell.url, wait_until="commit")
            await self._settle(page)
            if self.refusal:
                raise self.refusal
            html = await page.content()
        finally:
            for task in self.loading:
                task.cancel()
            await context.unroute_all(behavior="ignoreErrors")
        return Response(
            self.url, 200, {"content-type": "text/html; charset=utf-8"}, html.encode(errors="replace")
        )

    async def _settle(self, page: "Page") -> None:
        """Waits for a quiet network and some text. A page that polls is taken as it stands."""
        from playwright.async_api import Error

        with suppress(TimeoutError, Error):
            async with asyncio.timeout(SETTLE_SECONDS):
                await page.wait_for_load_state("networkidle")
                while not self.refusal and len((await page.inner_text("body")).strip()) < 40:
                    await asyncio.sleep(0.2)
                await page.wait_for_load_state("networkidle")

    async def _serve(self, route: "Route", request: "Request") -> None:
        is_page = request.is_navigation_request() and request.frame.parent_frame is None
        if request.resource_type in NOT_TEXT:
            return await route.abort()
        try:
            response = await self._load(request)
            if is_page:
                response.check()
                self.url = response.url
        except Failure as failure:
            if is_page:
                self.refusal = Failure(failure.kind, f"sent the browser to a page that {failure}")
            return await route.abort()
        headers = {"content-type": response.headers.get("content-type", "text/html")}
        return await route.fulfill(status=response.status, headers=headers, body=response.body)

    async def _load(self, request: "Request") -> Response:
        self.requests += 1
        if self.requests == 1:
            return self.shell
        if self.requests > MAX_REQUESTS or self.bytes > MAX_PAGE_BYTES:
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
        self.loading.add(task)
        await asyncio.wait([task])
        if task.cancelled():
            raise Failure("timed_out", "was still loading")
        self.bytes += len(task.result().body)
        return task.result()
