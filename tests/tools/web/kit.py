"""Pages, and a way to call the web tools as a run does."""

import asyncio

from headway.background import wait
from headway.settings import Settings
from headway.tools import runner
from headway.tools.registry import web_tools
from headway.tools.tool import Context

ENGINES = ["tavily", "serpapi", "searxng", "duckduckgo"]
SEARCHERS = [*ENGINES, "wikipedia"]


def page(title, *paragraphs, extra=""):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<html><head><title>{title}</title></head><body><h1>{title}</h1>{body}{extra}</body></html>"


PAGES = {
    "Arctic tern": page(
        "Arctic tern",
        "The Arctic tern is a seabird whose yearly migration covers about 70,900 km, from pole to pole.",
        extra="<table><tr><th>Colony</th><th>Pairs</th></tr><tr><td>Skerry</td><td>1200</td></tr>"
        "<tr><td>Holm</td><td>340</td></tr></table>",
    ),
    "Basalt": page("Basalt", "Basalt is a dark volcanic rock that forms when runny lava cools quickly."),
}


class Kit:
    def __init__(self, web, *sources, library=None, **settings):
        self.settings = Settings(**web.settings(*sources) | settings)
        self.tools = {tool.name: tool for tool in web_tools(self.settings, library)}

    def start(self, name, context=None, **args):
        return runner.call(self.tools[name], args, context or Context(), self.settings.tool_timeout)

    def call(self, name, context=None, **args):
        return wait(self.start(name, context, **args))

    def search(self, query="Arctic tern migration", context=None, **args):
        return self.call("search", context, query=query, **args)

    def read(self, url, context=None, **args):
        return self.call("read", context, url=url, **args)


def together(calls):
    async def gather():
        return await asyncio.gather(*calls)

    return wait(gather())


def text_of(outcome):
    return "\n".join(passage.text for passage in outcome.passages)


def kinds(outcome):
    return {attempt.provider: attempt.kind for attempt in outcome.attempts}
