"""A document's links: their text, their absolute addresses, and the blocks in which they stand."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urljoin

from headway.text.patterns import compiled
from headway.text.urls import DEFAULT_PORTS, NORMAL_URL, normalize_url

LONGEST_URL = 8000  # Servers refuse longer ones.
_LONGEST_TEXT = 200


@dataclass(frozen=True)
class Link:
    text: str
    url: str  # absolute, without a fragment; file: only in a local document
    blocks: list[int] = field(default_factory=list)  # its places in `Document.blocks`
    section: str = ""  # of the first of those blocks

    @property
    def is_main(self) -> bool:
        """Whether it is in the main content, and not only in navigation, references or readers' comments."""
        return bool(self.blocks)


class Anchor(NamedTuple):
    """A link as the document gives it."""

    text: str
    href: str


def resolve(
    placed: Iterable[tuple[Anchor, int | None]], sections: Sequence[str], url: str, base: str
) -> list[Link]:
    """One link for each other page that the anchors lead to. Each anchor comes with its block, if it has one.

    `sections` has the section of each block. `url` is the document's, and `base` is that of its <base>.
    """
    schemes = (*DEFAULT_PORTS, "file") if url.startswith("file:") else tuple(DEFAULT_PORTS)
    own, base = _absolute(url, "", schemes), _absolute(url, base, schemes)
    addresses, root = {"": own}, _absolute(base, "/", schemes).removesuffix("/")
    texts: dict[str, str] = {}
    blocks: dict[str, dict[int, None]] = {}
    for anchor, block in placed:
        href = anchor.href.partition("#")[0].strip()
        if href not in addresses:
            addresses[href] = _if_normal(root, href) or _absolute(base, href, schemes)
        if (target := addresses[href]) and target != own:
            texts[target] = texts.get(target) or anchor.text
            blocks.setdefault(target, {}).update({} if block is None else {block: None})
    return [
        Link(_short(texts[target]), target, list(places), sections[min(places)] if places else "")
        for target, places in blocks.items()
    ]


def _if_normal(root: str, href: str) -> str:
    """The address if it needs no parsing, as most do not, and otherwise an empty string."""
    if not (root and len(root + href) <= LONGEST_URL and (normal := compiled(NORMAL_URL).fullmatch(href))):
        return ""
    if not normal["host"]:
        return root + href
    return href if normal["scheme"] else f"{root.partition(':')[0]}:{href}"


def _absolute(base: str, href: str, schemes: Sequence[str]) -> str:
    """The address that a browser would request, or "" if it is not that of a page."""
    with suppress(ValueError):
        parts = normalize_url(urljoin(base, href))
        address = parts._replace(fragment="").geturl()
        has_host = parts.scheme == "file" or (parts.netloc.isprintable() and len(parts.netloc.split()) == 1)
        if parts.scheme in schemes and has_host and len(address) <= LONGEST_URL:
            return address
    return ""


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"
