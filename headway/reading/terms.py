"""Text as the terms by which it is matched, in any script."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain
from threading import Lock

from headway.reading.stopwords import STOP_PHRASES, STOP_WORDS

_HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"
_THAI_AND_KIN = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # with Lao, Burmese and Khmer
_UNSPACED = _HAN + _KANA + _HANGUL + _THAI_AND_KIN
# \w has no combining marks, and so would cut Indic and Arabic words at every vowel sign.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[{_MARKS}])"

_ASCII_TOKEN = re.compile(r"[a-z0-9]+")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_STEMMERS = {
    "LATIN": "english",
    "CYRILLIC": "russian",
    "ARABIC": "arabic",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
}
_LONGEST_CACHED = 40
_stemming = Lock()  # A Snowball stemmer keeps the word it is working on.


def fold(text: str) -> str:
    """The text without differences of case or character width, or commas between thousands."""
    return _THOUSANDS.sub("", unicodedata.normalize("NFKC", text).casefold())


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
    for word in _pattern(f"{_LETTER}+(?:[.,:'’-]{_LETTER}+|[+#]+)*|[{_UNSPACED}]+").findall(
        _pattern(STOP_PHRASES).sub(" ", text)
    ):
        word = word.removesuffix("'s").removesuffix("’s")
        is_acronym = len(word) > 1 and word.isupper() and not text.isupper()  # WHO, IT
        if is_acronym or word.casefold() not in STOP_WORDS:
            found.setdefault(word.casefold(), word)
    return list(found.values())


def question_terms(question: str) -> list[str]:
    """The distinct terms worth looking for. A question made only of stop words keeps them."""
    return list(dict.fromkeys(terms(" ".join(keywords(question))) or terms(question)))


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    chunk = fold(chunk)
    if chunk.isascii():
        return tuple([_stem(word, "english") for word in _ASCII_TOKEN.findall(chunk)])
    found: list[str] = []
    for run, word in _pattern(f"([{_UNSPACED}]+)|({_LETTER}+)").findall(chunk):
        found += _grams(run) if run else [_word_term(word)]
    return tuple(filter(None, found))


_cached_terms = lru_cache(maxsize=1 << 16)(_chunk_terms)


def _grams(run: str) -> list[str]:
    pairs = [run[i : i + 2] for i in range(len(run) - 1)]
    if _pattern(f"[{_HANGUL}]").match(run):
        return [run[0], *pairs]  # A noun of one syllable is followed by its particle.
    if _pattern(f"[{_THAI_AND_KIN}]").match(run):
        return [run[i : i + 3] for i in range(len(run) - 2)] or [run]  # Two letters are less than a syllable.
    return pairs + _pattern(f"[{_HAN}]").findall(run) or [run]


def _word_term(word: str) -> str:
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script in ("LATIN", "GREEK", "HEBREW"):
        word = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    elif script != "DIGIT" and word.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in word)
    return _stem(word, _STEMMERS[script]) if script in _STEMMERS else word


def _stem(word: str, language: str) -> str:
    with _stemming:
        return _stemmer(language)(word)


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from Stemmer import Stemmer

    stem: Callable[[str], str] = Stemmer(language, 0).stemWord
    return stem


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use: classes this wide take milliseconds, which start-up should not pay."""
    return re.compile(source)
