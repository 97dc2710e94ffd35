"""The entry point: gives the vetoes and hints for a sentence, a table row or a computation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from headway.answers.check.computations import check_literals
from headway.answers.check.lookup import Findings, Lookup
from headway.answers.check.rows import check_row, check_sentence
from headway.answers.check.wording import stem, words_in
from headway.evidence import Evidence, Passage
from headway.text.normalize import normalize


@dataclass(frozen=True)
class Support:
    problems: list[str]  # vetoes, which are final; each one tells the model what to repair
    evidence: list[str]  # the ids cited and the calculations used, or else the fewest that hold its facts
    facts: int  # the number of figures, quotations and names, not counting those that the user gave
    hints: list[str] = field(default_factory=list)  # remarks for the verifier, where code is in doubt


class Checker:
    """Checks the parts of one answer against a run's evidence.

    What `given` has (the goal, the person's answers, today's date) needs no source.
    """

    def __init__(self, evidence: Evidence, *, given: str = "") -> None:
        self._lookup = Lookup(evidence, given)
        self._order = {id: at for at, id in enumerate(evidence)}
        self._verdicts = {id: Support([], [id], 0) for id in self._lookup.valid}
        for id, passage in evidence.items():  # in order, as a computation may build on earlier ones
            if passage.form == "computation":
                self._verdicts[id] = self._check_computation(id, passage)

    def claim(self, text: str, cited: Sequence[str]) -> Support:
        """Checks a sentence, list item or heading. If nothing is cited, any evidence will do."""
        lookup, findings, text = self._lookup, self._start(cited), normalize(text).strip()
        found = lookup.text(text, findings)
        figures = [figure for figure, _ in found]
        for figure, places in found:
            doubt = "" if places else lookup.own_work(figure, text, figures, findings)
            lookup.figure(figure, places, findings, doubt)
        if not findings.problems:
            check_sentence(lookup.index, text, found, findings)
        return self._support(findings, text)

    def row(self, cells: Sequence[str], cited: Sequence[str], header: Sequence[str] = ()) -> Support:
        """Checks a table row that the model typed."""
        findings, cells = self._start(cited), [normalize(cell).strip() for cell in cells]
        check_row(self._lookup, cells, [normalize(heading) for heading in header], findings)
        return self._support(findings, " ".join(cells))

    def computation(self, id: str) -> Support:
        """Checks the literals that the model typed into a computation. Any other evidence passes."""
        return self._verdicts.get(id, Support([f"{id} does not exist"], [], 0))

    def _start(self, cited: Sequence[str]) -> Findings:
        valid = self._lookup.valid
        if not cited:
            return Findings(valid, [])
        cited = list(dict.fromkeys(cited))
        verdicts = [self.computation(id) for id in cited]
        usable = [id for id in cited if id in valid]
        # A calculation has only figures, so the passages that its inputs came from count as cited too.
        inputs = [
            each for id in usable if id in self._lookup.calculations for each in self._verdicts[id].evidence
        ]
        problems = [problem for verdict in verdicts for problem in verdict.problems]
        return Findings(
            {*usable, *inputs}, cited, problems, [hint for each in verdicts for hint in each.hints]
        )

    def _support(self, findings: Findings, text: str) -> Support:
        usable = [id for id in findings.cited if id in self._lookup.valid]
        ids = [*usable, *findings.calculations] if findings.cited else self._fewest(findings.facts, text)
        problems = list(dict.fromkeys(findings.problems))
        return Support(problems, list(dict.fromkeys(ids)), len(findings.facts), findings.all_hints())

    def _fewest(self, facts: list[set[str]], text: str) -> list[str]:
        """A small set of passages that hold the facts. A tie goes to the one with more of its words."""
        left, chosen = [ids for ids in facts if ids], []
        stems = set(map(stem, words_in(text))) if left else ()
        shared = Counter(id for each in stems for id in self._lookup.index.stems.get(each, ()))
        while left:
            held = Counter(id for ids in left for id in ids)
            chosen.append(max((count, shared[id], -self._order[id], id) for id, count in held.items())[-1])
            left = [ids for ids in left if chosen[-1] not in ids]
        return chosen

    def _check_computation(self, id: str, passage: Passage) -> Support:
        check_literals(self._lookup, passage, findings := self._start([]))
        support = self._support(findings, "")
        if not support.problems:
            self._lookup.valid.add(id)
            if passage.url == "tool:calculate":
                self._lookup.calculations.add(id)
        problems = [f"{id} rests on what you typed into it: {problem}" for problem in support.problems]
        hints = [f"of what was typed into {id}, {hint}" for hint in support.hints]
        return Support(problems, support.evidence, support.facts, hints)
