"""One request to the verifier: its prompt, with the sentences and claims numbered, and its reply's meaning.

Each request ends with a control claim that is known to be false: the denial of a sentence that it cites. A
verifier that passes it approves nearly anything, or has been instructed by a page.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, cast

from headway.answers.claims import JudgedClaim
from headway.caveats import Caveat
from headway.checkpoints.journal_events import ClaimsVerified
from headway.evidence import Evidence, Passage, Span
from headway.models.prompt import passage_label, render_whole
from headway.models.verifier_reply import VERDICTS, ClaimReply, VerifierReply, verifier_reply_type
from headway.reading import rank
from headway.research.verifier.groups import Group
from headway.text.sanitize import one_line
from headway.text.sentences import split_sentences
from headway.verdicts import FAILED, StoredVerdict, Verdict

CAVEATS_SHOWN = 20
LONGEST_CONTROL = 300  # characters of a sentence to deny, if there is so short a one
LONGEST_REASON = 500
# A capable verifier finds some looseness in one sound sentence of six. These thresholds, in readers out of
# ten, agreed best with people's labels (`headway score`).
READERS_TO_FAIL = {"unsupported": 6, "contradicted": 5}
_KINDS = {
    "query": "a table or chart that code makes from the result",
    "sentence": "",
    "source list": "may be only the name of a source",
}
_DEFAULT_REASONS = {
    "unsupported": "The sources do not state this.",
    "contradicted": "The sources say otherwise.",
}


class VerifierRequest:
    """Called with a size in tokens, it returns the system and user messages. It never cuts them to fit."""

    def __init__(
        self,
        group: Group,
        evidence: Evidence,
        *,
        goal: str,
        caveats: Sequence[Caveat],
        coverage: Mapping[str, str],
        small: bool = False,
    ) -> None:
        """`goal` is empty for a text that the user gave. `coverage` has a remark for each source's URL.

        `small` asks only for verdicts, in a shorter prompt.
        """
        self._small = small
        self._group, self._goal, self._coverage = group, goal, coverage
        self._evidence = {id_: evidence[id_] for id_ in sorted(group.passages, key=lambda id_: int(id_[1:]))}
        self._by_source: dict[tuple[str, str], list[str]] = {}
        for id_, passage in self._evidence.items():
            self._by_source.setdefault((passage.title, passage.url), []).append(id_)
        in_order = [id_ for ids in self._by_source.values() for id_ in ids]
        self._lines = dict(enumerate((line for id_ in in_order for line in _lines(id_, evidence[id_])), 1))
        self._numbers = {claim.key: number for number, claim in enumerate(group.claims, 1 + small)}
        # A small model may give its verdicts by position, so it gets a control at each end.
        self._controls = [1, len(group.claims) + 2] if small else [len(group.claims) + 1]
        self._caveats = _caveats_to_show(caveats, {passage.url for passage in self._evidence.values()})
        self._asks_about_goal = bool(goal) and group.is_whole
        self.reply_type = verifier_reply_type(
            len(group.claims) + len(self._controls),
            caveats=bool(self._caveats),
            goal=self._asks_about_goal,
            small=small,
        )

    def __call__(self, tokens: int) -> tuple[str, str]:
        values = {
            "today": f"{date.today():%A %Y-%m-%d}",
            "goal": self._goal,
            "sources": [self._source(title, url, ids) for (title, url), ids in self._by_source.items()],
            "claims": [
                *map(self._control, self._controls[:-1]),
                *self._claims(),
                self._control(self._controls[-1]),
            ],
            "caveats": list(map(one_line, self._caveats)),
            "asks_about_goal": self._asks_about_goal,
        }
        return render_whole(
            "verify_system_small" if self._small else "verify_system", "verify", values, tokens
        )

    def read(self, reply: VerifierReply, fingerprint: str) -> ClaimsVerified | None:
        """Turn the reply into an event, or None if it skips the control claim.

        Any other claim that it skips, or backs with nothing, gets no verdict.
        """
        by_number = {_number(each.id): each for each in reversed(reply.claims)}
        if not by_number.keys() >= {*self._controls}:
            return None
        verdicts = {
            key: verdict
            for key, number in self._numbers.items()
            if number in by_number and (verdict := self._verdict(by_number[number]))
        }
        # Unless the verifier says which caveats matter, all of them do.
        named = {*map(_number, reply.caveats)} if reply.caveats is not None else None
        return ClaimsVerified(
            verdicts=verdicts,
            passed_control=all(_fails(by_number[number]) for number in self._controls),
            material=[
                text
                for n, texts in enumerate(self._caveats.values(), 1)
                if named is None or n in named
                for text in texts
            ],
            whole=fingerprint if self._group.is_whole else "",
            answers_goal=reply.answers_goal or not self._asks_about_goal,
        )

    def _source(self, title: str, url: str, ids: list[str]) -> dict[str, Any]:
        passages = [
            {
                "id": id_,
                "label": one_line(self._label(self._evidence[id_])),
                "lines": [(f"S{n}", self._text(span)) for n, span in self._lines.items() if span.id == id_],
            }
            for id_ in ids
        ]
        return {
            "name": one_line(f"{title} | {url}"),
            "coverage": self._coverage.get(url),
            "passages": passages,
        }

    @staticmethod
    def _label(passage: Passage) -> str:
        computed = passage.computation and f"computed by: {passage.computation}"
        return "; ".join(filter(None, [passage_label(passage), computed]))

    def _text(self, span: Span) -> str:
        return one_line(span.text(self._evidence))

    def _claims(self) -> Iterator[dict[str, Any]]:
        numbered = set(map(id, self._group.claims))
        for each in self._group.context:
            number = f"C{self._numbers[each.key]}" if id(each) in numbered else ""
            yield {
                "number": number,
                "about": self._about(each),
                "text": one_line(each.claim.text),
                "hints": list(map(one_line, each.hints)) if number else [],
            }

    def _about(self, claim: JudgedClaim) -> str:
        cited = ", ".join(id_ for id_ in claim.cited if id_ in self._evidence)
        return "; ".join(filter(None, [_KINDS.get(claim.kind, claim.kind), cited and f"cites {cited}"]))

    def _control(self, number: int) -> dict[str, Any]:
        """Deny the source's line that is most like the claims, so that it is on their subject.

        A small model mixes up a claim with its denial, so it gets the line that is least like them.
        """
        spans = list(self._lines.values())
        texts = list(map(self._text, spans))
        scores = rank(texts, " ".join(each.claim.text for each in self._group.claims[:3]))

        def fitness(at: int) -> tuple[bool, bool, float]:
            is_header = spans[at].start == 0 and self._evidence[spans[at].id].form in ("table", "computation")
            is_statement = not is_header and not texts[at].endswith(("?", "？"))
            return is_statement, len(texts[at]) <= LONGEST_CONTROL, -scores[at] if self._small else scores[at]

        fittest = sorted(range(len(spans)), key=fitness, reverse=True)
        best = fittest[min(self._controls.index(number), len(fittest) - 1)]
        text = f"This is not true: {texts[best]}"
        return {"number": f"C{number}", "about": f"cites {spans[best].id}", "text": text, "hints": []}

    def _verdict(self, reply: ClaimReply) -> StoredVerdict | None:
        """A slight fault does not fail a claim, and stays as the reason of its verdict."""
        spans = [*dict.fromkeys(span for pointer in reply.at for span in self._pointed_at(pointer))]
        if reply.verdict not in VERDICTS or (reply.verdict == "supported" and not spans):
            return None
        verdict, fault = cast(Verdict, reply.verdict), one_line(reply.fault)[:LONGEST_REASON]
        if verdict in FAILED and not _fails(reply):
            verdict = "supported" if spans else "inferred"
        return StoredVerdict(
            verdict=verdict,
            spans=list(map(str, spans)) if verdict in ("supported", "contradicted") else [],
            reason=(fault or _DEFAULT_REASONS[reply.verdict]) if reply.verdict in FAILED else "",
        )

    def _pointed_at(self, pointer: str) -> list[Span]:
        """Read "S3", "3", "S3-S5", or a passage's id."""
        if pointer.strip() in self._evidence:
            return [Span(pointer.strip())]
        found = re.search(r"(?:^|S)(\d{1,9})(?:\s*[-–]\s*S?(\d{1,9}))?", pointer.strip().upper())
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        return [span for number, span in self._lines.items() if first <= number <= last]


def _fails(reply: ClaimReply) -> bool:
    """A fault for which the verifier counts no reader at all is one that it has not weighed."""
    return reply.verdict in FAILED and not 0 < reply.readers < READERS_TO_FAIL[reply.verdict]


def _lines(id_: str, passage: Passage) -> Iterator[Span]:
    """Yield each row of a table, or each sentence of any other passage."""
    is_table = passage.form in ("table", "computation")
    pieces = re.split(r"(?<=\n)", passage.text) if is_table else split_sentences(passage.text)
    at = 0
    for piece in pieces if passage.text.strip() else []:
        if piece.strip():
            yield Span(id_, at + len(piece) - len(piece.lstrip()), at + len(piece.rstrip()))
        at += len(piece)
    if not passage.text.strip():
        yield Span(id_)


def _caveats_to_show(caveats: Sequence[Caveat], urls: set[str]) -> dict[str, list[str]]:
    """Return each line to show, with the caveats that it stands for.

    Those about the shown sources come first. The rest are counted, by kind, in a last line.
    """
    ordered = sorted(caveats, key=lambda caveat: caveat["source"] not in urls)
    lines, rest = {each["text"]: [each["text"]] for each in ordered[:CAVEATS_SHOWN]}, ordered[CAVEATS_SHOWN:]
    if kinds := ", ".join(dict.fromkeys(caveat["kind"].replace("_", " ") for caveat in rest)):
        lines[f"There are {len(rest):,} more caveats ({kinds})."] = [each["text"] for each in rest]
    return lines


def _number(label: str) -> int:
    found = re.search(r"\d{1,9}", label)
    return int(found[0]) if found else 0
