"""How many real errors does `agent.check` catch? Models' answers, each sentence labelled by people.

    python -m benchmarks.verifier FILE [--half tune|score] [--count 120] [--seed 0] [--part 1/3] > results
    python -m benchmarks.verifier --totals results...

FILE is JSON lines, gzipped: `id`, `source`, `evidence` (passages) and `sentences` (`text`, `supported`, and
perhaps `cites`). A hash of the id puts each answer in the half for tuning or the half for scoring. The model
is whichever the environment configures, and it is shown no label.
"""

import argparse
import gzip
import json
import math
import random
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.citations import is_for_tuning
from benchmarks.recall import json_lines
from headway import Agent
from headway.text.normalize import alphanumeric

PATIENCE_S = 3600
FAILED = ("unsupported", "contradicted")


def check(agent: Agent, answer: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Check one answer against its passages, each saved as a file to which its sentences link."""
    folder.mkdir()
    for n, passage in enumerate(answer["evidence"], 1):
        (folder / f"passage-{n}.txt").write_text(passage, encoding="utf-8")
    sentences = answer["sentences"]
    text = "\n\n".join(
        each["text"] + "".join(f" [{n + 1}](passage-{n + 1}.txt)" for n in each.get("cites", []))
        for each in sentences
    )
    run = agent.check(text, docs=[folder])
    verdicts: list[list[dict[str, str]]] = [[] for _ in sentences]
    rest, at = [alphanumeric(each["text"]) for each in sentences], 0
    for claim in run.claims:  # A labelled sentence may be several claims.
        said = alphanumeric(claim["text"])
        at = next((n for n in range(at, len(rest)) if said in rest[n]), at)
        rest[at] = rest[at].replace(said, "", 1)
        verdicts[at].append({"verdict": claim["verdict"], "reason": claim["reason"]})
    judged = [each | {"verdicts": found} for each, found in zip(sentences, verdicts, strict=True)]
    result = {"id": answer["id"], "source": answer["source"], "status": run.status, "reason": run.reason}
    return result | {"usage": run.usage, "sentences": judged}


def size_of(answer: dict[str, Any]) -> int:
    return sum(map(len, [*answer["evidence"], *(each["text"] for each in answer["sentences"])]))


def is_flagged(sentence: dict[str, Any]) -> bool:
    return any(each["verdict"] in FAILED for each in sentence["verdicts"])


def is_faulty(result: dict[str, Any]) -> bool:
    return not all(sentence["supported"] for sentence in result["sentences"])


def share(hits: list[bool]) -> str:
    """The share that is true, with its 95% Wilson interval."""
    n, z = len(hits), 1.96
    if not n:
        return "none to count"
    p = sum(hits) / n
    centre, spread = p + z * z / (2 * n), z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    low, high = ((centre + sign * spread) / (1 + z * z / n) for sign in (-1, 1))
    return f"{p:.1%} of {n} ({low:.1%} to {high:.1%})"


def f1(results: list[dict[str, Any]]) -> float:
    """F1 for whole answers, where an answer counts as caught if it is not complete."""
    caught, faulty = [each["status"] != "complete" for each in results], list(map(is_faulty, results))
    both = sum(a and b for a, b in zip(caught, faulty, strict=True))
    return 200 * both / max(1, sum(caught) + sum(faulty))


def print_totals(results: list[dict[str, Any]]) -> None:
    for source in (None, *sorted({each["source"] for each in results})):
        chosen = [each for each in results if source in (None, each["source"])]
        sentences = [sentence for each in chosen for sentence in each["sentences"]]
        draw = random.Random(0)
        scores = sorted(f1(draw.choices(chosen, k=len(chosen))) for _ in range(1000))
        print(f"{source or 'all'}: {len(chosen)} answers")
        print("  caught:", share([is_flagged(each) for each in sentences if not each["supported"]]))
        print("  false flags:", share([is_flagged(each) for each in sentences if each["supported"]]))
        print("  faulty, yet complete:", share([r["status"] == "complete" for r in chosen if is_faulty(r)]))
        print("  sound and complete:", share([r["status"] == "complete" for r in chosen if not is_faulty(r)]))
        print(f"  F1: {f1(chosen):.1f} ({scores[25]:.1f} to {scores[974]:.1f}, by bootstrap)")
    for name in ("model_calls", "input_tokens", "output_tokens"):
        print(f"{name} an answer: {sum(each['usage'][name] for each in results) / len(results):,.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--totals", action="store_true")
    parser.add_argument("--half", choices=("tune", "score"), default="tune")
    parser.add_argument("--count", type=int, default=120)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--part", default="1/1")
    parser.add_argument("--longest", type=int, default=10**9, help="characters of an answer and its passages")
    options = parser.parse_args()
    if options.totals:
        return print_totals([result for path in options.files for result in json_lines(path)])
    with gzip.open(options.files[0], "rt", encoding="utf-8") as lines:
        half = [
            each for each in map(json.loads, lines) if is_for_tuning(each["id"]) == (options.half == "tune")
        ]
    half = [each for each in half if size_of(each) <= options.longest]
    part, parts = map(int, options.part.split("/"))
    drawn = random.Random(options.seed).sample(half, options.count)[part - 1 :: parts]
    with tempfile.TemporaryDirectory() as scratch:
        patience = {"model_timeout": PATIENCE_S, "max_seconds": 2 * PATIENCE_S}
        agent = Agent(home=Path(scratch, "home"), progress=False, **patience)
        for n, answer in enumerate(drawn):
            print(json.dumps(check(agent, answer, Path(scratch, str(n))), ensure_ascii=False), flush=True)
    return None


if __name__ == "__main__":
    main()
