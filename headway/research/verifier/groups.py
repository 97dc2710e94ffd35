"""Divides the claims that wait for the verifier into groups, each with the passages that one call shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from headway.answers.claims import JudgedClaim
from headway.answers.judging import Judgement
from headway.evidence import Evidence, text_size
from headway.reading import rank
from headway.reading.terms import terms

BEST_MATCHES = 3  # the passages that are shown for a sentence or row that cites none
BEST_MATCHES_IN_A_LONG_TEXT = 1  # Its call also shows those of many claims around it.
SHORTLIST = 60


@dataclass(frozen=True)
class GroupSize:
    claims: int
    chars: int  # of passages

    def halved(self) -> "GroupSize":
        return GroupSize(max(1, self.claims // 2), self.chars // 2)

    def can_show(self, judgement: Judgement) -> bool:
        """Tell whether one call can show all the claims, if only as context."""
        return len(judgement.claims) <= 2 * self.claims


@dataclass
class Group:
    claims: list[JudgedClaim] = field(default_factory=list)  # those that need a verdict
    context: list[JudgedClaim] = field(default_factory=list)  # the same, among the claims around them
    passages: dict[str, None] = field(default_factory=dict)  # their ids, in order
    is_whole: bool = False  # whether its context is the whole answer


def make_groups(judgement: Judgement, pending: Sequence[JudgedClaim], size: GroupSize) -> list[Group]:
    """Keep the claims in order. A new group starts when one is full, or at a heading if it is half full."""
    evidence, groups = judgement.evidence, [Group()]
    chooser = _PassageChooser(judgement, size)
    for claim in {each.key: each for each in pending}.values():
        ids, group = chooser.passages_for(claim), groups[-1]
        is_full = len(group.claims) >= size.claims or _size(evidence, {*group.passages, *ids}) > size.chars
        starts_section = claim.kind == "heading" and len(pending) > size.claims <= 2 * len(group.claims)
        if group.claims and (is_full or starts_section):
            groups.append(group := Group())
        group.claims.append(claim)
        group.passages |= dict.fromkeys(ids)
    for group in groups:
        group.is_whole = len(groups) == 1 and size.can_show(judgement)
        group.context = [*judgement.claims] if group.is_whole else [*_with_context(group, judgement.claims)]
        group.passages = group.passages or dict.fromkeys((judgement.cited or [*evidence])[:1])
    return groups


def _with_context(group: Group, claims: Sequence[JudgedClaim]) -> Iterator[JudgedClaim]:
    """Yield the group's claims, each after its heading and the claim before it."""
    wanted, shown, heading = set(map(id, group.claims)), set(), 0
    for at, claim in enumerate(claims):
        heading = at if claim.kind == "heading" else heading
        if id(claim) in wanted:
            shown |= {heading, max(at - 1, 0), at}
    return (claims[at] for at in sorted(shown))


class _PassageChooser:
    def __init__(self, judgement: Judgement, size: GroupSize) -> None:
        self._evidence, self._chars = judgement.evidence, size.chars
        is_long = judgement.deliverables.answer.is_report and len(judgement.pending) > size.claims
        self._matches = BEST_MATCHES_IN_A_LONG_TEXT if is_long else BEST_MATCHES
        # Only one who sees all the evidence can be sure that none of it backs a claim.
        cites_nothing = not any(each.cited for each in judgement.claims)
        fits = text_size(self._evidence.values()) <= size.chars
        self._shows_all = fits and (cites_nothing or not judgement.is_models)

    def passages_for(self, claim: JudgedClaim) -> list[str]:
        if self._shows_all:
            return [*self._evidence]
        ids = [*dict.fromkeys([*claim.cited, *claim.candidates])]
        if _size(self._evidence, ids) > self._chars:  # A link cites all that was read of its page.
            ids = self._best(claim, ids, 2 * BEST_MATCHES)
        elif not claim.cited and claim.kind in ("sentence", "row", "gap"):
            ids += self._best(claim, self._shortlist(claim), self._matches)
        ids += [table for id_ in ids for table in self._tables_read(id_)]
        taken: list[str] = []
        for id_ in dict.fromkeys(ids):
            if not taken or _size(self._evidence, [*taken, id_]) <= self._chars:
                taken.append(id_)
        return taken

    @cached_property
    def _by_term(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for id_, each in self._evidence.items():
            for term in set(terms(f"{each.title} {each.section} {each.text}")):
                found.setdefault(term, []).append(id_)
        return found

    def _shortlist(self, claim: JudgedClaim) -> list[str]:
        """The passages that have the claim's rarest terms, so that not all are ranked for every claim."""
        if len(self._evidence) <= SHORTLIST:
            return [*self._evidence]
        having = sorted(
            (self._by_term.get(term, []) for term in dict.fromkeys(terms(claim.claim.text))), key=len
        )
        return [*dict.fromkeys(id_ for ids in having for id_ in ids[:SHORTLIST])][:SHORTLIST]

    def _best(self, claim: JudgedClaim, ids: list[str], count: int) -> list[str]:
        passages = map(self._evidence.__getitem__, ids)
        scores = rank([f"{each.title} {each.section} {each.text}" for each in passages], claim.claim.text)
        return [id_ for _, id_ in sorted(zip(scores, ids, strict=True), key=lambda pair: -pair[0])[:count]]

    def _tables_read(self, id_: str) -> list[str]:
        """The first passage of each table that a query reads, from which its columns can be understood."""
        words = set(re.findall(r"\w+", self._evidence[id_].computation))
        if not words:
            return []
        tables = {each.table: other for other, each in reversed([*self._evidence.items()]) if each.table}
        return [other for name, other in tables.items() if name in words]


def _size(evidence: Evidence, ids: Sequence[str] | set[str]) -> int:
    return text_size(evidence[id_] for id_ in ids)
