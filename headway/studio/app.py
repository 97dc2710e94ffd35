"""Adds to Studio's server the shared list of runs, and a refusal of requests from other sites."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, chdir

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from headway.checkpoints.lock import RunBusy
from headway.runs.deleting import delete
from headway.studio.entry_points import runs_on, storage
from headway.studio.threads import forget_all, refresh

FOLDER_VARIABLE = "HEADWAY_STUDIO_FOLDER"
# The server has no login and by default lets any page call it, though a run can read local files.
TRUSTED_PAGES = re.compile(
    r"https://(\w+\.)?smith\.langchain\.com|https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
)


class SharedRuns:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.refreshing = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else await self._prepare(HTTPConnection(scope))
        await (refusal or self.app)(scope, receive, send)

    async def _prepare(self, request: HTTPConnection) -> Response | None:
        origin = request.headers.get("origin")
        if origin and not TRUSTED_PAGES.fullmatch(origin):
            return _refusal(403, "Only Studio and pages on this machine may use this server.")
        path = request.scope["path"].strip("/").split("/")
        if path[0] == "threads":
            async with self.refreshing:
                await refresh()
        match request.scope.get("method"), path:
            case "POST", ["threads", _, "copy"]:
                return _refusal(422, "A copy would share its original's record. Use `headway fork`.")
            case "DELETE", ["threads", thread]:
                try:
                    await asyncio.to_thread(lambda: delete(storage(), runs_on(thread)))
                except RunBusy as busy:
                    return _refusal(409, str(busy))
        return None


def _refusal(status: int, why: str) -> Response:
    return JSONResponse({"detail": why}, status)


@asynccontextmanager
async def _in_users_folder(app: Starlette) -> AsyncGenerator[None]:
    """Serve from the user's folder. The server starts and ends elsewhere, as it writes files there."""
    with chdir(os.environ.get(FOLDER_VARIABLE, ".")):
        yield
    await forget_all()


app = Starlette(middleware=[Middleware(SharedRuns)], lifespan=_in_users_folder)
