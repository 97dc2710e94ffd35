"""Finds what there is to check in the model's own text: figures, quotations, addresses and names."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property

from headway.answers.check.facts import Fact, blank
from headway.answers.check.index import Index, figures
from headway.answers.check.text import HAS_UNSPACED, WORD, fold, is_caseless, is_function_word, plain
from headway.answers.check.vocabulary import any_of, caseless_countries, country_codes, name_key
from headway.answers.check.words import alike, is_frequent, is_ordinary

_URL = re.compile(r"(?:https?://|www\.)[!-;=?-~]*[\w/]", re.ASCII)
_FILE = re.compile(r"(?<![\w.-])[\w-]{1,80}\.(?:csv|tsv|txt|md|png|pdf|xlsx|docx|json|html)\b", re.ASCII)
_QUOTATION = re.compile(
    r'(?<![^\s(:])"(?=\S)([^"]{2,600})"|[“„]([^“”]{2,600})[”“]|«([^«»]{2,600})»|[「『《]([^「」『』《》]{2,300})[」』》]'
)
_ELISION = re.compile(r"\.\.\.|\[[^\[\]]{0,40}\]")
_POINTER = re.compile(
    r"^\W{0,3}\d{1,2}[.)] |(?<= )\(\d\)|\b(?:[Pp]ages?|pp?\.|[Tt]op|Step|Part) \d{1,3}(?:-\d{1,3})?\b|\bE\d+\b"
)
_NO_FACT = re.compile(f"(?a:{_FILE.pattern})|{_POINTER.pattern}")
_OPENING = re.compile(r"(?:^|[.!?:;|•\"“«„(¿¡]|--| -)[^\w\0,]{0,5}$")
_CASELESS = frozenset(["zh", "ja", "ko", "th", "ar", "hi"])
_KATAKANA = re.compile(r"[ァ-ヺ][ァ-ヺー]+(?:[・=][ァ-ヺー]+)*")
_NAME_SUFFIX = re.compile("氏|さん|選手|監督|大統領|首相|博士|[市州県社川島山湖王]")
_DOTTED_HAN = re.compile(r"(?<=[\u4e00-\u9fff]·)[\u4e00-\u9fff]{2}")
_NOT_NAMES = frozenset(
    [
        "i",
        "mr",
        "mrs",
        "ms",
        "dr",
        "prof",
        "professor",
        "president",
        "sir",
        "st",
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
        "csv",
        "tsv",
        "pdf",
        "png",
        "sql",
        "url",
        "json",
        "html",
        "xlsx",
        "docx",
        "api",
        "ai",
        "tv",
        "ceo",
        "usd",
        "eur",
        "gbp",
        "jpy",
        "krw",
        "cny",
        "utc",
        "gmt",
        "am",
        "pm",
        "ad",
        "bc",
        "bce",
        "ce",
        "q1",
        "q2",
        "q3",
        "q4",
        "h1",
        "h2",
        "celsius",
        "fahrenheit",
        "internet",
        "wikipedia",
        "ok",
        "na",
        "vs",
        "yoy",
        "id",
        "no",
        "faq",
        "tl",
    ]
)


class Spotter:
    def __init__(self, index: Index, names: Mapping[str, str]) -> None:
        self._index = index
        self._names = {plain(name).strip(): plain(source) for name, source in names.items() if name.strip()}
        self._listed = re.compile(any_of(list(self._names)) or "(?!)")

    def facts(self, text: str, language: str, source_languages: set[str]) -> list[Fact]:
        """The facts of a plain text, in order."""
        found = [Fact("address", url[0], *url.span(), spelling=url[0]) for url in _URL.finditer(text)]
        text = blank(text, found)
        # A quotation in another language than its source is a translation: only its facts can be checked.
        found += self._quotations(text) if {language, ""} & source_languages else []
        text = _NO_FACT.sub(lambda match: " " * len(match[0]), blank(text, found))
        for finder in (
            self._listed_names,
            lambda text: [_weighed(fact) for fact in figures(text, language)],
            _countries,
            lambda text: _foreign_names(text, language in source_languages),
            lambda text: self._capitalised(text, language),
        ):
            new = list(finder(text))
            text = blank(text, new)
            found += new
        return sorted(found, key=lambda fact: fact.start)

    def _quotations(self, text: str) -> Iterator[Fact]:
        for match in _QUOTATION.finditer(text):
            words = match[match.lastindex or 0]
            # One or two words in quotation marks are a term or a name, and are checked as such.
            short = (
                len(words) < 7 and match[0][0] not in "《『"
                if HAS_UNSPACED.search(words)
                else words.count(" ") < 2
            )
            if not short and words not in self._names:
                for part in _ELISION.split(words):
                    if re.search(r"\w", part):
                        yield Fact("phrase", part.strip(), *match.span(), spelling=part)

    def _listed_names(self, text: str) -> Iterator[Fact]:
        for match in self._listed.finditer(text):
            inside_word = re.match(r"[^\W\d]{2}", text[match.end() - 1 : match.end() + 1])
            if is_caseless(match[0]) or not inside_word:
                yield self._name(match[0], *match.span(), self._names[match[0]])

    def _name(self, text: str, start: int, end: int, spelling: str) -> Fact:
        own, listed = country_of(text), country_of(spelling)
        if own and listed and own != listed:  # the list of names cannot turn one country into another
            spelling = text
        return Fact("name", text, start, end, spelling=spelling, country=own or listed)

    def _capitalised(self, text: str, language: str) -> Iterator[Fact]:
        run: list[re.Match[str]] = []
        for word, capital_is_free in _words(text, language):
            if not self._is_name(word, language, capital_is_free):
                continue
            if run and text[run[-1].end() : word.start()] not in (" ", "-"):
                yield self._run(run)
                run = []
            run.append(word)
        if run:
            yield self._run(run)

    def _is_name(self, match: re.Match[str], language: str, capital_is_free: bool) -> bool:
        word, text = match[0], match.string
        if word.islower() or is_caseless(word) or len(word) < 2 or word.lower() in _NOT_NAMES:
            return False
        if text[match.start() - 1 : match.start()] in ("°", "\0") and len(word) < 4:  # a unit
            return False
        if not word[1:].islower() or country_of(word):
            return not (capital_is_free and len(word) > 4 and word.isupper() and is_frequent(word, language))
        if is_function_word(word):
            return False
        if not capital_is_free or self._inflected(word):
            return True
        following = WORD.match(text, match.end() + 1)
        if following and country_of(f"{word} {following[0]}"):
            return True
        if word.lower() in self._index.written:
            return False
        return self._is_known_name(word, language) or not is_ordinary(word, language)

    def _is_known_name(self, word: str, language: str) -> bool:
        """Whether the evidence has it with its capital in a cell or in the middle of a sentence."""
        if word not in self._index.written or is_frequent(word, language):
            return False
        return any(
            line.role == "row" or (line.role == "sentence" and language != "de" and f" {word}" in line.text)
            for line, _ in self._index.word(word)
        )

    def _inflected(self, word: str) -> str:
        """The source's spelling of a listed name of which this word is a form or a part."""
        word = fold(word)
        return next((source for part, source in self._name_parts.get(word[:3], ()) if alike(word, part)), "")

    @cached_property
    def _name_parts(self) -> dict[str, list[tuple[str, str]]]:
        parts: dict[str, list[tuple[str, str]]] = {}
        for name, source in self._names.items():
            for word in WORD.findall(name):
                if word[0].isupper():
                    parts.setdefault(fold(word)[:3], []).append((fold(word), source))
        return parts

    def _run(self, run: list[re.Match[str]]) -> Fact:
        start, end = run[0].start(), run[-1].end()
        spelling = " ".join(dict.fromkeys(self._inflected(word[0]) or word[0] for word in run))
        return self._name(run[0].string[start:end], start, end, spelling)


def _words(text: str, language: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each word, and whether its place would give it a capital even if it were no name."""
    for part in re.finditer("[^:]+", text):
        words = list(WORD.finditer(text, *part.span()))
        titled = (
            len(words) <= 12
            and not part[0].endswith(".")
            and all(w[0][0].isupper() or len(w[0]) < 5 for w in words)
        )
        for word in words:
            opens = bool(_OPENING.search(text, max(0, word.start() - 6), word.start()))
            yield word, language == "de" or (language not in _CASELESS and (titled or opens))


def _weighed(fact: Fact) -> Fact:
    """Numerals are part of many Chinese and Japanese words, and "one" and "first" are seldom figures."""
    if fact.spelled_out and (fact.values[0] < 2 or HAS_UNSPACED.search(fact.text)):
        return replace(fact, doubtful=len(fact.text) < 3 or fact.values[0] < 2)
    return fact


def _countries(text: str) -> Iterator[Fact]:
    for match in () if text.isascii() else caseless_countries().finditer(text):
        name, (start, end) = match[0], match.span()
        if re.search("[ァ-ー]{2}", text[max(0, start - 1) : start + 1] + " " + text[end - 1 : end + 1]):
            continue  # part of a longer word in katakana
        if re.match("[가-힣]{2}", text[max(0, start - 1) : start + 1]) and start:
            continue
        # Short names are often ordinary words as well: 수단 is "Sudan" and "means".
        doubtful = len(name) < 3 or not re.match("[ァ-ー一-鿿가-힣]", name)
        yield Fact("name", name, start, end, spelling=name, country=country_of(name), doubtful=doubtful)


def _foreign_names(text: str, same_language: bool) -> Iterator[Fact]:
    """Japanese writes foreign names in katakana, and Chinese puts a dot in them."""
    if not same_language:
        return
    for match in _KATAKANA.finditer(text):
        sure = "・" in match[0] or _NAME_SUFFIX.match(text, match.end())
        for part in re.finditer("[^・=]+", match[0]):
            span = match.start() + part.start(), match.start() + part.end()
            yield Fact("name", part[0], *span, spelling=part[0], doubtful=not sure)
    for match in _DOTTED_HAN.finditer(text):
        yield Fact("name", match[0], *match.span(), spelling=match[0])


def country_of(name: str) -> str:
    """The code of the country that this is a name, a case form or an adjective of, or ""."""
    key = name_key(name)
    if key in country_codes():
        return country_codes()[key]
    return next((code for known, code in _countries_by_start().get(key[:4], ()) if alike(key, known)), "")


@cache
def _countries_by_start() -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    for name, code in country_codes().items():
        found.setdefault(name[:4], []).append((name, code))
    return found
