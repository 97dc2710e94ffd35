"""Turns text in any script into the terms that ranking and the search index match."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, pairwise
from threading import Lock

from headway.reading.stopwords import STOP_PHRASES, STOP_WORDS
from headway.text.normalize import ascii_digits, fold, strip_accents
from headway.text.patterns import HAN, HANGUL, LETTER_OR_DIGIT, SOUTHEAST_ASIAN, UNSPACED, compiled

_ASCII_TOKEN = re.compile(r"[a-z0-9]+")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_WORD = re.compile(r"[^\W_]+")
_RUN = re.compile(r"\d+|[^\W\d_]+")  # of digits, or of letters
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_STEMMERS = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
}
_LONGEST_CACHED = 40
_stemming = Lock()  # A Snowball stemmer holds state, so threads cannot share it.


def search_form(text: str) -> str:
    """The folded text without commas between thousands, so that a search for 1250 finds 1,250."""
    return _THOUSANDS.sub("", fold(text))


def terms(text: str) -> list[str]:
    """The ranker's tokens: folded and stemmed words, and bigrams where a script has no spaces."""
    return list(
        chain.from_iterable(
            [
                _cached_terms(chunk) if len(chunk) <= _LONGEST_CACHED else _chunk_terms(chunk)
                for chunk in text.split()
            ]
        )
    )


def keywords(text: str) -> list[str]:
    """The content words as typed, each once, for engines that require every word of a query."""
    found: dict[str, str] = {}
    for word in compiled(f"{LETTER_OR_DIGIT}+(?:[.,:'’-]{LETTER_OR_DIGIT}+|[+#]+)*|[{UNSPACED}]+").findall(
        compiled(STOP_PHRASES).sub(" ", text)
    ):
        word = word.removesuffix("'s").removesuffix("’s")
        is_acronym = len(word) > 1 and word.isupper() and not text.isupper()  # WHO, IT
        if is_acronym or word.casefold() not in STOP_WORDS:
            found.setdefault(word.casefold(), word)
    return list(found.values())


def question_terms(question: str) -> list[str]:
    """The question's distinct terms, without stop words unless it has no other words."""
    return list(dict.fromkeys(terms(" ".join(keywords(question))) or terms(question)))


def name_terms(name: str) -> list[str]:
    """The terms of a file's name or title, whose words may be run together, as in SalesReport2024Q2."""
    words = []
    for word in _WORD.findall(name):
        runs = _RUN.findall(_CAMEL_CASE.sub(" ", word))
        if len(runs) > 1:
            words += [*(run for run in runs if len(run) > 1), *map("".join, pairwise(runs))]
    return list(dict.fromkeys(terms(" ".join([name, *words]))))


def split_words(question: str) -> list[str]:
    """The halves of each word that joins letters and a number, such as ISO9001."""
    halves = (runs for word in _WORD.findall(question) if len(runs := _RUN.findall(word)) == 2)
    return [run for runs in halves for run in runs if len(run) > 1]


def joined_words(question: str) -> list[str]:
    """Each two or three adjacent words run together, as a file's name may spell them."""
    words = _WORD.findall(question)
    return ["".join(words[at : at + size]) for size in (2, 3) for at in range(len(words) - size + 1)]


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    chunk = search_form(chunk)
    if chunk.isascii():
        return tuple([_stem(word, "english") for word in _ASCII_TOKEN.findall(chunk)])
    found: list[str] = []
    for run, word in compiled(f"([{UNSPACED}]+)|({LETTER_OR_DIGIT}+)").findall(chunk):
        found += _ngrams(run) if run else [_word_term(word)]
    return tuple(filter(None, found))


_cached_terms = lru_cache(maxsize=1 << 16)(_chunk_terms)


def _ngrams(run: str) -> list[str]:
    """The terms for a run of letters in a script without spaces."""
    pairs = [run[i : i + 2] for i in range(len(run) - 1)]
    if compiled(f"[{HANGUL}]").match(run):
        return [run[0], *pairs]  # The first syllable may be a whole noun, with its particle attached.
    if compiled(f"[{SOUTHEAST_ASIAN}]").match(run):
        return [run[i : i + 3] for i in range(len(run) - 2)] or [run]  # Two letters are less than a syllable.
    return pairs + compiled(f"[{HAN}]").findall(run) or [run]


def _word_term(word: str) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script in ("LATIN", "GREEK", "HEBREW"):
        word = strip_accents(word)
    elif script != "DIGIT" and word.isdecimal():
        return ascii_digits(word)
    return _stem(word, _STEMMERS[script]) if script in _STEMMERS else word


def _stem(word: str, language: str) -> str:
    with _stemming:
        return _stemmer(language)(word)


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from Stemmer import Stemmer

    stem: Callable[[str], str] = Stemmer(language, 0).stemWord
    return stem
