"""Indexing and searching many local documents, and a tenth as many.

    python -m benchmarks.index FOLDER

The documents are made of passages drawn at random from the English pages in FOLDER (see
benchmarks.recall), and the searches are its English questions.
"""

import json
import os
import random
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from headway.evidence import Passage
from headway.reading import parse
from headway.reading.corpus import Corpus
from headway.reading.isolation import end_idle

COUNTS = (1_000, 10_000)
PASSAGES_EACH = 8
SEARCHES = 200
BUDGET = 12_000


def cpu_seconds(work: Callable[[], object]) -> float:
    """Worker processes are counted too, which the system does only once they have ended."""
    start = time.process_time() + sum(os.times()[2:4])
    work()
    end_idle()
    return time.process_time() + sum(os.times()[2:4]) - start


def material(folder: Path) -> tuple[list[str], list[str]]:
    """Passages and questions."""
    with (folder / "questions.jsonl").open(encoding="utf-8") as lines:
        english = [question for question in map(json.loads, lines) if question["lang"] == "en"]
    pages = {question["page"] for question in english}
    passages: list[str] = []
    with tarfile.open(folder / "pages.tar.xz") as archive:
        for member in archive:
            if member.name in pages and (file := archive.extractfile(member)):
                blocks = parse(file.read(), url=member.name).blocks
                passages += [block.text for block in blocks if isinstance(block, Passage)]
    return passages, [question["question"] for question in english]


def measure(count: int, passages: list[str], questions: list[str], scratch: Path) -> list[str]:
    chance = random.Random(0)
    documents, index = scratch / "documents", scratch / "index.sqlite"
    size = 0
    for number in range(count):
        path = documents / str(number // 100) / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        size += path.write_bytes("\n\n".join(chance.sample(passages, PASSAGES_EACH)).encode())

    first = cpu_seconds(partial(Corpus([documents], index).refresh, lambda line: None))
    library = Corpus([documents], index)
    again = cpu_seconds(partial(library.refresh, print))
    times = [
        1000 * cpu_seconds(partial(library.search, q, BUDGET)) for q in chance.sample(questions, SEARCHES)
    ]
    searches = (median(times), quantiles(times, n=20)[-1], max(times))
    return [
        f"{count:,}",
        *(f"{size / 1e6:.0f}" for size in (size, index.stat().st_size)),
        *(f"{seconds:.2f}" for seconds in (first, again)),
        *(f"{ms:.0f}" for ms in searches),
    ]


def main(folder: Path) -> None:
    passages, questions = material(folder)
    header = ["documents", "text MB", "index MB", "index s", "refresh s", "search ms: median", "95th", "most"]
    print(f"CPU time.\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"| {' | '.join(measure(count, passages, questions, Path(scratch)))} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
