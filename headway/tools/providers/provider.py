"""The interface of a search provider: the query that it takes and the hits that it returns."""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime

from headway.settings import Settings
from headway.tools.rate_limit import RateLimit
from headway.tools.web.allowed_urls import Sites
from headway.tools.web.response import timestamp

MAX_HITS = 8
DAYS = {"minute": 0, "hour": 0, "day": 1, "week": 7, "month": 30, "year": 365}


@dataclass(frozen=True)
class Query:
    text: str
    sites: Sites = field(default_factory=Sites)
    since: date | None = None
    until: date | None = None
    language: str = "en"  # the text's ISO 639-1 code

    @property
    def with_operators(self) -> str:
        """The text with `site:` operators for the site filters."""
        only = " OR ".join(f"site:{site}" for site in self.sites.only)
        return " ".join(filter(None, [self.text, only, *(f"-site:{site}" for site in self.sites.never)]))

    @property
    def period(self) -> str | None:
        """The shortest of "day", "week", "month" and "year" that reaches back to `since`."""
        if not self.since:
            return None
        age = (date.today() - self.since).days
        return next((name for name, days in DAYS.items() if days and age < days), None)

    def admits(self, day: date | None) -> bool:
        """Whether a result of this date passes the date filters. An undated result does."""
        return day is None or (self.since or date.min) <= day <= (self.until or date.max)


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    text: str
    day: date | None = None
    is_answer: bool = False  # a direct answer by the provider; `url` is its source, if it has one
    received_at: str = field(default_factory=timestamp)


@dataclass(frozen=True)
class Provider:
    """A web search service. The setting NAME_url holds its address, and NAME_api_key any key."""

    name: str
    search: Callable[[Query, Settings], Awaitable[list[Hit]]]  # makes one attempt; raises RequestError
    rate_limit: RateLimit
    needs: str = ""  # the setting without which it cannot be used


def day_of(text: str | None) -> date | None:
    """A result's date, in any of the forms that providers use."""
    if not text:
        return None
    with suppress(ValueError):
        return date.fromisoformat(text[:10])
    with suppress(ValueError):
        return datetime.strptime(text, "%b %d, %Y").date()
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text).date()
    if ago := re.fullmatch(rf"(\d{{1,3}}) ({'|'.join(DAYS)})s? ago", text):
        return date.today() - timedelta(int(ago[1]) * DAYS[ago[2]])
    return None
