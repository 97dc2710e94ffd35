"""Chooses the Wikipedia editions and the keywords for a query, and retries while the results are poor."""

import re
from functools import partial

from headway.reading.terms import keywords
from headway.settings import Settings
from headway.tools.providers import wikipedia
from headway.tools.providers.provider import Hit
from headway.tools.providers.wikipedia import Article
from headway.tools.service_client import ServiceClient, request_timeout
from headway.tools.web.allowed_urls import Sites
from headway.tools.web.request_error import RequestError

Results = list[tuple[Hit, Article]]

LATIN = re.compile(r"[\x00-\u024f\u1e00-\u1eff\W]*")


def is_translated(query: str, goal: str) -> bool:
    """Whether the query is in Latin letters although the goal is not, and so is probably in English."""
    return bool(LATIN.fullmatch(query)) and not LATIN.fullmatch(goal)


def editions(query: str, language: str, goal: str, settings: Settings, sites: Sites) -> list[str]:
    """The goal's language and then English, unless the query's script shows that it was put in English."""
    own = language.lower().split("-")[0]
    order = [own, "en"] if re.fullmatch("[a-z]{2}", own) else ["en"]
    if is_translated(query, goal):
        order.reverse()
    by_address: dict[str, str] = {}
    for code in order:
        by_address.setdefault(wikipedia.api(code, settings), code)
    return [
        code
        for address, code in by_address.items()
        if sites.permit(address) or sites.permit(f"{code}.wikipedia.org")
    ]


async def look_up(query: str, languages: list[str], service: ServiceClient, wait: float) -> Results:
    """Search the next edition if the hits are poor, and with fewer words if there are no hits.

    A mirror's text search may leave out titles and redirects, so they are searched last.
    """
    terms = keywords(query) or re.findall(r"\w+", query)
    tries = [(terms, language, False) for language in languages]
    tries += [(fewer, languages[0], False) for fewer in _fewer_terms(terms, query)]
    if wikipedia.is_mirror(service.settings):
        tries.append((terms, languages[0], True))
    found: Results = []
    for words, language, in_titles in tries if terms else []:
        if found and (in_titles or words is not terms):
            break
        request = partial(wikipedia.search, words, language, service.settings, in_titles=in_titles)
        try:
            results = await service.request(request, seconds=request_timeout(service.settings), wait=wait)
        except RequestError:
            if found:
                break
            raise
        if any(_is_about(hit, words) for hit, _ in results):
            return results + found
        found += results
    return found


def _fewer_terms(terms: list[str], query: str) -> list[list[str]]:
    """Two shorter queries: half of the terms, then three. Names are kept first, then the longest words."""
    if len(terms) < 2:
        return []
    names = {word.casefold() for word in re.findall(r"\w+", query) if word[0].isupper()}
    ranked = sorted(terms, key=lambda term: (term.casefold() in names, len(term)), reverse=True)
    half = (len(terms) + 1) // 2
    return [[term for term in terms if term in ranked[:size]] for size in dict.fromkeys([half, min(half, 3)])]


def _is_about(hit: Hit, terms: list[str]) -> bool:
    """Whether the article's lead has half of the terms. A search also matches its references' titles."""
    lead = f"{hit.title} {hit.text}".casefold()
    return 2 * sum(term.casefold() in lead for term in terms) >= len(terms)
