"""The records that describe one claim of a draft and the verdict on it."""

from dataclasses import dataclass
from typing import Literal

from headway.answers.markdown.citation_markers import CitationMarkers, make_tag

Flag = Literal["", "memory", "unsupported"]


@dataclass(frozen=True)
class Claim:
    """A sentence, heading, table row, line of code or computation that is checked as one unit."""

    raw: str  # as the model wrote it
    markdown: str  # safe to show, without citation markers or URLs
    text: str  # the same without Markdown
    markers: CitationMarkers
    unread: tuple[str, ...] = ()  # the URLs in it that the run never read
    literal: bool = False  # code or a bare value, which has no place for a citation marker


@dataclass(frozen=True)
class ClaimVerdict:
    """What the check decided about a claim. The default verdict means that there was nothing to check."""

    evidence: tuple[str, ...] = ()  # the ids of the passages that support it
    flag: Flag = ""  # the warning that is shown beside it
    withheld: bool = False  # left out, because it comes from memory and the run does not allow that
    problem: str = ""  # what the model is told when the draft is sent back for repair
    miscited: tuple[str, ...] = ()  # the ids of real passages that it cites for something they do not say

    @property
    def tag(self) -> str:
        """The placeholder that rendering replaces with the claim's warning or, without one, its citations."""
        return make_tag(self.flag, self.evidence)


@dataclass(frozen=True)
class JudgedClaim:
    claim: Claim
    verdict: ClaimVerdict
