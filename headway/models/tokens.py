"""Estimate token counts without a tokenizer, whose vocabulary would have to be downloaded."""

import re

# For fitting passages into a window. It is low, since figures, labels and some scripts take many tokens.
CHARS_PER_TOKEN = 2

# Many tokenizers spend a token on every digit, and another on the space before a number.
_ASCII_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}| {2,8}| (?=[0-9])|[\x00-\x1f!-\x7f]")
_DIGIT_GROUP = re.compile(r"[0-9]{1,3}")
_IDEOGRAPH = re.compile(r"[\u3400-\u9fff]")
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
    """A lower bound on the text's tokens under any common tokenizer."""
    rest, numbers = _DIGIT_GROUP.subn("", _REPEATS.sub(r"\1", text))
    rest, ideographs = _IDEOGRAPH.subn("", rest)
    return numbers + ideographs * 2 // 5 + len(rest) // 6
