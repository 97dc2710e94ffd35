"""Prepares a file for anydoc, which reads hidden text, runs 10⁶ together as 106, and skips some parts."""

import io
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from headway.reading.unreadable import Unreadable

# Paragraphs with these texts are put at the start of each slide, since anydoc does not say where one ends.
SLIDE, HIDDEN_SLIDE = "\ue000slide", "\ue000hidden"

# Limits against zip bombs. Text compresses about 10 times, and Word's most repetitive markup about 100 times.
_BOMB_RATIO = 200
_BOMB_SIZE = 10_000_000
_MOST_UNPACKED = 400_000_000

_NAMESPACES = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
    "p": "http://schemas.openxmlformats.org/presentationml/2006/main",
    "h": "http://www.w3.org/1999/xhtml",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    **{
        name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"
        for name in ("office", "style", "text", "meta", "presentation")
    },
}
_PARTS = re.compile(
    r"(word|docProps|ppt/(slides|notesSlides))/[^/]+\.xml|(content|styles|meta)\.xml|.*\.(x?html?|opf)"
)
_IS_ON = "not(@w:val='0' or @w:val='false')"
_HIDDEN_STYLES = (
    f"//w:style[w:rPr/w:vanish[{_IS_ON}]]/@w:styleId"
    "|//style:style[*/@text:display='none' or */@presentation:visibility='hidden']/@style:name"
)
_RAISED_STYLES = (
    "//w:style[w:rPr/w:vertAlign/@w:val='superscript']/@w:styleId"
    "|//style:style[*/@style:text-position[starts-with(., 'super') or substring-before(., '%') > 0]]"
    "/@style:name"
)
_STYLED = (
    "//w:r/w:rPr/w:rStyle/@w:val|//w:p/w:pPr/w:pStyle/@w:val|//office:body//@*[local-name()='style-name']"
)
_HIDDEN = (
    f"//w:r[w:rPr/w:vanish[{_IS_ON}]]|//p:sp[p:nvSpPr/p:cNvPr/@hidden='1']|//text:section[@text:display='none']"
    "|//text:hidden-text|//h:*[@hidden or contains(translate(@style, ' ', ''), 'display:none')]"
)
_RAISED = "//w:r[w:rPr/w:vertAlign/@w:val='superscript']|//a:r[a:rPr/@baseline > 0]|//h:sup"
_IS_TICKED = f".//w:checked[{_IS_ON}]|.//w:checkBox[not(w:checked)]/w:default[{_IS_ON}]"
_ASIDES = {
    "Page header": "/w:hdr|//style:header|//style:header-first|//style:header-left",
    "Page footer": "/w:ftr|//style:footer|//style:footer-first|//style:footer-left",
    "Comments": "//w:comment|//office:annotation",
}
_MARKER = (
    '<p:sp xmlns:p="{p}" xmlns:a="{a}"><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr>'
    '<p:ph type="title"/></p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>{marker}</a:t></a:r></a:p>'
    "</p:txBody></p:sp>"
)
_POWER = re.compile(r"[-−+]?\d")

_RTF_HIDDEN = re.compile(rb"(?<!\\)\\v(?![a-z\d])(?:(?!\\v0|\\plain)[^{}])*+")
_RTF_POWER = re.compile(rb"(?<!\\)(\\super(?:\s*\\[a-z]+-?\d*+){0,20}\s*)(?=[-+]?\d)")
_RTF_HEADER = re.compile(rb"\{\\(?:header|footer)[lrf]?\b")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_RTF_TEXT = re.compile(rb"(?:^| )[^\\\s]")


@dataclass
class Prepared:
    data: bytes
    has_hidden_text: bool = False
    asides: dict[str, list[str]] = field(default_factory=dict)  # by label: the text outside the body
    title: str = ""
    authors: list[str] = field(default_factory=list)
    date: str = ""


def prepare_rtf(data: bytes) -> Prepared:
    with suppress(UnicodeDecodeError):  # Some programs write UTF-8 in place of RTF's escapes.
        data = _NOT_ASCII.sub(_rtf_escapes, data.decode("utf-8-sig")).encode()
    is_hiding = any(_RTF_TEXT.search(found) for found in _RTF_HIDDEN.findall(data))
    return Prepared(_RTF_HEADER.sub(b"{", _RTF_POWER.sub(rb"\1^", _RTF_HIDDEN.sub(b"", data))), is_hiding)


def _rtf_escapes(found: re.Match[str]) -> str:
    units = memoryview(found[0].encode("utf-16")[2:]).cast("h")
    return "{\\uc0" + "".join(f"\\u{unit} " for unit in units) + "}"


def prepare_package(data: bytes, name: str) -> Prepared:
    """Prepare a DOCX, PPTX, OpenDocument or EPUB file. Each is a zip archive of XML parts."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > min(_MOST_UNPACKED, max(_BOMB_SIZE, _BOMB_RATIO * len(data))):
            raise Unreadable(f"{name} unpacks to {size // 10**6:,} MB, which is over the limit. Split it.")
        parts = {part: archive.read(part) for part in archive.namelist()}
    prepared = Prepared(b"")
    roots = {
        part: root for part in filter(_PARTS.fullmatch, parts) if (root := _xml(parts[part])) is not None
    }
    hidden, raised = (
        {style for root in roots.values() for style in _find(root, path)}
        for path in (_HIDDEN_STYLES, _RAISED_STYLES)
    )
    for part, root in roots.items():
        if part in ("docProps/core.xml", "meta.xml") or part.endswith(".opf"):
            _note_properties(root, prepared)
        elif _edit(root, hidden, raised, prepared):
            parts[part] = etree.tostring(root.getroottree(), encoding="utf-8")
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    prepared.data = file.getvalue()
    return prepared


def _xml(content: bytes) -> Any:
    """The root of a part, or None if it is not well formed. Such a part is left for anydoc to judge."""
    try:
        return etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return None


def _find(element: Any, path: str) -> Any:
    return element.xpath(path, namespaces=_NAMESPACES)


def _note_properties(root: Any, prepared: Prepared) -> None:
    prepared.title = _find(root, "string(//dc:title)")
    creators = _find(root, "//meta:initial-creator/text()") or _find(root, "//dc:creator/text()")
    prepared.authors = list(map(str, creators))
    prepared.date = _find(root, "string(//dcterms:created|//meta:creation-date)") or _find(
        root, "string(//dc:date)"
    )


def _edit(root: Any, hidden: set[str], raised: set[str], prepared: Prepared) -> bool:
    """Remove hidden text, add marks, and note the asides. Returns whether anything changed."""
    removed = [*_find(root, _HIDDEN), *_styled(root, hidden)]
    for element in removed:
        prepared.has_hidden_text |= bool(_find(element, "normalize-space()"))
        element.clear(keep_tail=True)
    powers = [
        text
        for element in [*_find(root, _RAISED), *_styled(root, raised)]
        for text in _find(element, "(.//text()[normalize-space()])[1]")
        if text.is_text and _POWER.match(text)
    ]
    for text in powers:
        text.getparent().text = f"^{text}"
    for label, path in _ASIDES.items():
        for paragraph in (found for aside in _find(root, path) for found in _find(aside, ".//w:p|.//text:p")):
            pieces = _find(paragraph, ".//text()[not(parent::w:instrText or parent::w:delText)]|.//w:r/w:tab")
            text = "".join(piece if isinstance(piece, str) else " " for piece in pieces)
            prepared.asides.setdefault(label, []).append(text)
    boxes = _find(root, "//w:r[w:fldChar/w:ffData/w:checkBox]")
    for run in boxes:
        mark = etree.Element(run.tag)
        etree.SubElement(mark, f"{{{_NAMESPACES['w']}}}t").text = "☒" if _find(run, _IS_TICKED) else "☐"
        run.addprevious(mark)
    slides = _find(root, "/p:sld/p:cSld/p:spTree")
    for shapes in slides:
        marker = HIDDEN_SLIDE if root.get("show") in ("0", "false") else SLIDE
        shapes.insert(0, etree.fromstring(_MARKER.format(marker=marker, **_NAMESPACES)))
    return bool(removed or powers or boxes or slides)


def _styled(root: Any, styles: set[str]) -> list[Any]:
    """The runs, paragraphs and other elements that have one of these styles."""
    owners = (name.getparent() for name in _find(root, _STYLED) if name in styles) if styles else ()
    return [owner.getparent().getparent() if owner.prefix == "w" else owner for owner in owners]
