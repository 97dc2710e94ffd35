"""Fit a request to the model's window and to the money that is left."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from headway.models.completion import Completion
from headway.models.endpoint import Endpoint, ModelProfile, reply_room
from headway.models.tokens import estimate_tokens, fewest_tokens

PromptBuilder = Callable[[int], tuple[str, str]]  # from a size in tokens to the system and user messages

SMALLEST_WINDOW = 2048
_FRAMING = 48  # the chat template's own tokens
_SHORTEST_REPLY = 256
_DECENT_REPLY = 1024


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    tokens: int  # estimated, with the schema
    cap: int | None = None


def fit(
    endpoint: Endpoint,
    profile: ModelProfile,
    prompt: PromptBuilder,
    schema: str | None,
    note: str,
    dollars: float,
) -> Request | None:
    """The fullest request that the window and the money allow, or None if no useful one is affordable."""
    shown = ""
    if schema and profile.schema_in_prompt:
        shown = f"\n\nReply with one JSON object, and nothing else, that fits this JSON schema:\n{schema}"
    # Given both ways, the schema is read once: the option then only constrains sampling.
    overhead = _FRAMING + estimate_tokens(shown or schema or "") + estimate_tokens(note)

    def build(tokens: int) -> Request:
        system, user = prompt(max(0, tokens - overhead))
        return Request(
            system + shown, user + note, overhead + estimate_tokens(system) + estimate_tokens(user)
        )

    request = build(profile.window - endpoint.reply_tokens(profile.window))
    if not (price := endpoint.price):
        if profile.runs_on:
            request = replace(request, cap=endpoint.reply_tokens(profile.window))
        return request if dollars > 0 or endpoint.is_free or endpoint.is_local else None
    decent = min(_DECENT_REPLY, endpoint.reply_tokens(profile.window))
    if price.output_within(dollars, request.tokens) < decent and (reading := price.worst(request.tokens, 0)):
        for_prompt = max(dollars / 2, dollars - price.worst(0, decent))
        request = build(int(request.tokens * min(1, for_prompt / reading)))
    affordable = price.output_within(dollars, request.tokens)
    if affordable >= (endpoint.max_output or profile.window):
        return request
    if affordable < _SHORTEST_REPLY:
        return None
    # Servers refuse a cap that is beyond the window, or beyond a maximum that is not known here.
    room = reply_room(profile.window)
    accepted = max(room, profile.window - request.tokens) if endpoint.max_output else room
    return replace(request, cap=int(min(affordable, accepted)))


def smaller_window(endpoint: Endpoint, request: Request, stated: int | None) -> int:
    """The window to try after an overflow: the one the server states, if that shortens the prompt."""
    if stated and stated - endpoint.reply_tokens(stated) < request.tokens * 0.9:
        return stated
    prompt = request.tokens * 2 // 3
    return prompt + endpoint.reply_tokens(prompt * 4 // 3)


def corrected_window(profile: ModelProfile, request: Request, completion: Completion) -> int:
    """The window in estimated tokens, where a tokenizer spent so many more that the reply had no room."""
    filled = completion.cut and completion.read + completion.written >= profile.window * 0.98
    if filled and request.tokens < completion.read < profile.window:
        return profile.window * request.tokens // completion.read
    return profile.window


def lost_its_start(endpoint: Endpoint, request: Request, completion: Completion) -> bool:
    """Whether the server read much less than it was sent, as one does that silently keeps the end."""
    read = completion.read
    if read < SMALLEST_WINDOW - 8:  # no window is this small: the server does not really count
        return False
    # Some servers leave cached tokens out of the count.
    if read + completion.cache_read < fewest_tokens(request.system + request.user):
        return True
    if endpoint.dialect == "ollama" and read >= 4096 and read.bit_count() == 1:
        return True  # it lowers the window to the model's own without a word, and fills it exactly
    fills_a_window = read.bit_count() == 1 or (read + 1).bit_count() == 1
    return fills_a_window and read < request.tokens * 0.7
