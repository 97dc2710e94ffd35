"""Turns the numbered references and footnotes of anyone's Markdown into inline links."""

import re

from headway.answers.markdown.inline import link_target
from headway.text.urls import url_pattern

_DEFINITION = re.compile(
    r"^ {0,3}(?:[-*] )?\[\^?(?P<label>[^\[\]\n]{1,100})\](?P<colon>:?) +(?P<rest>.+)$", re.M
)
_LIST_ENTRY = re.compile(r"^ {0,3}(?P<label>\d{1,3})[.)] +(?P<rest>.+)$", re.M)
_TARGET = re.compile(r"\]\(<?([^\s()<>]+)|^<?([^\s<>]+\.\w{1,8}(?:#[^\s>]*)?)>?(?: +[\"'(].*)?$")
_REFERENCE = re.compile(
    r"(?P<code>`[^`\n]*+`)|(?:\[(?P<words>[^\[\]\n]*[^\[\]\n\d,^ ][^\[\]\n]*)\](?=\[[^\[]))?"
    r"\\?[\[【]{1,2}\^?(?P<labels>[^\[\]【】\n]{1,100}?)\\?[\]】]{1,2}(?![(\]])"
)
# A link that stands alone in parentheses is a citation, and its words are no part of the claim.
_IN_PARENTHESES = re.compile(r"\(\[[^\[\]\n]*+\](\((?:[^\s()]|\([^\s()]*+\))*+\))\)")
_LONGEST_RANGE = 50


def with_inline_links(markdown: str) -> str:
    """Replace [1], [^a] and [words][1] with links, where the text gives their addresses."""
    entries = _LIST_ENTRY.finditer(markdown)
    targets = {each["label"]: target for each in entries if (target := _target(each["rest"]))}

    def define(match: re.Match[str]) -> str:
        target = _target(match["rest"])
        if not (target and (match["colon"] or match["label"].isdigit())):
            return match[0]
        targets[match["label"].casefold()] = target
        return ""

    def link(match: re.Match[str]) -> str:
        label = (match["labels"] or "").casefold()
        found = [
            targets[each] for each in ([label] if label in targets else _numbers(label)) if each in targets
        ]
        if not found:
            return match[0]
        is_marker = "^" in match[0] or re.fullmatch(r"[-–\d, p.]+", label)
        words = match["words"] or ("1" if is_marker else match["labels"])
        return f"[{words}]({found[0]})" + "".join(f"[1]({target})" for target in found[1:])

    linked = _REFERENCE.sub(link, _DEFINITION.sub(define, markdown))
    return _IN_PARENTHESES.sub(r"[1]\1", linked)


def _target(entry: str) -> str:
    """The address in a bibliography's entry: a URL, a link's target, or a file's name that stands alone."""
    if url := url_pattern().search(entry):
        return link_target(url[0]) or url[0]
    found = _TARGET.search(entry)
    return (found[1] or found[2]) if found else ""


def _numbers(label: str) -> list[str]:
    if not re.fullmatch(r"[-–\d,; ]+", label):
        return []
    ranges = [(int(a), int(b or a)) for a, b in re.findall(r"(\d{1,4})(?: ?[-–] ?(\d{1,4}))?", label)]
    return [str(n) for first, last in ranges for n in range(first, min(last, first + _LONGEST_RANGE) + 1)]
