"""The few turns of phrase that change what a sentence's facts commit it to."""

import re
from bisect import bisect_right
from itertools import pairwise

from headway.answers.check.facts import Fact


def _pattern(words: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b|{unspaced}", re.IGNORECASE)


_CLAUSE_END = _pattern(
    r"but|however|although|whereas|while|then|während|mientras|aber|sondern|pero|sino|mais|но|однако",
    r"[;。]| -- |, (?:and|so) (?=(?-i:[a-z]|I ))|但|지만|が、",
)

NOT_FOUND = _pattern(
    r"(?:not|\w+n't|unable to)(?: be| been| able to)? (?:find|found|locate|confirm(?:ed)?|verify|verified)"
    r"|(?:sources?|evidence|passages?|documents?|pages?|tables?|results|data|reports?|search)\b[^,;]{0,40}"
    r"(?:not|n't) (?:say|state|mention|give|list|include|cover|show|contain|specify|report|provide|name)"
    r"|no (?:sources?|evidence|information|data|mention|figures?|records?|results?)"
    r"|none of the (?:\w+ )?(?:sources|passages|documents|pages)"
    r"|not (?:available|mentioned|stated|listed|given|covered)"
    r"|nicht (?:gefunden|finden|genannt)|keine (?:angaben|informationen|daten|quelle)"
    r"|no (?:se )?(?:encontr|mencion|indica)\w+"
    r"|pas (?:été )?trouvé\w*|aucune (?:source|information|donnée)"
    r"|не (?:найден\w*|удалось найти|указан\w*|упомина\w+|сообща\w+)|нет (?:данных|сведений|информации)",
    r"未找到|没有?找到|未能找到|找不到|未提[及到供]|没有提[及到供]|无法确认"
    r"|見つかりま?せ|見つから|確認できま?せ|確認できな|記載(?:が|は|されて)(?:ありません|ない|いません|いない)"
    r"|찾지 못|찾을 수 없|확인(?:되지 않|할 수 없|하지 못)|나와 있지 않",
)

_NEGATION = _pattern(
    r"not|\w+n't|never|neither|there (?:was|were|is|are) no|nicht|kein\w*|nunca|no (?:fue|gan\w+)|pas|не",
    "没有|不是|并非|未能|なかった|ません|ではな|않|아니|못",
)

LOSS = _pattern(
    r"los[et]|losing|loss|defeat|fell|beaten|defeated by|trail\w*|verlor\w*|unterlag|perd\w+|cay\w+"
    r"|проигра\w+|уступ\w+",
    "敗|负|负于|输|패|졌",
)

# A year or figure next to one of these is the edge of a span, which need not belong to any row that is named.
_BOUND_BEFORE = re.compile(
    r"(?:\b(?:since|between|from|after|before|until|through|than|over|under|above|below|least"
    r"|as of|by|seit|zwischen|bis"
    r"|desde|entre|hasta|depuis|с|после|до|между)"
    r"|(?:between|zwischen|entre|между) \S+ \w+|[自从至到止~]|\d ?-|\d (?:to|по)) ?$",
    re.IGNORECASE,
)
_BOUND_AFTER = re.compile(
    r" ?[年년]? ?(?:부터|까지|이후|이래|から|まで|以降|以来|至|到|~|-\d|s\b|to \d|現在|時点|현재|기준)"
)

# Between two facts: the second starts an aside, such as a comparison, and may belong to a row of its own.
ASIDE = _pattern(
    r"than|unlike|ahead|behind|followed|after|before|compared|versus|like|as did|als|que|чем",
    r"[;:]|[,、] ?(?!(?:and|or|und|y|et|и|in|with|on|at|the)\b)[^\W\d]{2}|보다|より|比",
)

PRONOUN = _pattern(
    r"he|she|it|they|his|her|its|their|er|sie|él|ella|su|il|elle|он|она|они|его|её", "[他她彼其]|그"
)

PLACEHOLDER = re.compile(
    r"n/?a|none|no|yes|unknown|not .*|no .*|cancell?ed|postponed|tb[ad]|total|average|other|men|women",
    re.IGNORECASE,
)


def is_bound(text: str, fact: Fact) -> bool:
    return fact.kind in ("year", "number", "date") and bool(
        _BOUND_BEFORE.search(text[max(0, fact.start - 24) : fact.start]) or _BOUND_AFTER.match(text, fact.end)
    )


class Clauses:
    """Tells of the clause at each position of a sentence."""

    def __init__(self, text: str) -> None:
        self._ends = [match.end() for match in _CLAUSE_END.finditer(text)]
        clauses = [text[start:end] for start, end in pairwise([0, *self._ends, len(text)])]
        self._gaps = [bool(NOT_FOUND.search(clause)) for clause in clauses]
        self._negative = [bool(_NEGATION.search(clause)) for clause in clauses]

    def number(self, position: int) -> int:
        return bisect_right(self._ends, position)

    def reports_a_gap(self, position: int) -> bool:
        return self._gaps[self.number(position)]

    def is_negative(self, position: int) -> bool:
        return self._negative[self.number(position)]
