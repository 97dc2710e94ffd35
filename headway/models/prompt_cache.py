"""Choose where to put cache breakpoints, for providers that charge for writing to their prompt cache.

These providers reuse a prefix only if it ends exactly at a breakpoint of an earlier request, and writing
a prefix costs more than sending it uncached. The system message always gets a breakpoint. In the user
message, only text that has already stayed the same for two requests does.
"""

from dataclasses import dataclass, field
from itertools import takewhile

from headway.models.request_size import Request

_SHORTEST_BLOCK = 400  # characters; a shorter addition to the cached prefix saves too little


@dataclass
class PromptHistory:
    """For each system message and schema of one run: the last user message, and where it was split."""

    _last: dict[tuple[str, str], tuple[str, list[int]]] = field(default_factory=dict)

    def split(self, request: Request) -> list[str]:
        """The user message in blocks. Every block except the last is worth caching."""
        offsets = self._offsets(request)
        return [request.user[start:end] for start, end in zip([0, *offsets], [*offsets, None], strict=True)]

    def remember(self, request: Request) -> None:
        self._last[request.system, request.schema] = request.user, self._offsets(request)

    def _offsets(self, request: Request) -> list[int]:
        last, offsets = self._last.get((request.system, request.schema), ("", []))
        # The text is stripped because providers refuse a block that holds only white space.
        pairs = zip(last, request.user.rstrip(), strict=False)
        shared = "".join(old for old, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        end = shared.rfind("\n") + 1
        # A cached prefix matches only if it is split into the same blocks as before.
        kept = [offset for offset in offsets if offset <= end]
        added = shared[kept[-1] if kept else 0 : end]
        return [*kept, end] if len(added.strip()) >= _SHORTEST_BLOCK else kept
