"""How well the tables of PDFs and the articles of web pages are read.

    python -m benchmarks.formats TABLES ARTICLES

TABLES holds pdfs/ and tables.jsonl, whose lines have a `file` and the `rows` of one of its tables.
ARTICLES holds articles.jsonl.xz, whose lines have a page's `html` and its article's `text`.
"""

import json
import lzma
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from statistics import harmonic_mean, mean

from headway.reading import load, parse

Items = Counter[tuple[str, ...]]


def neighbours(tables: Iterable[list[list[str]]]) -> Items:
    """Each pair of filled cells that are next to each other in a row or a column, as ICDAR 2013 counts."""
    pairs: Items = Counter()
    for rows in tables:
        cells = [[re.sub(r"[\W_]", "", cell or "").casefold() for cell in row] for row in rows]
        for direction, lines in {"row": cells, "column": list(zip(*cells, strict=False))}.items():
            for line in lines:
                pairs.update((direction, *pair) for pair in pairwise(cell for cell in line if cell))
    return pairs


def four_word_runs(text: str) -> Items:
    words = re.findall(r"\w+", text)
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def precision_and_recall(cases: list[tuple[Items, Items]]) -> tuple[float, float]:
    """The means over the cases, each of which is what was wanted and what was read."""
    shared = [((wanted & read).total(), wanted.total(), read.total()) for wanted, read in cases]
    return mean(both / max(read, 1) for both, _, read in shared), mean(both / n for both, n, _ in shared)


def main(tables: Path, articles: Path) -> None:
    by_file = defaultdict(list)
    for table in map(json.loads, (tables / "tables.jsonl").read_text(encoding="utf-8").splitlines()):
        by_file[table["file"]].append(table["rows"])
    cases = [
        (neighbours(wanted), neighbours([t.columns, *t.rows] for t in load(tables / "pdfs" / name).tables))
        for name, wanted in by_file.items()
    ]
    scores = precision_and_recall(cases)
    print(f"Tables: precision {scores[0]:.3f}, recall {scores[1]:.3f}, F1 {harmonic_mean(scores):.3f}")

    cases = []
    with lzma.open(articles / "articles.jsonl.xz", "rt", encoding="utf-8") as lines:
        for article in map(json.loads, lines):
            passages, _ = parse(article["html"], url="page.html").read_on(0, sys.maxsize)
            read = "\n".join(passage.text for passage in passages)
            cases.append((four_word_runs(article["text"]), four_word_runs(read)))
    precision, recall = precision_and_recall(cases)
    print(f"Articles: {recall:.1%} kept; {1 - precision:.1%} of what is kept is not the article")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
