"""A client for the MediaWiki API: searches Wikipedia, and fetches whole articles with their tables."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from pydantic import BaseModel, model_validator

from headway.settings import Settings
from headway.text.urls import host_of
from headway.tools.providers.provider import Hit
from headway.tools.rate_limit import RateLimit
from headway.tools.web import http
from headway.tools.web.allowed_urls import canonical
from headway.tools.web.request_error import RequestError
from headway.tools.web.response import KINDS

NAME = "wikipedia"
QUERY_CHARS = 300
ARTICLE_MAX_AGE = 300  # the seconds for which an article may be reused; MediaWiki allows none unless asked
EDITION = re.compile(r"(?!www\.)([a-z-]+)\.(?:m\.)?wikipedia\.org")
# A wiki without short URLs puts the title after index.php.
ARTICLE_URL = re.compile(
    r"(?P<root>https?://[^/]+(?:/wiki/|[^?]*?/index\.php(?:/|\?title=)))(?P<title>[^?]+)"
)
REMEDY = "it allows more if HEADWAY_CONTACT holds your URL or email"
BUSY = ("maxlag", "ratelimited", "cirrussearch-too-busy-error")


def is_mirror(settings: Settings) -> bool:
    return ".wikipedia.org/" not in settings.wikipedia_url


def is_anonymous(settings: Settings) -> bool:
    """Whether Wikimedia's lower rate limit applies, as it does on wikipedia.org with no contact set."""
    return not settings.contact and not is_mirror(settings)


def rate_limit(settings: Settings) -> RateLimit:
    return (
        RateLimit(10, 60, at_once=1, remedy=REMEDY)
        if is_anonymous(settings)
        else RateLimit(200, 60, at_once=1)
    )


def api(language: str, settings: Settings) -> str:
    return settings.wikipedia_url.replace("{lang}", language)


@dataclass(frozen=True)
class Article:
    language: str
    title: str
    url: str


def article_at(url: str, settings: Settings) -> Article | None:
    """The article that a canonical URL shows, if the configured API can be asked for it."""
    parts, found = urlsplit(url), ARTICLE_URL.fullmatch(url)
    if not found or "&" in parts.query:  # Another parameter may ask for an old revision, or for a history.
        return None
    title = (unquote_plus if parts.query else unquote)(found["title"]).replace("_", " ")
    if title.startswith("Special:"):
        return None
    if edition := EDITION.fullmatch(parts.netloc):
        language = edition[1]
        fixed = EDITION.fullmatch(host_of(settings.wikipedia_url))
        if fixed and fixed[1] != language:
            return None
        return Article(language, title, url_of(f"https://{language}.wikipedia.org/wiki/Main_Page", title))
    if parts.netloc == urlsplit(api("en", settings)).netloc:
        return Article("en", title, url_of(url, title))
    return None


def url_of(sibling: str, title: str) -> str:
    """An article's URL, given that of another in the same wiki."""
    found = ARTICLE_URL.fullmatch(sibling)
    return found["root"] + quote(title.replace(" ", "_"), safe=";@$!*(),/~:") if found else sibling


class Error(BaseModel):
    code: str
    info: str = ""


class Reply(BaseModel):
    error: Error | None = None


class Page(BaseModel):
    title: str
    fullurl: str
    index: int = 0
    extract: str = ""
    pageprops: dict[str, object] = {}


class Pages(BaseModel):
    pages: list[Page] = []


class Found(Reply):
    query: Pages = Pages()

    @model_validator(mode="before")
    @classmethod
    def _is_an_answer(cls, fields: object) -> object:
        if isinstance(fields, dict) and not fields.keys() & {"batchcomplete", "query", "error"}:
            raise ValueError("not a search's answer")
        return fields


class Text(BaseModel):
    title: str
    text: str
    fetched_at: str = ""


class Parsed(Reply):
    parse: Text | None = None


Shape = TypeVar("Shape", bound=Reply)


async def search(
    terms: list[str], language: str, settings: Settings, *, in_titles: bool
) -> list[tuple[Hit, Article]]:
    """The articles that hold every term, best first, without disambiguation pages."""
    words = " ".join(terms)
    params = {
        "action": "query",
        "generator": "search",
        "gsrsearch": words if len(words) <= QUERY_CHARS else words[:QUERY_CHARS].rsplit(" ", 1)[0],
        # Without CirrusSearch, MediaWiki searches either the titles, which is its default, or the text.
        "gsrwhat": None if in_titles else "text",
        "redirects": 1,
        "gsrlimit": 5,
        "prop": "extracts|info|pageprops",
        "exintro": 1,
        "explaintext": 1,
        "inprop": "url",
        "ppprop": "disambiguation",
    }
    found, _ = await _call(params, Found, language, settings)
    return [
        (Hit(page.title, url := canonical(page.fullurl), page.extract), Article(language, page.title, url))
        for page in sorted(found.query.pages, key=lambda page: page.index)
        if "disambiguation" not in page.pageprops
    ]


async def fetch(article: Article, settings: Settings) -> Text:
    """The article's HTML, under the title that any redirect led to."""
    params = {
        "action": "parse",
        "page": article.title,
        "prop": "text",
        "redirects": 1,
        "disableeditsection": 1,
        "maxage": ARTICLE_MAX_AGE,
    }
    parsed, fetched_at = await _call(params, Parsed, article.language, settings)
    if parsed.parse:
        return parsed.parse.model_copy(update={"fetched_at": fetched_at})
    raise RequestError("broken", "sent no article", retry_after=0)


async def _call(
    params: Mapping[str, object], shape: type[Shape], language: str, settings: Settings
) -> tuple[Shape, str]:
    """The API's reply, and the time at which it was fetched."""
    params = {**params, "format": "json", "formatversion": 2}
    response = await http.get(
        api(language, settings), params, settings, cache=shape is Parsed, contact=settings.contact
    )
    if response.status in (403, 429) and not settings.contact:
        raise RequestError(
            KINDS[response.status], f"{response.error_text}; {REMEDY}", retry_after=response.retry_after
        )
    reply = response.parsed(shape)
    if not (error := reply.error):
        return reply, response.fetched_at
    if error.code in ("missingtitle", "invalidtitle", "pagecannotexist"):
        raise RequestError("not_found", "has no article with that title; search for it instead")
    if error.code in BUSY:
        raise RequestError("throttled", f"is busy ({error.code})", retry_after=response.retry_after or 1)
    too_long = error.code == "cirrussearch-query-too-long"
    raise RequestError("bad_arguments" if too_long else "broken", f"reported {error.code}: {error.info}")
