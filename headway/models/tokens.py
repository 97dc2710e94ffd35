"""Token counts that need no vocabulary, and so no network."""

import re

# Many tokenizers spend a token on every digit, and another on the space before a number.
_ASCII_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}| {2,8}| (?=[0-9])|[\x00-\x1f!-\x7f]")
_REPEATS = re.compile(r"(.)\1+", re.DOTALL)


def estimate_tokens(text: str) -> int:
    """Roughly how many tokens the text takes, erring on the high side."""
    pieces = _ASCII_PIECE.subn("", text)[1]
    if text.isascii():
        return pieces
    # Other scripts are counted by their bytes: 1 token for Greek, 1.5 for Chinese or Thai, 2 for an emoji.
    other_bytes = len(text.encode(errors="replace")) - len(text.encode("ascii", errors="ignore"))
    return pieces + (other_bytes + 1) // 2


def fewest_tokens(text: str) -> int:
    """A count that even the most economical tokenizer reaches."""
    return len(_REPEATS.sub(r"\1", text)) // 6
