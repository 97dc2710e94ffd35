"""The citation check's entry point: gives a verdict on a sentence, a table row or a computation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType

from headway.answers.check.computations import match_computation, uses_no_evidence
from headway.answers.check.findings import Findings
from headway.answers.check.goal import Goal
from headway.answers.check.lookup import Lookup, Scope
from headway.answers.check.matching import match_row, match_sentence
from headway.evidence import Evidence, Passage
from headway.text.normalize import normalize


@dataclass(frozen=True)
class Support:
    problems: list[str]  # empty if the text is supported; each one tells the model what to repair
    evidence: list[str]  # the ids cited, or if none were, the fewest passages that contain its facts
    facts: int  # the number of checkable facts, not counting those that the user gave


class Checker:
    """Checks the parts of one answer against a run's evidence.

    Terms in `given` (the goal, the person's answers, today's date) need no source. `names` maps a name
    as the answer spells it to the source's spelling.
    """

    def __init__(
        self, evidence: Evidence, *, given: str = "", names: Mapping[str, str] = MappingProxyType({})
    ) -> None:
        self._lookup = Lookup(evidence, given, names)
        self._verdicts = {id: Support([], [id], 0) for id in self._lookup.valid}
        for id, passage in evidence.items():  # in order, as a computation may build on earlier ones
            if passage.form == "computation":
                self._verdicts[id] = self._judge_computation(id, passage)
                if not self._verdicts[id].problems:
                    self._lookup.valid.add(id)
        self._calculations = {id for id in self._lookup.valid if evidence[id].url == "tool:calculate"}
        self._goal = Goal(self._lookup, given)

    def claim(self, text: str, cited: Sequence[str], *, opening: bool = True) -> Support:
        """Checks a sentence, list item or heading. An `opening` one is taken as the reply to the goal."""

        def match(scope: Scope) -> Findings:
            return match_sentence(self._lookup, self._goal, normalize(text).strip(), scope, opening)

        support = self._check(match, cited)
        if cited or not opening or support.problems or not support.facts:
            return support
        # A reply without a citation is still checked against the tables that have the row the goal names.
        found = [self._lookup.find(item.fact, self._lookup.anywhere) for item in match(self._scope([])).found]
        tried = [
            self._check(match, [id]) for id in self._goal.tables([item for item in found if item.locations])
        ]
        return min(tried, key=lambda each: len(each.problems), default=support)

    def row(self, cells: Sequence[str], cited: Sequence[str], header: Sequence[str] = ()) -> Support:
        """Checks a table row that the model typed."""
        return self._check(lambda scope: match_row(self._lookup, cells, header, scope), cited)

    def computation(self, id: str) -> Support:
        """Checks the literals that the model typed into a computation. Any other evidence passes."""
        return self._verdicts.get(id, Support([f"{id} does not exist"], [], 0))

    def _check(self, match: Callable[[Scope], Findings], cited: Sequence[str]) -> Support:
        """Checks a text, and adds a citation for each calculation that one of its figures came from."""
        findings = match(scope := self._scope(cited))
        calculations = Scope(self._calculations, [], [])
        missing = [item.fact for item in findings.found if not item.locations and item.fact.kind == "number"]
        used = [min(ids) for fact in missing if cited and (ids := self._lookup.find(fact, calculations).ids)]
        used += [id for item in findings.found if cited for id in self._lookup.results(item.fact)[:1]]
        if used:
            findings = match(scope := self._scope([*cited, *used]))
        return self._judge(findings, scope)

    def _scope(self, cited: Sequence[str]) -> Scope:
        if not cited:
            return self._lookup.anywhere
        # A calculation has only figures, so citing it also cites the passages that its inputs came from.
        inputs = [id for each in cited if each in self._calculations for id in self._verdicts[each].evidence]
        ids = list(dict.fromkeys([*cited, *inputs]))
        valid = [id for id in ids if id in self._lookup.valid]
        return Scope(set(valid), valid, [problem for id in ids for problem in self.computation(id).problems])

    def _judge(self, findings: Findings, scope: Scope) -> Support:
        facts = [item for item in findings.found if item.locations or not item.fact.optional]
        own = [item for item in facts if not self._lookup.is_given(item.fact)]
        missing = {item.fact.text: item.fact for item in own if not item.locations}
        problems = scope.problems + [self._lookup.missing(fact, scope) for fact in missing.values()]
        if findings.mismatch and not problems:
            problems = [str(findings.mismatch)]
        return Support(problems, findings.ids if own or scope.cited else [], len(own))

    def _judge_computation(self, id: str, passage: Passage) -> Support:
        if uses_no_evidence(self._lookup, passage):
            return Support([f"{id} reads no table and uses no figure from the evidence"], [], 0)
        support = self._judge(match_computation(self._lookup, id, passage), self._lookup.anywhere)
        problems = [f"{id} rests on what you typed into it: {problem}" for problem in support.problems]
        return Support(problems, support.evidence, support.facts)
