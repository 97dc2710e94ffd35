"""When two calls, or two results, are the same."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from headway.guard.argument_roles import as_url, is_lookup, is_query

TRACKING = re.compile(
    r"(?:utm_\w+|\w*clid|[gw]braid|mc_[ce]id|igshid|srsltid|ref_src|_ga|_gl|_hsenc|_hsmi|mkt_tok)(?:=|$)",
    re.IGNORECASE,
)
URL_IN_TEXT = re.compile(r"""https?://[^\s"'<>)\]]+""")
SPACED_OPERATOR = re.compile(r"(?<=[\d)]) ?([-+*/×÷%]) ?(?=[\d(-])")
MEANINGFUL_PUNCTUATION = re.compile(
    r"""( (?<!\w)[-(.]{0,4}\d[\d.,:()+*/×÷%-]*(?<![.,:])  # a number, a range, a date or a sum
        | (?<!\S)-\w+                                 # a word to leave out
        | (?<!\w)\w\#                                 # C#
        )""",
    re.VERBOSE,
)
ACKNOWLEDGEMENT = 20  # characters; a longer text is a result in its own right
DIRECTIONS = {"to", "from", "into", "than", "before", "after", "not", "without"}


def fingerprint(tool: str, args: Mapping[str, Any]) -> str:
    """A short hash that is the same for calls that ask the same thing."""
    given = {str(name): value for name, value in args.items() if not _is_blank(value)}
    normal = {name: _normal(tool, name, value) for name, value in given.items()}
    return _hash(json.dumps([tool, normal], sort_keys=True, default=repr))


def digest(text: str) -> str:
    """A short hash of a result, whatever its spacing and the tracking parameters of its links."""
    return _hash(URL_IN_TEXT.sub(lambda link: _normal_url(link[0]), " ".join(text.split())))


def result_digest(tool: str, args: Mapping[str, Any], text: str) -> str:
    """The digest of what a tool said, where "Sent" or "True" is news if said of something else."""
    if len(text.strip()) <= ACKNOWLEDGEMENT and not is_lookup(tool, args):
        return digest(fingerprint(tool, args) + text)
    return digest(text)


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str | list | tuple | dict) and not value)


def _normal(tool: str, name: str, value: object) -> object:
    if isinstance(value, Mapping):
        return {str(key): _normal(tool, str(key), inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_normal(tool, name, item) for item in value]
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        return value
    if as_url(value):
        return _normal_url(value)
    return _normal_query(value) if is_query(tool, name, value) else value


def _normal_url(text: str) -> str:
    url = as_url(text)
    if url is None:
        return text
    kept = [pair for pair in url.query.split("&") if pair and not TRACKING.match(pair)]
    kept.sort(key=lambda pair: pair.partition("=")[0])
    route = url.fragment if url.fragment.startswith(("/", "!")) else ""  # a script's page, not an anchor
    return f"{url.scheme}://{url.netloc.lower()}{url.path or '/'}?{'&'.join(kept)}#{route}"


def _normal_query(text: str) -> str:
    words = _words(" ".join(unicodedata.normalize("NFKC", text).casefold().split()))
    # "USD to EUR" and "EUR to USD" have the same words and opposite answers.
    pairs = zip(["", *words], words, strict=False)
    bag = sorted(f"{last}>{word}" if last in DIRECTIONS else word for last, word in pairs)
    # Numbers keep their order, as "10 minus 3" can be said in any language.
    numbers = [word for word in words if word[-1].isdigit()]
    # Dropping the quotes is the usual next step after an exact phrase has found nothing.
    exact = ['"'] if text.count('"') > 1 else []
    return " ".join(bag + numbers + exact) or text


def _words(text: str) -> list[str]:
    words = []
    for n, piece in enumerate(MEANINGFUL_PUNCTUATION.split(SPACED_OPERATOR.sub(r"\1", text))):
        if n % 2:
            words.append(_unwrapped(piece))
        else:
            # By category, as \w leaves out the vowel signs of Indic scripts and Thai.
            words += "".join(" " if unicodedata.category(c)[0] == "P" else c for c in piece).split()
    return words


def _unwrapped(number: str) -> str:
    inner = number.removeprefix("(").removesuffix(")")
    return number if "(" in inner or ")" in inner else inner
