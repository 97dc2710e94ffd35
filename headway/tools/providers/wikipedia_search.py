"""How Wikipedia is searched: which editions, in which order, and with which of the query's words."""

import re
from functools import partial

from headway.reading.terms import keywords
from headway.settings import Settings
from headway.tools.providers import wikipedia
from headway.tools.providers.provider import Hit
from headway.tools.providers.wikipedia import Article
from headway.tools.service_client import Service, patience
from headway.tools.web.request_error import Failure
from headway.tools.web.urls import Sites

Results = list[tuple[Hit, Article]]

LATIN = re.compile(r"[\x00-\u024f\u1e00-\u1eff\W]*")


def editions(query: str, language: str, goal: str, settings: Settings, sites: Sites) -> list[str]:
    """The goal's language and then English, unless the query's script shows that it was put in English."""
    own = language.lower().split("-")[0]
    order = [own, "en"] if re.fullmatch("[a-z]{2}", own) else ["en"]
    if LATIN.fullmatch(query) and not LATIN.fullmatch(goal):
        order.reverse()
    by_address: dict[str, str] = {}
    for code in order:
        by_address.setdefault(wikipedia.api(code, settings), code)
    return [
        code
        for address, code in by_address.items()
        if sites.permit(address) or sites.permit(f"{code}.wikipedia.org")
    ]


async def look_up(query: str, languages: list[str], service: Service, wait: float) -> Results:
    """Goes on to the next edition while the hits are poor, and to fewer words while there are none."""
    terms = keywords(query) or re.findall(r"\w+", query)
    tries = [(terms, language) for language in languages]
    tries += [(fewer, languages[0]) for fewer in _loosened(terms, query)]
    found: Results = []
    for words, language in tries if terms else []:
        if found and words is not terms:
            break
        request = partial(wikipedia.search, words, language, service.settings)
        try:
            results = await service.ask(request, seconds=patience(service.settings), wait=wait)
        except Failure:
            if found:
                break
            raise
        if any(_is_about(hit, words) for hit, _ in results):
            return results + found
        found += results
    return found


def _loosened(terms: list[str], query: str) -> list[list[str]]:
    """The more telling half of the terms, then the top three: names first, then the longest."""
    if len(terms) < 2:
        return []
    names = {word.casefold() for word in re.findall(r"\w+", query) if word[0].isupper()}
    ranked = sorted(terms, key=lambda term: (term.casefold() in names, len(term)), reverse=True)
    half = (len(terms) + 1) // 2
    return [[term for term in terms if term in ranked[:size]] for size in dict.fromkeys([half, min(half, 3)])]


def _is_about(hit: Hit, terms: list[str]) -> bool:
    """Any edition matches foreign words, in the titles of its references; its openings do not have them."""
    opening = f"{hit.title} {hit.text}".casefold()
    return 2 * sum(term.casefold() in opening for term in terms) >= len(terms)
