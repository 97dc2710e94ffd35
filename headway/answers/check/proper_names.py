"""Finds names by their capitals, and in scripts without capitals by lists and punctuation."""

import re
from collections.abc import Iterator, Mapping

from headway.answers.check.countries import caseless_countries, cities, country_of
from headway.answers.check.dictionary import alike, is_frequent, is_ordinary
from headway.answers.check.evidence_index import EvidenceIndex
from headway.answers.check.facts import Fact
from headway.answers.check.words import WORD, is_caseless, is_function_word, word_key
from headway.text.normalize import normalize
from headway.text.patterns import any_of

_OPENING = re.compile(r"(?:^|[.!?:;|•\"“«„(¿¡]|--| -)[^\w\0,]{0,5}$")
_CASELESS = frozenset(["zh", "ja", "ko", "th", "ar", "hi"])
_WITH_ARTICLES = frozenset(["en", "es", "fr", "it", "pt"])  # a word without an article is likely a name
_NEXT_WORDS = re.compile(r",?(?: [^\s\0]{1,30}){3}")
_LONGEST_TITLE = 12  # words
_NOT_NAMES = re.compile(
    r"mrs?|ms|dr|prof|professor|president|sir|st|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|[ct]sv|pdf|png|sql|url|json|html|xlsx|docx|api|ai|tv|ceo|usd|eur|gbp|jpy|krw|cny|utc|gmt|[ap]m|ad|bce?|ce"
    r"|q[1-4]|h[12]|[kmgt](?:wh?|b|hz)|hpa|celsius|fahrenheit|internet|wikipedia|ok|na|vs|yoy|id|no|faq|tl",
    re.IGNORECASE,
)
_REGIONAL = re.compile(r"(?:European|Asian|African|(?:South|North|Latin) American|Western|Eastern)s?")
_KATAKANA = re.compile(r"[ァ-ヺ][ァ-ヺー]+(?:[・=][ァ-ヺー]+)*")
_NAME_SUFFIX = re.compile("氏|さん|選手|監督|大統領|首相|博士|[市州県社川島山湖王]")
_DOTTED_HAN = re.compile(r"(?<=[\u4e00-\u9fff]·)[\u4e00-\u9fff]{2}")
_ALSO_WORDS = re.compile(
    "수단|가나|말리|인도|오만|차드|토고|이란|피지|통가|부탄|조지아|한국|马里|中非|多哥|蒙古|[ァ-ー]{2}|."
)


class Names:
    """`listed` maps a name as the answer spells it to the source's spelling."""

    def __init__(self, index: EvidenceIndex, listed: Mapping[str, str]) -> None:
        self._index = index
        self._listed = {
            key: normalize(source) for name, source in listed.items() if (key := normalize(name).strip())
        }
        self._pattern = re.compile(any_of(self._listed) or "(?!)")
        self._parts: dict[str, list[tuple[str, str]]] = {}
        for name, source in self._listed.items():
            for word in WORD.findall(name):
                if word[0].isupper() and name != source:
                    self._parts.setdefault(word_key(word)[:3], []).append((word_key(word), source))

    def is_listed(self, name: str) -> bool:
        return name in self._listed

    def listed(self, text: str) -> Iterator[Fact]:
        for match in self._pattern.finditer(text):
            inside_word = WORD.match(text, match.end()) and match[0][-1].isalpha()
            if is_caseless(match[0]) or not inside_word:
                yield _name(match[0], *match.span(), self._listed[match[0]])

    def capitalised(self, text: str, language: str) -> Iterator[Fact]:
        run: list[re.Match[str]] = []
        for word, always_capitalised in _words(text, language):
            if self._is_name(word, language, always_capitalised):
                if run and text[run[-1].end() : word.start()] not in (" ", "-"):
                    yield self._joined(run)
                    run = []
                run.append(word)
        if run:
            yield self._joined(run)

    def _is_name(self, match: re.Match[str], language: str, always_capitalised: bool) -> bool:
        word, text = match[0], match.string
        if word.islower() or is_caseless(word) or len(word) < 2 or _NOT_NAMES.fullmatch(word):
            return False
        if text[match.start() - 1 : match.start()] in ("°", "\0") and len(word) < 4:  # a unit
            return False
        if not word[1:].islower() or country_of(word):
            return not (
                always_capitalised and len(word) > 3 and word.isupper() and is_frequent(word, language)
            )
        if is_function_word(word):
            return False
        following = WORD.match(text, match.end() + 1)
        if (
            not always_capitalised
            or self._source_spelling(word)
            or (following and country_of(f"{word} {following[0]}"))
        ):
            return True
        if word.lower() in self._index.written:
            return False
        if language == "en" and text.startswith("'s ", match.end()) and not is_frequent(word, language):
            return True  # a common noun would have its article
        unusual = self._is_known(word, language) or not is_ordinary(word, language)
        return unusual or self._replaces_a_name(match, language)

    def _replaces_a_name(self, match: re.Match[str], language: str) -> bool:
        """Whether the words that follow this one also follow a name in the evidence."""
        rest = _NEXT_WORDS.match(match.string, match.end())
        if not rest or language not in _WITH_ARTICLES or is_frequent(match[0], language):
            return False
        after_a_name = re.compile(rf" [A-Z][a-z]+{re.escape(rest[0])}")
        return any(after_a_name.search(line.cells[at]) for line, at in self._index.phrase(rest[0]))

    def _is_known(self, word: str, language: str) -> bool:
        """Whether it is a large city, or the evidence has it in a cell or in the middle of a sentence."""
        known = word in cities() or (
            word in self._index.written
            and any(
                line.role == "row"
                or (line.role == "sentence" and language != "de" and f" {word}" in line.text)
                for line, _ in self._index.word(word)
            )
        )
        return known and not is_frequent(word, language)

    def _source_spelling(self, word: str) -> str:
        """The source's spelling of the listed name that has a form of this word, or ""."""
        word = word_key(word)
        return next((source for part, source in self._parts.get(word[:3], ()) if alike(word, part)), "")

    def _joined(self, run: list[re.Match[str]]) -> Fact:
        start, end = run[0].start(), run[-1].end()
        spelling = " ".join(dict.fromkeys(self._source_spelling(word[0]) or word[0] for word in run))
        return _name(run[0].string[start:end], start, end, spelling)


def _name(text: str, start: int, end: int, spelling: str) -> Fact:
    own, listed = country_of(text), country_of(spelling)
    if own and listed and own != listed:  # the list of names cannot turn one country into another
        spelling = text
    optional = bool(_REGIONAL.fullmatch(text))
    return Fact("name", text, start, end, spelling=spelling, country=own or listed, optional=optional)


def _words(text: str, language: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Each word, and whether it would have a capital even if it were no name, as any German noun does."""
    for part in re.finditer("[^:]+", text):
        words = list(WORD.finditer(text, *part.span()))
        titled = len(words) <= _LONGEST_TITLE and not part[0].endswith(".")
        titled = titled and all(word[0][0].isupper() or len(word[0]) < 5 for word in words)
        for word in words:
            opens = bool(_OPENING.search(text, max(0, word.start() - 6), word.start()))
            yield word, language == "de" or (language not in _CASELESS and (titled or opens))


def countries_in(text: str) -> Iterator[Fact]:
    for match in () if text.isascii() else caseless_countries().finditer(text):
        name, (start, end) = match[0], match.span()
        before, after = text[max(0, start - 1) : start] + name[0], text[end - 1 : end + 1]
        if re.match("[ァ-ー]{2}|[가-힣]{2}", before) or re.match("[ァ-ー]{2}", after):
            continue  # inside a longer word
        # Thai, Arabic and Hindi names are often parts of other words, and 수단 is both "Sudan" and "means".
        optional = not re.match("[ァ-ー一-鿿가-힣]", name) or bool(_ALSO_WORDS.fullmatch(name))
        yield Fact("name", name, start, end, spelling=name, country=country_of(name), optional=optional)


def foreign_names(text: str) -> Iterator[Fact]:
    """Names in katakana, which may also be loanwords, and Chinese names with a middle dot."""
    for match in _KATAKANA.finditer(text):
        sure = "・" in match[0] or _NAME_SUFFIX.match(text, match.end())
        for part in re.finditer("[^・=]+", match[0]):
            span = match.start() + part.start(), match.start() + part.end()
            yield Fact("name", part[0], *span, spelling=part[0], optional=not sure)
    for match in _DOTTED_HAN.finditer(text):
        yield Fact("name", match[0], *match.span(), spelling=match[0])
