"""Whether a word is an ordinary one, and whether two words are forms of one name."""

import re
from bisect import bisect_left
from functools import cache
from os.path import commonprefix

from headway.answers.check.text import fold

_DICTIONARIES = frozenset(["en", "de", "es", "fr", "it", "pt", "nl", "ru"])
_FREQUENT = 8000  # few names are counted this often
_UNCOUNTED = 50  # the count that the dictionary gives to words that its corpus lacks
_ENGLISH_SUFFIXES = ("ly", "ing", "tion", "tions", "ed", "ity", "ism", "ment", "ness", "ical", "ous", "ive")
_ENGLISH_ENDINGS = ("s", "es", "ed", "d", "ing", "ly", "y", "er", "al", "ion", "ment", "ity", "ness", "ive")

_BASE = re.compile(r"|[aeoy]|i[ao]|s")
_DERIVED = re.compile(r"e?s|(?:n|i?an|ean|i|i?ese|ish|ic|ist|ism|ian[ao])s?|(?:i?sch|er)(?:e[mnrs]?)?")
_CASE_ENDING = re.compile(
    r"и?(?:[аеиоуыьэюя]{0,2}|[аеиоыя](?:[вмх]|ми|го|му))|(?:[аеио]?[вн]?ск|ц|ец|ин).{0,3}"
)


@cache
def _dictionary(language: str) -> dict[str, int]:
    from spellchecker import SpellChecker

    return SpellChecker(language=language).word_frequency.dictionary


@cache
def _sorted_words(language: str) -> list[str]:
    return sorted(_dictionary(language))


def is_ordinary(word: str, language: str) -> bool:
    """Whether a word may owe its capital to its position. True in a language that has no dictionary."""
    word = word.lower()
    if language not in _DICTIONARIES:
        return True
    if language == "en":
        return _is_ordinary_english(word)
    if language in ("de", "nl"):
        return _is_compound(word, _dictionary(language))
    # These dictionaries lack many inflected forms.
    stem, words = word[: max(4, len(word) - 3)], _sorted_words(language)
    if language == "es":  # its dictionary lacks most words with an accent, too
        stem = fold(stem)
    at = bisect_left(words, stem)
    return at < len(words) and words[at].startswith(stem)


def is_frequent(word: str, language: str) -> bool:
    return language in _DICTIONARIES and _dictionary(language).get(word.lower(), 0) >= _FREQUENT


def _is_ordinary_english(word: str) -> bool:
    """The dictionary holds names too. They often own things ("einstein's") and have no relatives ("critics")."""
    known = _dictionary("en")
    if word not in known:
        return _is_compound(word, known) or word.endswith(_ENGLISH_SUFFIXES)
    count, owning = known[word], known.get(f"{word}'s", 0)
    if count >= _FREQUENT or word.endswith(_ENGLISH_SUFFIXES):
        return True
    if owning > max(_UNCOUNTED, count / 10):
        return False
    stems = [word.removesuffix(ending) for ending in _ENGLISH_ENDINGS if word.endswith(ending)]
    relatives = [stem + ending for stem in stems for ending in ("", "e", "y", "le") if len(stem) > 3]
    relatives += [word + ending for ending in ("s", "es", "ly", "ed", "d", "al")]
    is_noun = owning > 0 or word.endswith("s")
    return not is_noun or count >= _FREQUENT / 4 or any(w in known and w != word for w in relatives)


def _is_compound(word: str, known: dict[str, int]) -> bool:
    if word in known:
        return True
    return len(word) < 40 and any(
        (word[:cut] in known or word[:cut].removesuffix("s") in known) and word[cut:] in known
        for cut in range(4, len(word) - 3)
    )


def alike(one: str, other: str) -> bool:
    """Whether two folded words differ only by a case ending, a plural or an adjective's suffix."""
    stem = len(commonprefix([one, other]))
    for cut in range(stem, max(stem - 3, 2), -1):
        first, second = one[cut:], other[cut:]
        if "а" <= one[0] <= "я":
            if _CASE_ENDING.fullmatch(first) and _CASE_ENDING.fullmatch(second):
                return True
        elif (cut > 3 or {first, second} == {"", "s"}) and (
            (_DERIVED.fullmatch(first) and _BASE.fullmatch(second))
            or (_DERIVED.fullmatch(second) and _BASE.fullmatch(first))
        ):
            return True
    return one == other
