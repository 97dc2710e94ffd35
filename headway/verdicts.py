"""The verdicts on claims, and the form in which the verifier's are stored."""

from typing import Literal

from typing_extensions import TypedDict

Verdict = Literal["supported", "inferred", "no_claim", "unsupported", "contradicted", "memory", "unchecked"]
FAILED = ("unsupported", "contradicted")


class StoredVerdict(TypedDict):
    verdict: Verdict
    spans: list[str]  # each as `Span` writes it
    reason: str
