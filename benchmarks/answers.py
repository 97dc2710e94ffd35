"""Are the answers right? Questions on real pages, put to whichever model the environment configures.

    python -m benchmarks.answers FOLDER [--agent create_agent] [--count 30] [--seed 0] [--part 1/3]

FOLDER holds pages.tar.xz, pages.jsonl and questions.jsonl. All its pages stand behind a loopback
search. Half the questions are about tables and half about prose, in eight languages. A line of JSON
is printed for each; `right` only says that a gold answer occurs in the reply, so read them too.
"""

import argparse
import json
import random
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
from selectolax.lexbor import LexborHTMLParser

from benchmarks.recall import holds, json_lines, right_tables
from headway import Agent
from headway.reading import load
from headway.settings import read_settings
from tests.standins.web import Web

PATIENCE_S = 3600
Solver = Callable[[str], dict[str, Any]]


def goal_of(question: dict[str, Any], page: dict[str, Any], path: Path) -> str:
    """A table question was written with its table in view, so the goal has to say which one is meant."""
    if "table_index" not in page:
        return str(question["question"])
    document = load(path)
    names = right_tables(path, page["table_index"], document)
    section = next((f" ({t.section})" for t in document.tables if t.name in names and t.section), "")
    return f"From the table in the article '{page['titles'][0]}'{section}: {question['question']}"


def sample(questions: list[dict[str, Any]], count: int, seed: int) -> list[dict[str, Any]]:
    chance = random.Random(seed)
    tables = chance.sample([q for q in questions if q["source"] == "wtq"], count)
    prose = chance.sample([q for q in questions if q["source"] != "wtq"], count)
    return [question for pair in zip(tables, prose, strict=True) for question in pair][:count]


def headway(web: Web, home: str) -> Solver:
    agent = Agent(**web.settings("searxng"), home=home, model_timeout=PATIENCE_S, max_seconds=PATIENCE_S)

    def solve(goal: str) -> dict[str, Any]:
        run = agent.run(goal)
        repairs = [step["text"] for step in run.steps if step["text"].startswith("Sent back")]
        usage = {name: run.usage[name] for name in ("model_calls", "input_tokens")}
        return {"answer": run.answer.partition("\n## ")[0], "status": run.status, "repairs": repairs} | usage

    return solve


def create_agent(web: Web, home: str) -> Solver:
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    def search(query: str) -> str:
        """Search the web."""
        found = httpx.get(web.settings()["searxng_url"] + "/search", params={"q": query, "format": "json"})
        return "\n\n".join(
            f"{hit['title']}\n{hit['url']}\n{hit['content']}" for hit in found.json()["results"]
        )

    def read_page(url: str) -> str:
        """Read a web page as text."""
        if not url.startswith(web.url):
            return "Error: this address cannot be reached."
        page = LexborHTMLParser(httpx.get(url).text)
        page.strip_tags(["script", "style", "nav"])
        for cell in page.css("td, th"):
            cell.insert_after(" | ")
        for block in page.css("tr, p, li, h1, h2, h3"):
            block.insert_after("\x1e")
        return "\n".join(filter(None, (" ".join(line.split()) for line in page.text().split("\x1e"))))

    name = (read_settings({}).model or "").removeprefix("openai:")
    agent = create_agent(ChatOpenAI(model=name, use_responses_api=False), [search, read_page])

    def solve(goal: str) -> dict[str, Any]:
        messages = agent.invoke({"messages": [("user", goal)]})["messages"]
        calls = [message.usage_metadata["input_tokens"] for message in messages if message.type == "ai"]
        return {"answer": messages[-1].text, "model_calls": len(calls), "input_tokens": sum(calls)}

    return solve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--agent", choices=["headway", "create_agent"], default="headway")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--part", default="1/1", help="such as 2/3, for the second of three equal parts")
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    size = -(-options.count // parts)
    pages = {page["page"]: page for page in json_lines(options.folder / "pages.jsonl")}
    questions = sample(json_lines(options.folder / "questions.jsonl"), options.count, options.seed)

    with tempfile.TemporaryDirectory() as scratch, tarfile.open(options.folder / "pages.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
        titles = {
            name: page["titles"][0] if len(page["titles"]) == 1 else f"/{name}"
            for name, page in pages.items()
        }
        with Web({titles[name]: Path(scratch, name).read_text(encoding="utf-8") for name in pages}) as web:
            solve = (headway if options.agent == "headway" else create_agent)(web, scratch)
            for question in questions[(part - 1) * size : part * size]:
                goal = goal_of(question, pages[question["page"]], Path(scratch, question["page"]))
                result = solve(goal)
                graded = {"gold": question["answers"], "right": holds(result["answer"], question["answers"])}
                print(json.dumps({"goal": goal} | graded | result, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
