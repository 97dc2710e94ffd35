"""The check's public face: turns what was found into a verdict."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from headway.answers.check.computations import is_idle, read_computation
from headway.answers.check.findings import Findings
from headway.answers.check.goal import Goal
from headway.answers.check.lookup import Lookup, Scope
from headway.answers.check.row_check import read_row
from headway.answers.check.sentence_check import read_claim
from headway.evidence import Evidence, Passage
from headway.text.normalize import normalize


@dataclass(frozen=True)
class Support:
    problems: list[str]  # empty if it holds; each tells the model what to repair
    evidence: list[str]  # the ids cited, or if none were, the fewest passages that hold its facts
    facts: int  # how many checkable facts it has beyond the given terms


class Checker:
    """Checks the parts of one answer against a run's evidence.

    Terms in `given` (the goal, the person's answers, today's date) need no source. `names` maps a name
    as the answer spells it to the source's spelling.
    """

    def __init__(
        self, evidence: Evidence, *, given: str = "", names: Mapping[str, str] = MappingProxyType({})
    ) -> None:
        self._lookup = Lookup(evidence, given, names)
        self._verdicts = {id: Support([], [id], 0) for id in self._lookup.sound}
        for id, passage in evidence.items():  # in order, as a computation may build on earlier ones
            if passage.form == "computation":
                self._verdicts[id] = self._judge_computation(id, passage)
                if not self._verdicts[id].problems:
                    self._lookup.sound.add(id)
        self._calculations = {id for id in self._lookup.sound if evidence[id].url == "tool:calculate"}
        self._goal = Goal(self._lookup, given)

    def claim(self, text: str, cited: Sequence[str], *, opening: bool = True) -> Support:
        """Checks a sentence, list item or heading. An `opening` one is taken as the reply to the goal."""

        def read(scope: Scope) -> Findings:
            return read_claim(self._lookup, self._goal, normalize(text).strip(), scope, opening)

        support = self._check(read, cited)
        if cited or not opening or support.problems or not support.facts:
            return support
        # Leaving out the citation must not get a reply past the tables that have the goal's row.
        found = [self._lookup.find(item.fact, self._lookup.anywhere) for item in read(self._scope([])).found]
        tried = [self._check(read, [id]) for id in self._goal.tables([item for item in found if item.spots])]
        return min(tried, key=lambda each: len(each.problems), default=support)

    def row(self, cells: Sequence[str], cited: Sequence[str], header: Sequence[str] = ()) -> Support:
        """Checks a table row that the model typed."""
        return self._check(lambda scope: read_row(self._lookup, cells, header, scope), cited)

    def computation(self, id: str) -> Support:
        """Checks the literals that the model typed into a computation. Other evidence has none, and holds."""
        return self._verdicts.get(id, Support([f"{id} does not exist"], [], 0))

    def _check(self, read: Callable[[Scope], Findings], cited: Sequence[str]) -> Support:
        """A figure that was calculated need not cite its calculation, which may have come with the answer."""
        findings = read(scope := self._scope(cited))
        calculations = Scope(self._calculations, [], [])
        missing = [item.fact for item in findings.found if not item.spots and item.fact.kind == "number"]
        used = [min(ids) for fact in missing if cited and (ids := self._lookup.find(fact, calculations).ids)]
        used += [id for item in findings.found if cited for id in self._lookup.results(item.fact)[:1]]
        if used:
            findings = read(scope := self._scope([*cited, *used]))
        return self._judge(findings, scope)

    def _scope(self, cited: Sequence[str]) -> Scope:
        if not cited:
            return self._lookup.anywhere
        # A calculation is bare figures: what they stand for is in the passages that they came from.
        inputs = [id for each in cited if each in self._calculations for id in self._verdicts[each].evidence]
        ids = list(dict.fromkeys([*cited, *inputs]))
        sound = [id for id in ids if id in self._lookup.sound]
        return Scope(set(sound), sound, [problem for id in ids for problem in self.computation(id).problems])

    def _judge(self, findings: Findings, scope: Scope) -> Support:
        facts = [item for item in findings.found if item.spots or not item.fact.doubtful]
        own = [item for item in facts if not self._lookup.is_given(item.fact)]
        missing = {item.fact.text: item.fact for item in own if not item.spots}
        problems = scope.problems + [self._lookup.missing(fact, scope) for fact in missing.values()]
        if findings.mixup and not problems:
            problems = [str(findings.mixup)]
        return Support(problems, findings.ids if own or scope.cited else [], len(own))

    def _judge_computation(self, id: str, passage: Passage) -> Support:
        if is_idle(self._lookup, passage):
            return Support([f"{id} reads no table and uses no figure from the evidence"], [], 0)
        support = self._judge(read_computation(self._lookup, id, passage), self._lookup.anywhere)
        problems = [f"{id} rests on what you typed into it: {problem}" for problem in support.problems]
        return Support(problems, support.evidence, support.facts)
