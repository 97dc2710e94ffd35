"""A run's journal: all that it did and found, as a chain of entries that never change.

The state holds only the key of the latest entry. Every checkpoint therefore sees exactly its own
past, also after a crash, a fork, or a replay in Studio, and each result is stored once.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NotRequired

from typing_extensions import TypedDict

from headway.evidence import Evidence, Passage
from headway.state import Halt, Kind, Step


class CallRecord(TypedDict):
    task: str
    tool: str
    args: dict[str, Any]
    kind: Kind
    failed: NotRequired[list[list[str]]]  # each provider or host that failed, and how
    host: NotRequired[str]
    tool_down: NotRequired[bool]
    refused: NotRequired[bool]
    cut_off: NotRequired[bool]
    note: NotRequired[str]
    write: NotRequired[dict[str, Any]]  # name, text, append, original
    repeats: NotRequired[str]  # the entry whose result answers this call


class Entry(TypedDict, total=False):
    key: str
    parent: str
    branches: list[str]  # entries that parallel branches stored, which come just before this one
    step: Step
    call: CallRecord
    passages: list[dict[str, Any]]
    documents: list[str]  # the URLs of those that were kept
    tables: dict[str, str]  # a table's name to its document's URL
    reply: dict[str, Any]  # the model's
    section: dict[str, Any]  # index, text
    problems: list[dict[str, str]]  # what the check sent back for repair: text, claim
    halt: Halt  # why a section was not written
    resumed: bool  # the run had ended, and was taken up again here
    forked: str  # from which run
    direct: list[str]  # evidence that is the answer as it stands, from a `return_direct` tool
    exchange: dict[str, str]  # kind, question, answer
    earlier: list[dict[str, str]]  # for a follow-up: goal, answer


def chain(entries: Mapping[str, Entry], head: str) -> list[Entry]:
    """The entries that lead to `head`, oldest first."""
    found = []
    while head:
        entry = entries[head]
        found += [entry, *(entries[key] for key in reversed(entry.get("branches", [])))]
        head = entry["parent"]
    return found[::-1]


def to_stored(passage: Passage) -> dict[str, Any]:
    stamped = vars(passage) | {"read_at": passage.read_at or datetime.now(UTC).isoformat(timespec="seconds")}
    return {name: value for name, value in stamped.items() if value or name in ("text", "title", "url")}


class Journal:
    """What follows from a chain of entries."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries

    @cached_property
    def _numbered(self) -> tuple[dict[str, Passage], dict[str, list[str]]]:
        evidence: dict[str, Passage] = {}
        known: dict[tuple[str, ...], str] = {}
        brought: dict[str, list[str]] = {}
        for entry in self.entries:
            repeats = entry["call"].get("repeats", "") if "call" in entry else ""
            brought[entry["key"]] = ids = list(brought.get(repeats, []))
            for stored in entry.get("passages", []):
                # A tool may rightly give the same result twice, as a die does.
                occasion = entry["key"] if stored["url"].startswith("tool:") else ""
                identity = (stored["url"], stored["text"], stored.get("computation", ""), occasion)
                if identity not in known:
                    known[identity] = f"E{len(known) + 1}"
                    evidence[known[identity]] = Passage(**stored)
                ids.append(known[identity])
        return evidence, brought

    @property
    def evidence(self) -> Evidence:
        return self._numbered[0]

    def brought_by(self, entry: Entry) -> list[str]:
        return self._numbered[1][entry["key"]]

    @property
    def steps(self) -> list[Step]:
        steps = [entry["step"] for entry in self.entries if "step" in entry]
        return [step | {"n": n} for n, step in enumerate(steps, 1)]

    def having(self, part: str) -> list[Entry]:
        return [entry for entry in self.entries if part in entry]

    def since_last(self, part: str) -> "list[Entry]":
        last = max((n for n, entry in enumerate(self.entries) if part in entry), default=-1)
        return self.entries[last + 1 :]

    @property
    def findings(self) -> list[str]:
        replies = (entry["reply"] for entry in self.having("reply"))
        return list(dict.fromkeys(finding for reply in replies for finding in reply.get("findings", [])))

    @property
    def answer(self) -> dict[str, Any] | None:
        """The model's latest."""
        answers = [entry["reply"]["answer"] for entry in self.having("reply") if "answer" in entry["reply"]]
        return answers[-1] if answers else None

    @property
    def since_answer(self) -> list[Entry]:
        answered = [n for n, entry in enumerate(self.entries) if "answer" in entry.get("reply", {})]
        return self.entries[answered[-1] + 1 :] if answered else []

    @property
    def problems(self) -> list[dict[str, str]]:
        """What the check found in the latest answer, if it sent it back."""
        return [problem for entry in self.since_answer for problem in entry.get("problems", [])]

    @property
    def sections(self) -> dict[int, str]:
        """The written sections of the latest answer."""
        written = (entry["section"] for entry in self.since_answer if "section" in entry)
        return {section["index"]: section["text"] for section in written}

    @property
    def unwritten(self) -> list[int]:
        """The sections that the latest reply outlined and that have no text yet."""
        replies = self.having("reply")
        outline = replies[-1]["reply"].get("answer", {}).get("sections", []) if replies else []
        return [index for index in range(len(outline)) if index not in self.sections]

    @property
    def drafts(self) -> dict[str, str]:
        """The files that tools wrote. They reach the disk only at the end, so no write can happen twice."""
        files: dict[str, str] = {}
        for entry in self.having("call"):
            if write := entry["call"].get("write"):
                start = files.get(write["name"], write["original"]) if write["append"] else ""
                files[write["name"]] = start + write["text"]
        return files

    @property
    def documents(self) -> set[str]:
        return {url for entry in self.entries for url in entry.get("documents", [])}

    @property
    def tables(self) -> dict[str, str]:
        return {name: url for entry in self.entries for name, url in entry.get("tables", {}).items()}
