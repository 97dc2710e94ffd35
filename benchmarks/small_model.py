"""Can a small real model drive Headway? English prose questions, beside one plain call on the same passages.

    python -m benchmarks.small_model FOLDER --model local:FILE [--count 10] [--seed 0] [--part 1/2]
        [--web [--throttled]]

FOLDER holds pages.tar.xz and questions.jsonl. Its English prose pages are the run's documents or, with
--web, stand behind a loopback search. A line of JSON is printed for each question, and then the totals.
`right` only says that a gold answer occurs in the reply, so read the replies too.
"""

import argparse
import json
import random
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.recall import holds, json_lines
from headway import Agent, Run
from headway.background import wait
from headway.models.client import UsageLimits, connect
from tests.standins.web import Web


def plain_call(agent: Agent, run: Run) -> str:
    """Ask the same model once, with the passages that the run found and no other instructions."""
    model = connect(agent.settings)
    assert model
    passages = "\n\n".join(passage.text for passage in run.journal.evidence.values())
    question = f"{passages}\n\nAnswer from the text above, in one sentence: {run.goal}"
    limits = UsageLimits(calls=1, dollars=1.0, seconds=3600)
    return wait(model.ask(lambda tokens: ("", question), None, limits, lambda text: None)).value or ""


def compare(agent: Agent, question: dict[str, Any]) -> dict[str, Any]:
    run = agent.run(question["question"])
    answer, plain = run.answer.partition("\n## ")[0].strip(), plain_call(agent, run)
    right = holds(answer, question["answers"])
    return {
        "goal": run.goal,
        "gold": question["answers"],
        "answer": answer,
        "plain": plain,
        "status": run.status,
        "steps": [step["text"][:200] for step in run.steps],
        "right": right,
        "right_and_complete": right and run.status == "complete",
        "plain_right": holds(plain, question["answers"]),
    } | {name: run.usage[name] for name in ("model_calls", "input_tokens", "seconds")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--web", action="store_true")
    parser.add_argument("--throttled", action="store_true", help="every request to the web is refused")
    parser.add_argument("--part", default="1/1")
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    questions = json_lines(options.folder / "questions.jsonl")
    prose = [each for each in questions if each["lang"] == "en" and each["source"] != "wtq"]

    with tempfile.TemporaryDirectory() as scratch, tarfile.open(options.folder / "pages.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
        pages = [Path(scratch, name) for name in sorted({each["page"] for each in prose})]
        with Web({f"/{page.name}": page.read_text(encoding="utf-8") for page in pages}) as web:
            web.chaos = lambda service: "throttled" if options.throttled else None
            sources = web.settings("searxng") if options.web else {"docs": pages}
            agent = Agent(options.model, home=Path(scratch, "home"), progress=False, **sources)
            results = []
            for question in random.Random(options.seed).sample(prose, options.count)[part - 1 :: parts]:
                results.append(compare(agent, question))
                print(json.dumps(results[-1], ensure_ascii=False), flush=True)
    totals = ("right", "right_and_complete", "plain_right", "model_calls", "input_tokens", "seconds")
    print(json.dumps({name: round(sum(result[name] for result in results)) for name in totals}))


if __name__ == "__main__":
    main()
