"""Reads pieces of a draft as claims, gives each a verdict, and keeps the list of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from headway.answers.check import Checker, Support
from headway.answers.claims import Claim, ClaimVerdict, JudgedClaim
from headway.answers.deliverables import CheckedTable
from headway.answers.export.file_names import suffix
from headway.answers.markdown import inline
from headway.answers.markdown.citation_markers import CitationMarkers, take_markers
from headway.evidence import Evidence
from headway.text.urls import page_key, url_pattern

_FOOTNOTE = re.compile(
    r"(?P<code>`[^`\n]*+`)|(?<![ \t])[ \t]*+\\?[\[【]{1,2}(?:\^\w{1,20}|(?:source |ref\.? ?)?"
    r"(?P<numbers>[1-9]\d{0,2}(?: ?[-–,] ?[1-9]\d{0,2})*+)"
    r"(?:, p\. \d+|†[^\]】\n]{0,40})?)\\?[\]】]{1,2}(?!\()",
    re.I,
)
_NO_PROBLEM = Support([], [], 0)

_Check = Callable[[Checker, list[str]], Support]  # checks one claim against the given evidence ids


class ClaimChecker:
    """Judges the claims of one draft, in order, and collects them in `claims`.

    Without a `fact_checker`, no fact is checked, and only the model's own citation markers are judged.
    Several methods take `around`: the markers near a claim, which apply to it if it has none of its own.
    """

    def __init__(
        self,
        fact_checker: Checker | None,
        evidence: Evidence,
        *,
        given: str,
        knowledge: bool,
        names: Mapping[str, str],
        file_names: Sequence[str],
    ) -> None:
        self.fact_checker = fact_checker
        self.evidence = evidence
        self.knowledge = knowledge
        self.names = names
        self._file_names = re.compile("|".join(re.escape(name) for name in file_names if suffix(name)), re.I)
        self.tables: list[CheckedTable] = []
        self.claims: list[JudgedClaim] = []
        self._stated_a_fact = self._model_cited = self._code_cited = False
        self.known_text = "\n".join(
            [given, *(each.text for each in evidence.values() if each.form != "computation")]
        )
        self._mentioned = {page_key(url) for url in url_pattern().findall(self.known_text)}
        self._read: dict[str, list[str]] = {}
        for id_, passage in evidence.items():
            self._read.setdefault(page_key(passage.url), []).append(id_)

    @property
    def cited(self) -> list[str]:
        """The ids of the evidence that supports any claim so far."""
        return list(dict.fromkeys(id_ for each in self.claims for id_ in each.verdict.evidence))

    @property
    def cites_nothing(self) -> bool:
        """Whether code chose every citation, from more than one passage.

        That is weak support, because among many passages one will contain almost any name or figure.
        """
        passages = sum(each.form != "computation" for each in self.evidence.values())
        return self._code_cited and not self._model_cited and passages > 1

    def read(self, markdown: str) -> Claim:
        """Read a piece of the model's Markdown. A link to a page that the run read counts as citing it."""
        rest, markers = take_markers(markdown, self.evidence)
        unread: list[str] = []

        def unlink(label: str, url: str) -> str:
            nonlocal markers
            words = "" if re.fullmatch(r"[\[^ ]*\d{1,3}[\] ]*", label) else label
            if not url_pattern().match(url):
                return words
            if ids := self._read.get(page_key(url)):
                markers |= CitationMarkers(() if markers.ids else tuple(ids))
                return words if label else inline.code_span(url)
            if self._is_known(url):
                return f"{words} ({inline.code_span(url)})" if words else inline.code_span(url)
            unread.append(url)
            return words

        rest = inline.replace_links(re.sub(r"<br ?/?>", " ", rest), unlink)
        if self.fact_checker:
            rest = _FOOTNOTE.sub(self._drop_footnote, rest)
        safe = inline.neutralize(re.sub(r" ?(?<![\w`])\(\)", "", rest).strip() if unread else rest.strip())
        text = inline.as_text(safe)
        return Claim(markdown.strip(), safe, text, markers, (*unread, *self._unknown_urls(text)))

    def read_literal(self, text: str) -> Claim:
        """Read a line of code or a cell of a data file, in which only citation markers are special."""
        rest, markers = take_markers(text, self.evidence)
        return Claim(text.strip(), inline.escape(rest), rest, markers, self._unknown_urls(rest), literal=True)

    def sentence(self, claim: Claim, around: CitationMarkers) -> ClaimVerdict:
        """Judge a sentence, a line of code or a single value."""

        def check(checker: Checker, ids: list[str]) -> Support:
            return checker.claim(self._text_to_check(claim), ids, opening=not self._stated_a_fact)

        verdict = self._judge(claim, around, check)
        self._code_cited |= bool(verdict.evidence) and not claim.literal
        return verdict

    def title(self, claim: Claim, around: CitationMarkers) -> ClaimVerdict:
        """Judge a heading or a header row. It can fail, but it gets a citation only if the model gave one."""

        def check(checker: Checker, ids: list[str]) -> Support:
            return replace(checker.claim(self._text_to_check(claim), ids, opening=False), facts=0)

        failed = claim.unread or (self.fact_checker and check(self.fact_checker, []).problems)
        if failed or claim.markers:
            return self._judge(claim, around, check)
        return self._record(claim, ClaimVerdict())

    def row(
        self, cells: Sequence[Claim], header: Sequence[str], around: CitationMarkers, raw: str
    ) -> ClaimVerdict:
        """Judge a table row. Markers are also read from `raw`, as Markdown drops any after the last bar."""
        markers = reduce(or_, (cell.markers for cell in cells), take_markers(raw, self.evidence)[1])
        markers = markers or CitationMarkers(memory=around.memory and not around.ids)
        texts = [self._text_to_check(cell) for cell in cells]
        said = "; ".join(f"{name}: {text}" for name, text in zip(header, texts, strict=True) if text)
        claim = Claim(raw, "", said, markers, tuple(url for cell in cells for url in cell.unread))
        return self._judge(claim, around, lambda checker, ids: checker.row(texts, ids, header))

    def computation(self, id_: str) -> ClaimVerdict:
        """Judge the query behind a copied table or a chart, by the literals that the model put in it."""

        def check(checker: Checker, _: list[str]) -> Support:
            support = checker.computation(id_)
            return replace(support, evidence=list(dict.fromkeys([id_, *support.evidence])))

        return self._judge(Claim("", "", "", CitationMarkers((id_,))), CitationMarkers(), check)

    def find_duplicate(self, table: CheckedTable) -> CheckedTable | None:
        return next((other for other in self.tables if table.repeats(other, self.names)), None)

    def add_table(self, table: CheckedTable) -> CheckedTable:
        """Add the table to the answer and return it. If it duplicates an earlier one, return that one."""
        duplicate = self.find_duplicate(table)
        if table.rows and not duplicate:
            self.tables.append(table)
        return duplicate or table

    def _judge(self, claim: Claim, around: CitationMarkers, check: _Check) -> ClaimVerdict:
        return self._record(claim, self._decide(claim, around, check))

    def _record(self, claim: Claim, verdict: ClaimVerdict) -> ClaimVerdict:
        self.claims.append(JudgedClaim(claim, verdict))
        return verdict

    def _decide(self, claim: Claim, around: CitationMarkers, check: _Check) -> ClaimVerdict:
        """Decide a verdict. The status, the citations and the problems all follow from these verdicts."""
        if claim.markers.memory:
            return self._from_memory()
        known = [each for each in (claim.markers or around).ids if each in self.evidence]
        support = check(self.fact_checker, known) if self.fact_checker else _NO_PROBLEM
        if self.fact_checker and support.problems and known and not claim.markers:
            support = check(self.fact_checker, [])
        self._model_cited |= bool(known)
        self._stated_a_fact |= bool(support.facts)
        problems = [
            *(f"{each} is not an evidence id" for each in claim.markers.ids if each not in self.evidence),
            *(f"{url} was never read, so it cannot be given or cited" for url in claim.unread),
            *support.problems,
        ]
        if around.memory and not claim.markers and (problems or not support.evidence):
            return self._from_memory()
        if problems:
            return ClaimVerdict(flag="unsupported", problem="; ".join(problems) + ".", miscited=tuple(known))
        return ClaimVerdict(tuple(support.evidence))

    def _text_to_check(self, claim: Claim) -> str:
        """The claim's text without URLs, which `read` checks, and without the answer's own file names."""
        text = url_pattern().sub("", claim.text)
        return (self._file_names.sub("", text) if self._file_names.pattern else text).strip()

    def _unknown_urls(self, text: str) -> tuple[str, ...]:
        return tuple(url for url in url_pattern().findall(text) if not self._is_known(url))

    def _is_known(self, url: str) -> bool:
        return not self.fact_checker or page_key(url) in self._read or page_key(url) in self._mentioned

    def _from_memory(self) -> ClaimVerdict:
        if self.knowledge:
            return ClaimVerdict(flag="memory")
        problem = "Claims from memory are not allowed in this run. Cite evidence, or name this as a gap."
        return ClaimVerdict(withheld=True, problem=problem)

    def _drop_footnote(self, match: re.Match[str]) -> str:
        """Remove a footnote number such as [3]. Keep code, and a list such as [1, 2] that a source has."""
        several = match["numbers"] and not match["numbers"].isdigit()
        return match[0] if match["code"] or (several and match[0].strip() in self.known_text) else ""
