r"""Keep the backslashes that a model did not escape in its JSON, as in LaTeX.

A JSON decoder refuses `\alpha`, and reads `\frac` as a form feed followed by "rac". A backslash is kept
when it starts no JSON escape, or when it starts a LaTeX command rather than a control character.
"""

import json
import re
from typing import Any

_BETWEEN_QUOTES = re.compile(r'(?:[^"\\]|\\.)++', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|[A-Za-z]+|.)", re.DOTALL)
_JSON_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})')
_INLINE_MATH = re.compile(r"(?<!\$)\$(?![\s$])[^$\n]{1,300}(?<!\s)\$(?![\d$])|\\\(.{1,300}?\\\)")
# Prose has no backspace, form feed or lone carriage return before a word. It does have tabs and
# newlines, so the commands that start with t or n are listed.
_COMMAND = re.compile(
    r"""\\(?: [bfr][a-z]{2,}[A-Za-z]* | bf | bm | rm | r[vV]ert
        | times | theta | tilde | tanh | tfrac | tbinom | therefore | thinspace | triangle[a-z]*
        | text(?:bf|it|rm|sf|tt|sc|style|color|normal|degree|su[bp][a-z]+) | text(?=\{) | tag(?=\{)
        | nabla | neq | notin | nleq | ngeq | nmid | nexists | nsubseteq | nparallel | nonumber
        | nolimits | newline | newcommand | noindent | n(?:left|right|Left|Right)arrow
    )(?![A-Za-z])""",
    re.VERBOSE,
)
# These could as well be a tab or a newline before a short word, so their surroundings decide.
_SHORT_COMMANDS = {r"\to", r"\top", r"\tan", r"\tau", r"\nu", r"\ne", r"\ni", r"\not", r"\neg"}


def escape_stray_backslashes(text: str) -> str:
    """The JSON text with each backslash that was meant literally doubled."""
    return _BETWEEN_QUOTES.sub(lambda match: _repaired(match[0]), text) if "\\" in text else text


def decode_at(decoder: json.JSONDecoder, text: str, start: int) -> tuple[Any, int]:
    """Like `decoder.raw_decode`, with stray backslashes kept. Positions refer to the text as given."""
    repaired = escape_stray_backslashes(text[start:])

    def original(position: int) -> int:
        # The two texts differ only in backslashes.
        others = position - repaired.count("\\", 0, position)
        prefix = re.compile(rf"(?:\\*+[^\\]){{{others}}}+").match(text, start)
        return prefix.end() if prefix else len(text)

    try:
        value, end = decoder.raw_decode(repaired)
    except json.JSONDecodeError as error:
        raise json.JSONDecodeError(error.msg, text, original(error.pos)) from None
    return value, original(end)


def _repaired(string: str) -> str:
    has_latex = any(_is_literal(string, escape.start()) for escape in _ESCAPE.finditer(string))
    formulas = [range(*formula.span()) for formula in _INLINE_MATH.finditer(string)]

    def repair(escape: re.Match[str]) -> str:
        start = escape.start()
        if escape[0] == r"\'":  # an apostrophe, escaped as in Python or JavaScript
            return "'"
        is_short_command = escape[0] in _SHORT_COMMANDS and (
            any(start in formula for formula in formulas)
            or (has_latex and string.endswith((" ", "{", "(", "=", "^", "_"), 0, start))
        )
        return "\\" + escape[0] if is_short_command or _is_literal(string, start) else escape[0]

    return _ESCAPE.sub(repair, string)


def _is_literal(string: str, start: int) -> bool:
    return not _JSON_ESCAPE.match(string, start) or bool(_COMMAND.match(string, start))
