"""The records that describe one claim of a draft and the verdict on it."""

from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict

from headway.answers.markdown.citation_markers import CitationMarkers, make_tag
from headway.evidence import Span
from headway.verdicts import FAILED, Verdict

Flag = Literal["", "memory", "unsupported", "contradicted", "unchecked"]
ClaimKind = Literal["sentence", "heading", "row", "query", "gap", "file name", "source list"]


@dataclass(frozen=True)
class Claim:
    """A sentence, heading, table row, line of code or query that is checked as one unit."""

    raw: str  # as the model wrote it
    markdown: str  # safe to show, without citation markers or URLs
    text: str  # the same without Markdown
    markers: CitationMarkers
    unread: tuple[str, ...] = ()  # the URLs in it that the run never read
    link_labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class ClaimVerdict:
    """What the code's vetoes and the verifier decided about a claim."""

    name: Verdict = "no_claim"
    spans: tuple[Span, ...] = ()  # what supports or contradicts it; if it is unchecked, what it cites
    reason: str = ""
    withheld: bool = False  # left out, because it comes from memory and the run does not allow that
    marked: bool = True  # false if a warning on the whole answer takes the place of its own

    @property
    def evidence(self) -> tuple[str, ...]:
        """The ids of the passages that it is shown to cite."""
        return () if self.name in FAILED else tuple(dict.fromkeys(span.id for span in self.spans))

    @property
    def flag(self) -> Flag:
        """The warning that is shown beside the claim."""
        match self.name:
            case "memory" | "unsupported" | "contradicted" | "unchecked" if self.marked:
                return self.name
        return ""

    @property
    def needs_repair(self) -> bool:
        return self.name in FAILED or self.withheld

    @property
    def tag(self) -> str:
        """The placeholder that rendering replaces with the claim's citations and its warning."""
        cited = make_tag(",".join(map(str, self.spans))) if self.evidence else ""
        return f"{cited} {make_tag('inferred' if self.name == 'inferred' else self.flag)}".strip()


@dataclass(frozen=True)
class JudgedClaim:
    claim: Claim
    kind: ClaimKind
    verdict: ClaimVerdict
    key: str = ""  # under which the verifier's verdict is stored; empty if code alone decides
    cited: tuple[str, ...] = ()  # the ids of the passages that it cites
    candidates: tuple[str, ...] = ()  # the ids of the passages in which code found its figures
    hints: tuple[str, ...] = ()  # what code noticed, for the verifier


class Quote(TypedDict):
    url: str
    page: int | None
    quote: str


class ClaimRecord(TypedDict):
    """A claim as users get it."""

    text: str
    verdict: Verdict
    reason: str
    evidence: list[Quote]  # the sentences or rows that support or contradict it
