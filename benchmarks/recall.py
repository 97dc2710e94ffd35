"""Evidence recall: how often what is shown of a page holds the answer to a question about it.

    python -m benchmarks.recall FOLDER

FOLDER holds pages.tar.xz, pages.jsonl and questions.jsonl. The ranker's weights were chosen on every
second page by name, and the other half is reported apart.
"""

import json
import sys
import tarfile
import tempfile
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from headway.reading import Document, load, parse

EXCERPT = 2_000
EVIDENCE = (12_000, 24_000)
UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI")

Results = dict[str, dict[bool, list[float]]]
"""By measure, and then by whether the page was tuned on."""


class _Spacing(dict[int, str]):
    """For str.translate: punctuation becomes a space, and a character of an unspaced script a word."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] not in "LMN":
            character = " "
        elif unicodedata.name(character, "").startswith(UNSPACED):
            character = f" {character} "
        return self.setdefault(code, character)


_SPACING = _Spacing()


def as_words(text: str) -> str:
    """Padded with spaces, so that `in` matches whole words whatever their case and punctuation."""
    return f" {' '.join(unicodedata.normalize('NFKC', text).casefold().translate(_SPACING).split())} "


def holds(text: str, answers: list[str]) -> bool:
    shown = as_words(text)
    return any(wanted.strip() and wanted in shown for wanted in map(as_words, answers))


def right_tables(path: Path, position: int, document: Document) -> set[str]:
    """The document's names for the page's nth wikitable. None, if the reader lost that table."""
    markup = LexborHTMLParser(path.read_bytes()).css("table.wikitable")[position].html
    alone = parse(f"<p>.</p>{markup}", url="table.html").tables
    return {table.name for table in document.tables if any(table.rows == other.rows for other in alone)}


def measure(path: Path, page: dict[str, Any], questions: list[dict[str, Any]]) -> Iterator[tuple[str, float]]:
    start = time.process_time()
    document = load(path)
    yield "CPU ms a page: load", 1000 * (time.process_time() - start)
    document.excerpt(questions[0]["question"] if questions else "", EXCERPT)
    yield "CPU ms a page: load and first excerpt", 1000 * (time.process_time() - start)

    wanted = right_tables(path, page["table_index"], document) if "table_index" in page else None
    for question in questions:
        excerpt = document.excerpt(question["question"], EXCERPT)
        assert len(excerpt) <= EXCERPT
        yield f"recall %: {page['source']} {page['lang']}", 100 * holds(excerpt, question["answers"])
        for budget in EVIDENCE if wanted is not None else ():
            passages = document.select(question["question"], budget)
            yield f"right table % at {budget:,}", 100 * any(p.table in (wanted or ()) for p in passages)
            yield f"characters used of {budget:,}", sum(len(p.text) for p in passages)


def main(folder: Path) -> None:
    pages = sorted(json_lines(folder / "pages.jsonl"), key=lambda page: page["page"])
    questions = defaultdict(list)
    for question in json_lines(folder / "questions.jsonl"):
        questions[question["page"]].append(question)

    results: Results = defaultdict(lambda: {True: [], False: []})
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(folder / "pages.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
        for number, page in enumerate(pages):
            for name, value in measure(Path(scratch, page["page"]), page, questions[page["page"]]):
                results[name][number % 2 == 0].append(value)

    print("| measure | n | mean | tuned half | other half |\n| --- | --- | --- | --- | --- |")
    for name, halves in sorted(results.items()):
        values = halves[True] + halves[False]
        means = [f"{mean(part):,.1f}" if part else "-" for part in (values, halves[True], halves[False])]
        if name.startswith("CPU"):
            means[0] += f" (median {median(values):.1f})"
        print(f"| {name} | {len(values):,} | {' | '.join(means)} |")


def json_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
