"""The verifier's reply, and the schema that asks for one verdict on each claim."""

from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from headway.models.replies import Lenient, Many
from headway.models.reply_schema import NUMBER, TEXT, Schema, list_of, object_with

VERDICTS = ("supported", "inferred", "no_claim", "unsupported", "contradicted")
MOST_POINTERS = 12


def _as_name(value: Any) -> Any:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


class ClaimReply(Lenient):
    id: str
    at: Many[str] = Field(default_factory=list)  # the numbers of the lines that bear on it
    fault: str = ""
    readers: float = 10  # how many of ten would call the claim wrong
    verdict: Annotated[str, BeforeValidator(_as_name)] = ""  # any other word than the five counts as none


class VerifierReply(Lenient):
    claims: Many[ClaimReply] = Field(min_length=1)
    caveats: Many[str] | None = None  # the numbers of those that could change the answer
    answers_goal: bool = True

    @classmethod
    def normalize(cls, value: Any) -> Any:
        return {"claims": value} if isinstance(value, list) else value


@lru_cache(maxsize=256)
def verifier_reply_type(claims: int, *, caveats: bool, goal: bool, small: bool) -> type[VerifierReply]:
    """Return a reply class whose schema asks for this many verdicts, and about caveats and the goal."""
    # The verdict comes last, so that the model has compared the claim with its source before it gives one.
    claim = {"id": TEXT, "at": list_of(TEXT, MOST_POINTERS), "fault": TEXT, "readers": NUMBER}
    claim |= {"verdict": {"enum": [*VERDICTS]}}
    if small:  # Asked for a fault, a small model finds one in every claim.
        verdicts = [name for name in VERDICTS if name != "inferred"]
        claim = {"id": TEXT, "at": list_of(TEXT, MOST_POINTERS), "verdict": {"enum": verdicts}}
    members: Schema = {"claims": list_of(object_with(claim), claims) | {"minItems": claims}}
    members |= {"caveats": list_of(TEXT, 30)} if caveats else {}
    members |= {"answers_goal": {"type": "boolean"}} if goal else {}

    class OfferedReply(VerifierReply):
        @classmethod
        def model_json_schema(cls, *args: Any, **kwargs: Any) -> Schema:
            return object_with(members)

    return OfferedReply
