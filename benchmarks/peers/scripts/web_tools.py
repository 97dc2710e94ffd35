"""The ordinary search tool and page reader that every peer gets. Imports are late, to spare its start-up."""

import functools
import json
import os
import re
from collections.abc import Callable
from urllib.parse import urlencode
from urllib.request import urlopen

HITS = 5
PAGE_CHARS = 40_000  # as in smolagents' own reader


def search(query: str) -> str:
    """Search the web.

    Args:
        query: What to search for.
    """
    url = f"{os.environ['SEARXNG_URL']}/search?{urlencode({'q': query, 'format': 'json'})}"
    with urlopen(url, timeout=20) as response:
        hits = json.load(response)["results"][:HITS]
    return "\n\n".join(f"[{hit['title']}]({hit['url']})\n{hit['content']}" for hit in hits)


def read(url: str) -> str:
    """Read a page as Markdown.

    Args:
        url: The page's address.
    """
    from markdownify import markdownify

    with urlopen(url, timeout=20) as response:
        return re.sub(r"\n{3,}", "\n\n", markdownify(response.read().decode()))[:PAGE_CHARS]


def forgiving(tool: Callable[..., str]) -> Callable[..., str]:
    """Tells the model of an error, which would otherwise end a LangChain agent's run with no answer."""

    @functools.wraps(tool)
    def call(**arguments: str) -> str:
        try:
            return tool(**arguments)
        except OSError as error:
            return f"Error: {error}"

    return call
