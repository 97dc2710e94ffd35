"""Reads pieces of a draft as claims, gives each a verdict, and keeps the list of them.

Code's vetoes come first. A claim that passes them has the verifier's verdict, and is unchecked without one.
"""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from headway.answers.check import Checker, Support
from headway.answers.claims import Claim, ClaimKind, ClaimVerdict, JudgedClaim
from headway.answers.deliverables import CheckedTable
from headway.answers.export.file_names import suffix
from headway.answers.markdown import inline
from headway.answers.markdown.citation_markers import CitationMarkers, take_markers
from headway.evidence import EVIDENCE_ID, Evidence, Span
from headway.text.urls import page_key, url_pattern
from headway.verdicts import FAILED, StoredVerdict

_FOOTNOTE = re.compile(
    r"(?P<code>`[^`\n]*+`)|(?<![ \t])[ \t]*+\\?[\[【]{1,2}(?:\^\w{1,20}|(?:source |ref\.? ?)?"
    r"(?P<numbers>[1-9]\d{0,2}(?: ?[-–,] ?[1-9]\d{0,2})*+)"
    r"(?:, pp?\. \d+(?:, \d+)*|†[^\]】\n]{0,40})?)\\?[\]】]{1,2}(?!\()",
    re.I,
)
_CLAUSE_END = re.compile(r"\s*+(?:$|[^\w\s]|\\?\[)")
_REFERENCE_OR_MARKUP = re.compile(
    r"[\[【][^\[\]【】]{1,60}[\]】]|<sup>[^<]{1,20}</sup>|<[A-Za-z/][^<>]{0,500}>"
    r"|\b[A-Z][a-z]+\.? \d{1,2}(?:\.\d+)*\b(?![,.]?\d)"  # "Table 7"
)
_SECTION_NUMBER = re.compile(r"^\d{1,2}(?:\.\d{1,2})+\.? ")
_NO_VETO = Support([], [], 0, [])
_MEMORY_NOT_ALLOWED = "Claims from memory are not allowed in this run. Cite evidence, or name this as a gap."
_HYPOTHETICAL = (
    "the writer calls its figures supposed, so they were not looked up. It is inferred if a reader can tell "
    "that it is only an example or a proposal, its arithmetic is right, and it misstates no source"
)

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
        verdicts: Mapping[str, StoredVerdict],
        file_names: Sequence[str],
        is_models: bool,
    ) -> None:
        self.fact_checker = fact_checker
        self.evidence = evidence
        self.knowledge = knowledge
        self._verdicts = verdicts
        self.is_models = is_models
        self._file_names = re.compile("|".join(re.escape(name) for name in file_names if suffix(name)), re.I)
        self.tables: list[CheckedTable] = []
        self.claims: list[JudgedClaim] = []
        self._heading = self._before = ""
        self.known_text = "\n".join(
            [given, *(each.text for each in evidence.values() if each.form != "computation")]
        )
        self._mentioned = {page_key(url) for url in url_pattern().findall(self.known_text)}
        self._read: dict[str, list[str]] = {}
        for id_, passage in evidence.items():
            self._read.setdefault(page_key(passage.url), []).append(id_)

    def read(self, markdown: str) -> Claim:
        """Read a piece of the model's Markdown. A link to a page that the run read counts as citing it."""
        rest, markers = take_markers(markdown, self.evidence)
        unread: list[str] = []
        labels: list[str] = []
        has_ids = bool(markers.ids)

        def unlink(label: str, url: str) -> str:
            nonlocal markers
            number = re.fullmatch(r"[\[^ ]*(\d{1,3})[\] ]*", label)
            # A bare number is a footnote's or a figure, which is decided below.
            words = "" if number and "^" in label else f"[{number[1]}]" if number else label
            labels.append(inline.as_text(words))
            if not url_pattern().match(url):
                return words
            if ids := self._read.get(page_key(url)):
                markers |= CitationMarkers(() if has_ids else tuple(ids))
                return words if label else inline.code_span(url)
            if self.is_models and self._is_known(url):
                return f"{words} ({inline.code_span(url)})" if words else inline.code_span(url)
            unread.append(url)
            return words

        rest = inline.replace_links(re.sub(r"<br ?/?>", " ", rest), lambda *link: unlink(*link) or "\0")
        rest = re.sub(r"(?<! ) *+\0(?!\w)|\0", "", rest)  # A link without words takes its space with it.
        if self.fact_checker or labels:
            rest = _FOOTNOTE.sub(self._drop_footnote, rest)
        safe = inline.neutralize(re.sub(r" ?(?<![\w`])\(\)", "", rest).strip() if unread else rest.strip())
        text = inline.as_text(safe)
        return Claim(markdown.strip(), safe, text, markers, (*unread, *self._unknown_urls(text)), (*labels,))

    def read_literal(self, text: str) -> Claim:
        """Read a line of code or a cell of a data file, in which only citation markers are special."""
        rest, markers = take_markers(text, self.evidence)
        return Claim(text.strip(), inline.escape(rest), rest, markers, self._unknown_urls(rest))

    def sentence(self, claim: Claim, around: CitationMarkers, kind: ClaimKind = "sentence") -> ClaimVerdict:
        """Judge a sentence, a heading, a line of code or a single value."""
        if kind == "source list" or (kind == "heading" and not self.is_models):
            return self.label(claim, kind)
        text = self._text_to_check(claim, is_heading=kind == "heading")
        return self._judge(claim, kind, around, lambda checker, ids: checker.claim(text, ids))

    def label(self, claim: Claim, kind: ClaimKind) -> ClaimVerdict:
        """Judge a gap, a name or a source's entry. Its figures need no source, so code vetoes none."""
        return self._judge(claim, kind, CitationMarkers(), lambda checker, ids: _NO_VETO)

    def row(
        self, cells: Sequence[Claim], header: Sequence[str], around: CitationMarkers, raw: str
    ) -> ClaimVerdict:
        """Judge a table row. Markers are also read from `raw`, as Markdown drops any after the last bar."""
        markers = reduce(or_, (cell.markers for cell in cells), take_markers(raw, self.evidence)[1])
        markers = markers or CitationMarkers(memory=around.memory and not around.ids)
        texts = [self._text_to_check(cell) for cell in cells]
        said = "; ".join(
            f"{name}: {cell.text}" for name, cell in zip(header, cells, strict=True) if cell.text
        )
        claim = Claim(raw, "", said, markers, tuple(url for cell in cells for url in cell.unread))
        return self._judge(claim, "row", around, lambda checker, ids: checker.row(texts, ids, header))

    def query(self, id_: str, title: Claim, *, is_a_source: bool = True) -> ClaimVerdict:
        """Judge a copied table or a chart: the literals in its query, and whether its title is true of it.

        A query that only copies cells which have their own citations is not a source, and is not cited.
        """

        def check(checker: Checker, _: list[str]) -> Support:
            literals, titled = checker.computation(id_), checker.claim(self._text_to_check(title), [])
            return literals if literals.problems else replace(titled, evidence=literals.evidence)

        verdict = self._judge(
            replace(title, markers=CitationMarkers((id_,))), "query", CitationMarkers(), check
        )
        if not (is_a_source or verdict.needs_repair):
            self.claims[-1] = replace(self.claims[-1], verdict=replace(verdict, spans=()))
        return self.claims[-1].verdict

    def find_duplicate(self, table: CheckedTable) -> CheckedTable | None:
        return next((other for other in self.tables if self.is_models and table.repeats(other)), None)

    def add_table(self, table: CheckedTable) -> CheckedTable:
        """Add the table to the answer and return it. If it duplicates an earlier one, return that one."""
        duplicate = self.find_duplicate(table)
        if table.rows and not duplicate:
            self.tables.append(table)
        return duplicate or table

    def _judge(self, claim: Claim, kind: ClaimKind, around: CitationMarkers, check: _Check) -> ClaimVerdict:
        self.claims.append(judged := self._decide(claim, kind, around, check))
        if kind == "heading" and " | " not in claim.text:
            self._heading = claim.text
        if kind != "row":  # A table's header row goes with the sentence that leads to the table.
            self._before = (self._before[-200:] if " | " in claim.text else "") + claim.text
        return judged.verdict

    def _decide(self, claim: Claim, kind: ClaimKind, around: CitationMarkers, check: _Check) -> JudgedClaim:
        """Decide a verdict. The status, the citations and the problems all follow from these verdicts."""
        if claim.markers.memory:
            return JudgedClaim(claim, kind, self._from_memory())
        cited = [each for each in (claim.markers or around).ids if each in self.evidence]
        support = check(self.fact_checker, cited) if self.fact_checker else _NO_VETO
        if self.fact_checker and support.problems and cited and not claim.markers:
            support, cited = check(self.fact_checker, []), []
        if is_example := claim.markers.hypothetical and self.is_models:
            support = replace(support, problems=[], hints=[_HYPOTHETICAL])
        vetoes = [
            *(f"{each} is not an evidence id" for each in claim.markers.ids if each not in self.evidence),
            *(
                f"{url} was never read, so it cannot be given or cited"
                for url in claim.unread
                if self.is_models
            ),
            *support.problems,
        ]
        key = self._key(claim, kind, cited) if self.fact_checker and self.evidence and not vetoes else ""
        verdict = (
            ClaimVerdict("unsupported", reason="; ".join(vetoes) + ".")
            if vetoes
            else self._stored_verdict(key, kind, cited)
        )
        if is_example and not verdict.needs_repair:  # No source stands behind a supposed figure.
            verdict = replace(
                verdict, name="inferred" if verdict.name == "supported" else verdict.name, spans=()
            )
        if around.memory and not claim.markers and (verdict.name == "unsupported" or not key):
            verdict = self._from_memory()
        elif not self.is_models and (claim.unread or not self.evidence) and verdict.name == "unsupported":
            # What could not be read may support it.
            verdict, key = ClaimVerdict("unchecked", reason="Its source could not be read."), ""
        return JudgedClaim(claim, kind, verdict, key, (*cited,), self._related(support), (*support.hints,))

    def _related(self, support: Support) -> tuple[str, ...]:
        """The passages that hold the claim's figures, the inputs of its computations, and those in hints."""
        checker = self.fact_checker
        inputs = [id_ for each in support.evidence if checker for id_ in checker.computation(each).evidence]
        hinted = EVIDENCE_ID.findall(" ".join(support.hints))
        return tuple(
            id_ for id_ in dict.fromkeys([*support.evidence, *inputs, *hinted]) if id_ in self.evidence
        )

    def _key(self, claim: Claim, kind: ClaimKind, cited: list[str]) -> str:
        """A sentence's or row's meaning depends on its heading and on the prose before it."""
        context: tuple[str, ...] = (self._heading, self._before) if kind in ("sentence", "row") else ()
        context += ("hypothetical",) * claim.markers.hypothetical
        return hashlib.sha256(repr((kind, claim.text, cited, context)).encode()).hexdigest()[:12]

    def _stored_verdict(self, key: str, kind: ClaimKind, cited: list[str]) -> ClaimVerdict:
        if not key:  # There is nothing to verify it against, which a warning on the whole answer says.
            return ClaimVerdict(
                "unchecked", reason="There was no evidence to check it against.", marked=not self.is_models
            )
        stored = self._verdicts.get(key)
        spans = tuple(map(Span.parse, stored["spans"])) if stored else ()
        if not stored or any(span.id not in self.evidence for span in spans):
            return ClaimVerdict("unchecked", tuple(map(Span, cited)), "The verifier gave no verdict on it.")
        if kind == "query" and stored["verdict"] not in FAILED:  # Code copies its cells from that result.
            return ClaimVerdict("supported", tuple(map(Span, cited)), stored["reason"])
        if stored["verdict"] == "supported" and kind not in ("row", "sentence") and not cited:
            return ClaimVerdict()  # A true heading or name needs no citation.
        return ClaimVerdict(stored["verdict"], spans, stored["reason"])

    def _text_to_check(self, claim: Claim, *, is_heading: bool = False) -> str:
        """The claim's text without URLs, which `read` checks, and without the answer's own file names."""
        text = url_pattern().sub("", claim.text)
        if not self.is_models:  # Only the verifier can tell a figure from a reference in other people's text.
            for label in filter(None, claim.link_labels):
                text = text.replace(label, " ", 1)
            text = _REFERENCE_OR_MARKUP.sub(" ", text)
        text = _SECTION_NUMBER.sub("", text) if is_heading else text
        return (self._file_names.sub("", text) if self._file_names.pattern else text).strip()

    def _unknown_urls(self, text: str) -> tuple[str, ...]:
        return tuple(url for url in url_pattern().findall(text) if not self._is_known(url))

    def _is_known(self, url: str) -> bool:
        return not self.fact_checker or page_key(url) in self._read or page_key(url) in self._mentioned

    def _from_memory(self) -> ClaimVerdict:
        if self.knowledge:
            return ClaimVerdict("memory", reason="The writer says that it has no source.")
        return ClaimVerdict("memory", reason=_MEMORY_NOT_ALLOWED, withheld=True, marked=False)

    def _drop_footnote(self, match: re.Match[str]) -> str:
        """Remove a footnote number such as [3]. Keep code, and what may be a figure or an index."""
        several = match["numbers"] and not match["numbers"].isdigit()
        if match["code"] or (several and match[0].strip() in self.known_text):
            return match[0]
        before = match.string[match.start() - 1 : match.start()]
        is_plainly_a_footnote = (
            not match["numbers"] or before in ".,;:!?" or _CLAUSE_END.match(match.string, match.end())
        )
        return (
            ""
            if is_plainly_a_footnote or (self.is_models and not several and match[0][0] == " ")
            else match[0]
        )
