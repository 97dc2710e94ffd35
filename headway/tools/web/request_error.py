"""Why a request gave nothing, and whether asking again could help."""

from headway.state import Kind

LONGEST_PAUSE = 3.0
BRIEF_PAUSE = 0.2


class Failure(Exception):
    """`detail` has no subject, as in "answered HTTP 503": whoever reports it names the service or host."""

    def __init__(
        self, kind: Kind, detail: str, *, retry_after: float | None = None, of_key: bool = False
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.detail = detail
        self.retry_after = retry_after  # seconds after which the same request may work, if known
        self.of_key = of_key  # the key is wrong or its quota is spent

    @property
    def pause(self) -> float | None:
        """How long to wait before trying again, or None if it is better to move on."""
        if self.of_key or self.retry_after is None or self.retry_after > LONGEST_PAUSE:
            return None
        return max(self.retry_after, BRIEF_PAUSE)


class NotSent(Failure):
    """The request was held back: the service is resting, or its turn would have come too late."""
