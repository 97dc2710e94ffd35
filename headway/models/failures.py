"""What the user is told when a model cannot be made to answer."""

from typing import Literal

from headway.models.endpoint import Endpoint
from headway.models.faults import Cause
from headway.models.results import Failure, FailureKind

Trouble = Cause | Literal["cut", "malformed"]

_ANOTHER = "choose another model with --model"
_LATER = "Resume later, or set --fallback-model"
_WORDING: dict[Trouble, tuple[FailureKind, str, str]] = {
    "key": ("key", "refused the key", "Set {variable} to a valid key"),
    "quota": ("quota", "has no quota left", f"Add credit to the account, or {_ANOTHER}"),
    "overflow": (
        "context",
        "has too small a window for the prompt",
        f"Shorten the goal or the persona, raise the server's window, or {_ANOTHER}",
    ),
    "missing": ("down", "was not found", "Check the model's name, and the address, which often ends in /v1"),
    "rejected": ("refused", "rejected the request", f"Check the model's settings, or {_ANOTHER}"),
    "declined": ("refused", "declined to answer", f"Reword the goal, or {_ANOTHER}"),
    "busy": ("down", "is busy or failing", _LATER),
    "closed": ("down", "cannot be reached", "Check the network, and that the server is running"),
    "unreachable": ("down", "cannot be reached", "Check the network and the server's address"),
    "silent": ("down", "did not answer in time", "Resume later, or raise --model-timeout"),
    "garbled": ("down", "gave no usable reply", f"Check the server's address, or {_ANOTHER}"),
    "cut": ("cut", "had its reply cut off", f"Ask for a shorter answer, or {_ANOTHER}"),
    "malformed": ("malformed", "gave a malformed reply", f"Resume to try again, or {_ANOTHER}"),
}
_KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY", "gemini": "GOOGLE_API_KEY"}
_FOR_OLLAMA = {
    "missing": "Run `ollama pull {model}`",
    "closed": "Run `ollama serve`, or set OLLAMA_HOST",
}


def what_happened(endpoint: Endpoint, trouble: Trouble, detail: str) -> str:
    return f"{endpoint.name} {_WORDING[trouble][1]} ({endpoint.quote(detail)})."


def failure(endpoint: Endpoint, trouble: Trouble, detail: str) -> Failure:
    kind, _, remedy = _WORDING[trouble]
    if endpoint.dialect == "ollama":
        remedy = _FOR_OLLAMA.get(trouble, remedy)
    if trouble in ("closed", "unreachable"):
        detail = f"{endpoint.where}: {detail}"
    variable = _KEY_VARIABLES.get(endpoint.dialect, "the provider's key variable")
    remedy = remedy.format(variable=variable, model=endpoint.name.partition(":")[2])
    return Failure(kind, f"{what_happened(endpoint, trouble, detail)} {remedy}.")


def over_budget(limit: Literal["calls", "cost", "seconds"], after: str) -> Failure:
    what = {"calls": "model calls", "cost": "money", "seconds": "time"}[limit]
    message = f"{after} The budget of {what} allows no more. Raise --max-{limit}.".lstrip()
    return Failure("budget", message, f"max_{limit}")
