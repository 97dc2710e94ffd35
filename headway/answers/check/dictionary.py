"""Uses dictionaries to tell ordinary words from names, and matches the inflected forms of a name."""

import gzip
import re
from bisect import bisect_left
from collections.abc import Container
from functools import cache
from importlib.metadata import distribution

from headway.answers.check.words import word_key

_DICTIONARIES = frozenset(["en", "de", "es", "fr", "it", "pt", "nl", "ru"])
_FREQUENT = 8000  # a word with this count in a dictionary is seldom a name
_RARE = 300
_LONGEST_ENDING = 2
_ENDS_OF_NAMES = (
    "ton",
    "ford",
    "borough",
    "bury",
    "dale",
    "born",
    "field",
    "wood",
    "ham",
    "son",
    "man",
    "ley",
    "shire",
)
_ENGLISH_SUFFIXES = (
    "ly",
    "ing",
    "tion",
    "tions",
    "ed",
    "ity",
    "ism",
    "ment",
    "ness",
    "ical",
    "ous",
    "tech",
    "ive",
)
_ENGLISH_PREFIXES = ("non", "up", "over", "under", "multi", "cyber", "crypto", "hyper", "neuro")

# Spellings that a language's own words hardly have, and foreign names often do.
_FOREIGN = {
    "es": re.compile(r"[kw]|([bdfgmpstz])\1|[^aeiou]y$|(?:ng|[lr]m|[nr]d|[^aeiou]t)$|[st]h"),
    "ru": re.compile(r"^у[иоэ]|^дж|[^оаеу]э[^рк]|[^е]сон(?:а|у|ом|е)?$|^.{1,3}(?:[ае]йт|оул|рри)|^хью"),
}
_SPANISH_IRREGULAR = re.compile(
    r"\w*(?:pus|tuv|duv|hi[cz]|dij|traj|duj|quis|pud|sup|hub)(?:o|e|i?eron|imos)|\w+dr(?:án?|ían?)|(?:er|ib)an?"
)
_SPANISH_ENDING = re.compile(r"(?:[iy]?ó|(?:a|ie|ye)ron|(?:ab|í)an?|[ae]n|e)$")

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
    """Whether a word is an ordinary one rather than a name. True in a language that has no dictionary."""
    word = word.lower()
    if language not in _DICTIONARIES:
        return True
    if language == "en":
        return _is_ordinary_english(word)
    if language in ("de", "nl"):
        return _is_compound(word, _dictionary(language))
    if word.isascii() and not is_frequent(word, language) and _is_english_name(word):
        return False
    if language in _FOREIGN and _FOREIGN[language].search(word) and not is_frequent(word, language):
        return False
    if language == "es" and _is_spanish_verb(word):
        return True
    # These dictionaries lack many inflected forms.
    stem, words = word[: max(4 if len(word) < 6 else 5, len(word) - 3)], _sorted_words(language)
    if language == "es":  # its dictionary lacks most words with an accent, too
        stem = word_key(stem)
    related = words[bisect_left(words, stem) : bisect_left(words, stem + "\uffff")]
    return any(len(each) <= len(word) + _LONGEST_ENDING for each in related)


def _is_spanish_verb(word: str) -> bool:
    """Whether the word is a form of a verb. The dictionary lists little but the infinitives."""
    if _SPANISH_IRREGULAR.fullmatch(word):
        return True
    stem, conjugated = _SPANISH_ENDING.subn("", word)
    stems = {stem, stem.replace("ue", "o"), stem.replace("ie", "e"), stem.replace("i", "e")}
    return bool(conjugated) and any(
        each + ending in _dictionary("es") for each in stems for ending in ("ar", "er", "ir", "ír")
    )


def is_frequent(word: str, language: str) -> bool:
    return language in _DICTIONARIES and _dictionary(language).get(word.lower(), 0) >= _FREQUENT


@cache
def _english_forms() -> frozenset[str]:
    """English nouns, verbs, adjectives and adverbs in all their forms. Names have their capital."""
    # The file is read directly because importing the package loads NumPy, and spaCy if that is installed.
    path = distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")
    with gzip.open(str(path), "rt", encoding="utf-8") as lines:
        return frozenset(line.partition(",")[0] for line in lines)


def _is_english_name(word: str) -> bool:
    """Whether the word is a name in English. Other languages usually spell such names the same."""
    return (
        word not in _english_forms() and f"{word}'s" in _dictionary("en") and not _is_ordinary_english(word)
    )


def _is_ordinary_english(word: str) -> bool:
    forms = _english_forms()
    if word.capitalize() in forms:  # "Ford" and "Smith" are words too, but seldom
        return word in forms and is_frequent(word, "en")
    if word in forms or word.endswith(_ENGLISH_SUFFIXES):
        return True
    if any(
        word.startswith(prefix) and word[len(prefix) :].lstrip("-") in forms for prefix in _ENGLISH_PREFIXES
    ):
        return True
    # The larger dictionary has no capitals, but its names have a possessive, which "amid" and "ramen" lack.
    known = _dictionary("en")
    if word.endswith("s") and word in known and word[:-1] in known:  # a plural
        return True
    if known.get(word, 0) > _RARE:
        return f"{word}'s" not in known or known[word] >= _FREQUENT / 4
    return not word.endswith(_ENDS_OF_NAMES) and _is_compound(word, forms)


def _is_compound(word: str, known: Container[str]) -> bool:
    return word in known or any(
        (word[:cut] in known or word[:cut].removesuffix("s") in known) and word[cut:] in known
        for cut in range(4, min(len(word) - 2, 30))
    )


def alike(one: str, other: str) -> bool:
    """Whether two folded words differ only by a case ending, a plural or an adjective's suffix."""
    stem = next(
        (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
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
