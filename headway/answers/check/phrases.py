"""Phrases that change how a sentence's facts are checked: negations, bounds, comparisons and the like."""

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

# A year or figure next to one of these is a bound, which need not belong to any row that is named.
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

# A goal or a sentence with one of these may be about other rows than the one that it names.
RELATION = _pattern(
    r"after|before|next|previous\w*|prior|preced\w+|follow\w+|succe\w+|predecessor|replaced?|above|below"
    r"|ahead|behind|than|same|other|others|another|else|besides?|except|apart|also|as well|like|similar\w*"
    r"|not|\w+n't|compar\w+|differ\w+|versus|vs|since|until|between|years to|as \w+ as|tied?|equal\w*"
    r"|most|least|(?:high|low|larg|small|bigg|long|short|fast|slow|old|young|earli|lat|clos|near)e(?:st|r)"
    r"|best|worst|top|peak\w*|average|median"
    r"|nach|vor|als|andere\w*|außer|nächste\w*|después|antes|siguiente|anterior|otr[oa]s?|mism[oa]|más|menos"
    r"|après|avant|suivant\w*|précédent\w*|autres?|même|plus|moins|dopo|prima|depois"
    r"|после|до|перед|чем|кроме|друг\w+|следующ\w+|предыдущ\w+",
    "[前后後次比最]|以外|其他|同じ|相同|より|다음|이전|이후|보다|가장|같은|다른",
)

# A figure in a clause with one of these is the person's own, a supposition, or one that is denied.
_SUPPOSED = _pattern(
    r"your|you (?:mention|g[ai]ve|ask|specif|ha[vd]|want|can)\w*"
    r"|budget|limit|target|threshold|goal|within"
    r"|exceed\w*|short of|if|would|assum\w+|suppos\w+"
    r"|question|premise|claim\w*|asked|requested|false|wrong|incorrect|untrue|instead|whether"
    r"|no(?!,)|nobody|none|nor|non|não|niet|ihre?[mnrs]?|dein\w*|wenn|falsch|presupuesto|tu|usted|si|falso"
    r"|votre|vous|faux|ваш\w*|бюджет\w*|если|неверно",
    "[您你]|预算|如果|あなた|予算|なら|場合|예산|경우",
)
_MEASURE_BEFORE = re.compile(
    r"\b(?:an?|per|every|each|up to|my|our"
    r"|(?:I|we)(?! (?:hear|read|think|thought|believe|saw|recall|remember|was told))(?:'\w+| \w+){1,3}) \W?$",
    re.IGNORECASE,
)
_MEASURE_AFTER = re.compile(
    r"-[^\W\d]| (?:words|characters|or (?:more|less|fewer))\b| ?(?:字|자|以[上下内]|이[상하내])"
)

YES = _pattern(r"\W*(?:yes|correct|true|indeed|ja|sí|oui|sì|sim|да)", r"\W*(?:是的|はい|네,|예,)")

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


def is_measure(text: str, fact: Fact) -> bool:
    """Whether a number gives the size of what is asked for: "a 1,000-word essay", "my 20 guests"."""
    before = text[max(0, fact.start - 32) : fact.start]
    return fact.kind == "number" and bool(
        _MEASURE_BEFORE.search(before) or _MEASURE_AFTER.match(text, fact.end)
    )


class Clauses:
    """Splits a sentence into clauses, and describes the clause at any position."""

    def __init__(self, text: str) -> None:
        self._ends = [match.end() for match in _CLAUSE_END.finditer(text)]
        clauses = [text[start:end] for start, end in pairwise([0, *self._ends, len(text)])]
        self._gaps = [bool(NOT_FOUND.search(clause)) for clause in clauses]
        self._negative = [bool(_NEGATION.search(clause)) for clause in clauses]
        self._supposed = [bool(_SUPPOSED.search(clause)) for clause in clauses]

    def number(self, position: int) -> int:
        return bisect_right(self._ends, position)

    def reports_a_gap(self, position: int) -> bool:
        return self._gaps[self.number(position)]

    def is_negative(self, position: int) -> bool:
        return self._negative[self.number(position)]

    def is_supposed(self, position: int) -> bool:
        return self._supposed[self.number(position)]
