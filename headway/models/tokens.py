"""A token count that needs no vocabulary, and so no network."""

import math
import re

_WORDS = re.compile(r"[A-Za-z]+")


def estimate_tokens(text: str) -> int:
    """Roughly how many tokens the text takes, erring on the high side."""
    return math.ceil(len(text.encode(errors="replace")) / 3)
