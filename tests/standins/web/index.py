"""Keyword search over the stand-in's pages. It shares no code with the product's own ranking."""

import html
import math
import re
from collections import Counter
from functools import lru_cache

from tests.standins.server import Reply

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
WORD = re.compile(f"[{UNSPACED}]+|[^\\W_{UNSPACED}]+")
MARKUP = re.compile(r"<(script|style|title)\b.*?</\1>|<[^<>]*>", re.S | re.I)
COMMON = set(re.findall(r"\w+", "a an and are by did for how in is of on or the to was what when which who"))


def terms(text):
    found = []
    for word in WORD.findall(text.lower()):
        if word[0] >= "\u3040":
            found += [word[i : i + 2] for i in range(max(len(word) - 1, 1))]
        elif word not in COMMON:
            found.append(word.removesuffix("s"))
    return found


@lru_cache(maxsize=256)  # Most tests serve the same pages.
def text_and_counts(markup):
    text = " ".join(html.unescape(MARKUP.sub(" ", markup)).split())
    return text, Counter(terms(text))


@lru_cache(maxsize=256)
def windows_of(text):
    """Each piece of the text that may be a snippet, with its terms."""
    windows = (text[i : i + 240] for i in range(0, min(len(text), 20_000), 120))
    return {window: set(terms(window)) for window in windows}


class Entry:
    def __init__(self, key, page):
        body = page.body if isinstance(page, Reply) else page
        if isinstance(body, bytes):
            body = "" if body.startswith(b"%PDF") else body.decode(errors="replace")
        self.key, self.page = key, page
        self.html = body if isinstance(body, str) else ""
        self.text, counts = text_and_counts(self.html)
        self.title = key
        if key.startswith("/wiki/"):
            self.title = key.removeprefix("/wiki/").replace("_", " ")
        elif key.startswith("/") and (tag := re.search(r"<title>([^<]+)", self.html)):
            self.title = html.unescape(tag[1]).strip()
        self.title_terms = set(terms(self.title))
        self.counts = counts.copy()
        self.counts.update(terms(self.title))

    def snippet(self, query):
        wanted, windows = set(terms(query)), windows_of(self.text)
        return max(windows, key=lambda window: len(wanted & windows[window]), default="")


class Index:
    """Follows the dictionary that it is given, so a test may add or replace pages at any time."""

    def __init__(self, pages):
        self.pages, self.known = pages, {}
        self.entries()

    def entries(self):
        pages = dict(self.pages)
        for key, page in pages.items():
            if key not in self.known or self.known[key].page is not page:
                self.known[key] = Entry(key, page)
        return [self.known[key] for key in pages]

    def find(self, query, *, share=0.3):
        """The pages that hold at least this share of the query's terms, best first."""
        wanted = set(terms(re.sub(r"-?site:\S+", " ", query)))
        entries = self.entries()
        rarity = {t: math.log(1 + len(entries) / (1 + sum(t in e.counts for e in entries))) for t in wanted}

        def score(entry):
            damping = 0.5 + len(entry.text) / 50_000
            return sum(
                rarity[t] * (entry.counts[t] / (entry.counts[t] + damping) + (t in entry.title_terms))
                for t in wanted
            )

        needed = max(1, share * len(wanted))
        matching = [entry for entry in entries if sum(t in entry.counts for t in wanted) >= needed]
        return sorted(matching, key=score, reverse=True)
