"""How whole the text of papers is read, and how well their headings are found.

    python -m benchmarks.paper_text PAPERS

The sentences are those of Poppler's `pdftotext`, which must be installed. It makes mistakes of its own, so no
reader finds them all. The headings are those of a paper's bookmarks, if it has any.
"""

import re
import subprocess
import sys
import unicodedata
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pypdfium2

from headway.evidence import Passage
from headway.reading import Document, parse

FEWEST_WORDS = 8
NO_DASHES = str.maketrans("", "", "-–—−")


def words(text: str) -> str:
    """The words alone, with a space at each end. Hyphens are left out, since `pdftotext` drops some."""
    plain = unicodedata.normalize("NFKC", text).lower().translate(NO_DASHES)
    return f" {' '.join(re.findall('[a-z]+', plain))} "


def sentences(path: Path) -> list[str]:
    text = subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True, text=True).stdout
    found = (
        each for part in text.split("\n\n") for each in re.split(r"(?<=[a-z)\]][.?!])\s+(?=[A-Z])", part)
    )
    whole = (each for each in map(str.strip, found) if each[:1].isupper() and each.endswith("."))
    return list(filter(is_prose, whole))


def is_prose(sentence: str) -> bool:
    """Not an entry of the references, and not run together with a heading, which is a short line."""
    tokens = sentence.split()
    is_plain = sum(token.isalpha() and token.islower() for token in tokens) > 0.6 * len(tokens)
    lines = sentence.split("\n")
    has_heading = any(len(line) < 30 and after[:1].isupper() for line, after in pairwise(lines))
    return len(tokens) >= FEWEST_WORDS and is_plain and not has_heading


def counts(path: Path, document: Document) -> Counter[str]:
    passages = [block for block in document.blocks if isinstance(block, Passage)]
    text = "|".join(words(passage.text) for passage in passages)
    wanted = sentences(path)
    result = Counter(sentences=len(wanted), whole=sum(words(each) in text for each in wanted))
    with pypdfium2.PdfDocument(path) as pdf:
        bookmarks = {words(mark.get_title()) for mark in pdf.get_toc()}
    if bookmarks:
        headings = {words(name) for passage in passages for name in passage.section.split(" > ") if name}
        result.update(
            bookmarks=len(bookmarks), found=len(bookmarks & headings), other=len(headings - bookmarks)
        )
    return result


def main(folder: Path) -> None:
    paths = sorted(folder.glob("*.pdf"))
    print("| papers | sentences | whole in one passage | bookmarks found as headings | other headings |")
    print("|" + " --- |" * 5)
    for half, own in (("Held out", paths[1::2]), ("Tuned on", paths[::2])):
        total = sum((counts(path, parse(path.read_bytes(), url=path.name)) for path in own), Counter[str]())
        print(
            f"| {half}, {len(own)} | {total['sentences']:,} | {total['whole'] / total['sentences']:.1%} "
            f"| {total['found']} of {total['bookmarks']} | {total['other']} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
