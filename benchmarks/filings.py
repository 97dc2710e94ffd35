"""Are the answers right on long PDFs? Analysts' questions, with every filing under --docs.

    python -m benchmarks.filings FOLDER [--half tune|score] [--count 24] [--seed 0] [--part 1/3]

FOLDER holds pdfs/ and questions.jsonl (`id`, `question`, `answer`, `file`, `pages`). The questions at even
positions are for tuning, and those at odd positions for scoring. The model is whichever the environment
configures. A line of JSON is printed for each question, to be graded against its `gold`.
"""

import argparse
import json
import random
from pathlib import Path

from benchmarks.recall import json_lines
from headway import Agent

PATIENCE_S = 3600


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=("tune", "score"), default="tune")
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--part", default="1/1")
    options = parser.parse_args()
    half = json_lines(options.folder / "questions.jsonl")[options.half == "score" :: 2]
    part, parts = map(int, options.part.split("/"))
    patience = {"model_timeout": PATIENCE_S, "max_seconds": 4 * PATIENCE_S}
    agent = Agent(docs=[options.folder / "pdfs"], progress=False, **patience)
    for question in random.Random(options.seed).sample(half, options.count)[part - 1 :: parts]:
        run = agent.run(question["question"])
        cited = {(each["url"].rpartition("/")[2], page) for each in run.sources for page in each["pages"]}
        result = {
            "id": question["id"],
            "question": question["question"],
            "gold": question["answer"],
            "answer": run.answer.partition("\n## Sources")[0],
            "status": run.status,
            "reason": run.reason,
            "cites_a_gold_page": any((question["file"], page) in cited for page in question["pages"]),
            "steps": [step["text"][:300] for step in run.steps],
            "usage": run.usage,
        }
        print(json.dumps(result, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
