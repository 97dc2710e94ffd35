"""The error that is raised for a page or file that cannot be read."""

from headway.errors import HeadwayError
from headway.state import Kind


class Unreadable(HeadwayError):
    """A page or file has no content that may be cited. The message says why."""

    def __init__(self, message: str, kind: Kind = "broken", *, needs_browser: bool = False) -> None:
        super().__init__(message)
        self.kind: Kind = kind
        self.needs_browser = needs_browser
