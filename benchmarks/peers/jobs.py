"""What the scripted model does on each job. It knows what it is looking for, and wastes no step."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.peers.model import Answer, Call, Script
from benchmarks.peers.pages import TOWNS, Fact, in_lead, in_prose, in_table, title
from tests.standins.web import Web

WORDINGS = ["history", "cost of works", "annual report", "engineering", "archive", "accounts", "timeline"]


@dataclass(frozen=True)
class Job:
    name: str
    facts: Sequence[Fact]

    @property
    def goal(self) -> str:
        return " ".join(fact.question for fact in self.facts)


SIMPLE = Job("simple", [in_prose(TOWNS[0])])
SEVERAL = Job("several sources", [in_prose(TOWNS[10]), in_table(TOWNS[25]), in_prose(TOWNS[40])])
SNIPPET = Job("answer in the snippet", [in_lead(TOWNS[5])])


def research(web: Web, facts: Sequence[Fact]) -> Script:
    """All searches at once; then, at once, the one right page for each fact not yet seen; then the answer."""

    def script(prompt: str, rounds: int) -> list[Call] | Answer:
        missing = [fact for fact in facts if fact.evidence not in prompt]
        if not missing or rounds >= 2:
            return Answer(facts)
        if rounds == 0:
            return [Call("search", fact.query, fact.question) for fact in missing]
        return [Call("read", web.page_url(title(fact.town)), fact.question) for fact in missing]

    return script


def never_give_up(web: Web, fact: Fact) -> Script:
    """A reworded search and another page by turns, for as long as any tool is offered."""

    def script(prompt: str, rounds: int) -> list[Call]:
        if rounds % 2:
            return [Call("read", web.page_url(title(TOWNS[rounds // 2])), fact.question)]
        query = f"{fact.query} {WORDINGS[rounds % len(WORDINGS)]} {1900 + rounds}"
        return [Call("search", query, fact.question)]

    return script


def read_each(urls: Sequence[str], purpose: str) -> Script:
    return lambda prompt, rounds: [Call("read", urls[rounds], purpose)] if rounds < len(urls) else Answer()


def answer_at_once(facts: Sequence[Fact]) -> Script:
    return lambda prompt, rounds: Answer(facts)
