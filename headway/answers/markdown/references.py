"""Turns the numbered references and footnotes of anyone's Markdown into inline links, and drops no words."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby

from headway.answers.markdown.inline import link_target
from headway.answers.markdown.parser import parser
from headway.text.urls import url_pattern

MARKER = "^1"  # the label of a link that is only a citation

_DEFINITION = re.compile(r" {0,3}(?:[-*] )?\[\^?(?P<label>[^\[\]\n]{1,100})\](?P<colon>:?) +(?P<rest>.+)")
_LIST_ENTRY = re.compile(r" {0,3}(?P<label>\d{1,3})[.)] +(?P<rest>.+)")
_ADDRESS_ALONE = re.compile(r"""<?([^\s<>]{1,2000}\.[^\s<>]{1,2000})>?(?: +["'(].*)? *""")
_LINK_TARGET = re.compile(r"\]\(<?([^\s()<>]+)")
_REFERENCE = re.compile(
    r"(?P<code>`[^`\n]*+`)|(?:\[(?![\d, ^-]*+\])(?P<words>[^\[\]\n]{1,300}+)\](?=\[[^\[]))?"
    r"\\?[\[【]{1,2}\^?(?P<labels>[^\[\]【】\n]{1,100}?)\\?[\]】]{1,2}(?![(\]])"
)
# A link of a few words that stands alone in parentheses is a citation, and no part of the claim.
_IN_PARENTHESES = re.compile(
    r"\(\[[^\[\]\s]++(?: [^\[\]\s]++){0,3}\](\((?:[^\s()]|\([^\s()]*+\)){1,2000}+\))\)"
)
_LONGEST_RANGE = 50


def outside_code(markdown: str, change: Callable[[str], str]) -> str:
    """Apply `change` to each line that is not in a block of code."""
    code = _code_lines(markdown)
    return "\n".join(line if n in code else change(line) for n, line in enumerate(markdown.split("\n")))


def with_inline_links(markdown: str) -> str:
    """Replace [1], [^a] and [words][1] with links, where the text gives their addresses.

    An entry of the bibliography that is more than an address becomes a paragraph, with its label first.
    """
    code = _code_lines(markdown)
    lines = [line for n, line in enumerate(markdown.split("\n")) if n not in code]
    listed = max(_numbered_lists(lines), key=_likeness_to_a_bibliography, default=[])
    entries = [*listed, *filter(None, map(_definition, lines))]
    targets = {each["label"].casefold(): target for each in entries if (target := _target(each["rest"]))}
    is_cited = any(_linked(line, targets) != line for line in lines if not _definition(line))
    in_bibliography = {each[0]: each for each in entries if is_cited or each.re is _DEFINITION}

    def change(line: str) -> str:
        if not (entry := in_bibliography.get(line)):
            return _IN_PARENTHESES.sub(rf"[{MARKER}]\1", _linked(line, targets))
        if entry.re is _DEFINITION and _ADDRESS_ALONE.fullmatch(entry["rest"]):
            return ""
        return f"\n\\[{entry['label']}\\] {entry['rest']}\n"

    return outside_code(markdown, change)


def _code_lines(markdown: str) -> set[int]:
    blocks = (token.map for token in parser().parse(markdown) if token.type in ("fence", "code_block"))
    return {n for lines in blocks if lines for n in range(*lines)}


def _definition(line: str) -> re.Match[str] | None:
    found = _DEFINITION.fullmatch(line)
    is_entry = found and (found["colon"] or (found["label"].isdigit() and _target(found["rest"])))
    return found if is_entry else None


def _numbered_lists(lines: list[str]) -> Iterator[list[re.Match[str]]]:
    """Yield, for each numbered list, those of its entries that have an address."""
    matches = (_LIST_ENTRY.fullmatch(line) for line in lines if line.strip() and not line.startswith("   "))
    for _, entries in groupby(matches, key=bool):
        yield [each for each in entries if each and _target(each["rest"])]


def _likeness_to_a_bibliography(entries: list[re.Match[str]]) -> tuple[int, float]:
    """The list with the most addresses, and then with the least else."""
    addresses = sum(len(_target(each["rest"])) for each in entries)
    return len(entries), addresses / max(1, sum(len(each["rest"]) for each in entries))


def _linked(line: str, targets: dict[str, str]) -> str:
    def link(match: re.Match[str]) -> str:
        label = (match["labels"] or "").casefold()
        labels = [label] if label in targets else _numbers(label)
        if not (found := [targets[each] for each in labels if each in targets]):
            return match[0]
        is_marker = "^" in match[0] or re.fullmatch(r"[-–\d,; p.]+", label)
        words = match["words"] or (MARKER if is_marker else match["labels"])
        return f"[{words}]({found[0]})" + "".join(f"[{MARKER}]({target})" for target in found[1:])

    return _REFERENCE.sub(link, line)


def _target(entry: str) -> str:
    """The address in a bibliography's entry: a URL, a link's target, or a file's name that stands alone."""
    if url := url_pattern().search(entry):
        return link_target(url[0]) or url[0]
    found = _LINK_TARGET.search(entry) or _ADDRESS_ALONE.fullmatch(entry)
    return found[1] if found else ""


def _numbers(label: str) -> list[str]:
    if not re.fullmatch(r"[-–\d,; ]+", label):
        return []
    ranges = [(int(a), int(b or a)) for a, b in re.findall(r"(\d{1,4})(?: ?[-–] ?(\d{1,4}))?", label)]
    return [str(n) for first, last in ranges for n in range(first, min(last, first + _LONGEST_RANGE) + 1)]
