"""A run's journal: everything that it did and found, as a chain of events that never change.

The state holds only the key of the latest event. Every checkpoint therefore sees exactly its own
past, also after a crash, a fork, or a replay in Studio, and each result is stored once.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from headway.checkpoints.journal_events import (
    BaseEvent,
    BranchesJoined,
    ClaimsVerified,
    Decided,
    DraftKept,
    EarlierTurn,
    EvidenceEvent,
    FilesChanged,
    FindingsEdited,
    FollowedUp,
    JournalEvent,
    RepairRequest,
    RepairRequested,
    Researched,
    Resumed,
    SectionWritten,
    ToolCalled,
    UserReplied,
    WorkDeclared,
    WrittenSection,
)
from headway.evidence import EVIDENCE_ID, Evidence, Passage
from headway.state import Step
from headway.verdicts import StoredVerdict

E = TypeVar("E", bound=BaseEvent)
_CITATION = re.compile(r"\[E\d+(?:, E\d+)*(?:, memory)?\]")  # as a sub-researcher hands it back

SUMMARY = -1  # the index under which a report's summary stands among its sections


class Journal:
    """A chain of events, oldest first, and the evidence, findings and drafts that follow from it."""

    def __init__(self, events: list[JournalEvent]) -> None:
        self.events = events

    @classmethod
    def ending_at(cls, head: str, by_key: Mapping[str, JournalEvent]) -> "Journal":
        found: list[JournalEvent] = []
        while head:
            found.append(event := by_key[head])
            if isinstance(event, BranchesJoined):
                found += [by_key[key] for key in reversed(event.branches)]
            head = event.parent
        return cls(found[::-1])

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind: type[E]) -> E | None:
        return next((event for event in reversed(self.events) if isinstance(event, kind)), None)

    def after(self, event: BaseEvent | None) -> "Journal":
        """Return the events that follow this one, or all of them for None."""
        at = next((n for n, each in enumerate(self.events) if each is event), -1)
        return Journal(self.events[at + 1 :])

    def since_last(self, kind: type[BaseEvent]) -> "Journal":
        return self.after(self.last(kind))

    @cached_property
    def _numbered(self) -> tuple[dict[str, Passage], dict[str, list[str]]]:
        """All passages by id, and the ids that each event brought.

        A passage found twice keeps its id, unless its file changed in between.
        """
        evidence: dict[str, Passage] = {}
        known: dict[tuple[str, ...], str] = {}
        brought: dict[str, list[str]] = {}
        for event in self.events:
            if isinstance(event, FilesChanged):
                known = {identity: id for identity, id in known.items() if id not in event.evidence}
            if not isinstance(event, EvidenceEvent):
                continue
            repeats = event.repeats if isinstance(event, ToolCalled) else ""
            brought[event.key] = ids = list(brought.get(repeats, []))
            for passage in event.passages:
                # A tool may rightly give the same result twice, as a roll of a die does.
                occasion = event.key if passage.url.startswith("tool:") else ""
                identity = (passage.url, passage.text, passage.computation, occasion)
                if identity not in known:
                    known[identity] = f"E{len(evidence) + 1}"
                    evidence[known[identity]] = passage
                ids.append(known[identity])
        return evidence, brought

    @cached_property
    def evidence(self) -> Evidence:
        """The passages by id, without those whose files have been found changed."""
        dropped = {id for change in self.all(FilesChanged) for id in change.evidence}
        return {id: passage for id, passage in self._numbered[0].items() if id not in dropped}

    def evidence_ids(self, event: BaseEvent) -> list[str]:
        """Return the ids of the passages that the event brought, and that are still evidence."""
        return [id for id in self._numbered[1].get(event.key, []) if id in self.evidence]

    def found_by(self, event: BaseEvent) -> Evidence:
        """Return all the passages that the event brought, including those that were dropped later."""
        return {id: self._numbered[0][id] for id in self._numbered[1].get(event.key, [])}

    @property
    def outdated_calls(self) -> set[str]:
        """The keys of the calls that would give another result now, since files have changed."""
        return {key for change in self.all(FilesChanged) for key in change.calls}

    def purpose_of(self, call: ToolCalled) -> str:
        planned = (task for step in reversed(self.steps) for task in step.get("tasks", []))
        return next((task["purpose"] for task in planned if task["id"] == call.task), "")

    @property
    def steps(self) -> list[Step]:
        steps = [event.step for event in self.events if event.step]
        return [step | {"n": n} for n, step in enumerate(steps, 1)]

    @property
    def findings(self) -> list[str]:
        """The notes that the model kept for later rounds, with a person's edits applied."""
        findings: dict[str, None] = {}
        for event in self.events:
            if isinstance(event, Decided):
                findings |= dict.fromkeys(event.findings)
            elif isinstance(event, Researched) and event.findings:
                findings[self.findings_of(event)] = None
            elif isinstance(event, FindingsEdited):
                findings = dict.fromkeys([*(f for f in findings if f not in event.removed), *event.added])
            elif isinstance(event, FilesChanged):
                findings = dict.fromkeys(f for f in findings if f not in event.findings)
        return list(findings)

    @property
    def latest_research(self) -> list[Researched]:
        """The latest result for each question that was given to a sub-researcher."""
        return list({repr(result.args): result for result in self.all(Researched)}.values())

    def findings_of(self, result: Researched) -> str:
        """Return a sub-researcher's findings, citing this journal's ids."""
        ours = self._our_ids(result)

        def renumber(citation: re.Match[str]) -> str:
            return EVIDENCE_ID.sub(lambda id: ours.get(id[0], id[0]), citation[0])

        return _CITATION.sub(renumber, result.findings)

    def _our_ids(self, result: Researched) -> dict[str, str]:
        return dict(zip(result.ids, self._numbered[1][result.key], strict=True))

    @cached_property
    def declared(self) -> list[WorkDeclared]:
        return self.all(WorkDeclared)

    @property
    def earlier_turns(self) -> list[EarlierTurn]:
        return [turn for event in self.all(FollowedUp) for turn in event.earlier]

    @cached_property
    def _answered(self) -> Decided | FilesChanged | None:
        """The event that gave the latest answer, or that withdrew it."""
        for event in reversed(self.events):
            if isinstance(event, Decided) and event.answer is not None:
                return event
            if isinstance(event, FilesChanged) and event.draft:
                return event
        return None

    @property
    def answer(self) -> dict[str, Any] | None:
        """The model's latest answer, unchecked."""
        return self._answered.answer if isinstance(self._answered, Decided) else None

    @property
    def problems(self) -> list[RepairRequest]:
        """What the check found in the latest answer, if it sent the answer back."""
        return [found for event in self.since_answer.all(RepairRequested) for found in event.problems]

    @cached_property
    def verifications(self) -> list[ClaimsVerified]:
        """The verifier's replies that count. A failed control voids all others up to the next resume."""
        spells: list[list[ClaimsVerified]] = [[]]
        for event in self.events:
            if isinstance(event, Resumed):
                spells.append([])
            elif isinstance(event, ClaimsVerified):
                spells[-1].append(event)
        return [event for spell in spells if all(each.passed_control for each in spell) for event in spell]

    @property
    def verifier_failed_control(self) -> bool:
        return not all(event.passed_control for event in self.since_last(Resumed).all(ClaimsVerified))

    @property
    def verdicts(self) -> dict[str, StoredVerdict]:
        """The verdict on each claim, by its key. An inference lapses when the answer is changed.

        In a long report it outlasts a repair, since the verifier saw only the text near it.
        """
        current = {event.key for event in self.since_answer.since_last(RepairRequested).events}
        if self.sections:
            current |= {event.key for event in self.since_answer.all(ClaimsVerified) if not event.whole}
        return {
            key: verdict
            for event in self.verifications
            for key, verdict in event.verdicts.items()
            if verdict["verdict"] != "inferred" or event.key in current
        }

    @cached_property
    def since_answer(self) -> "Journal":
        return self.after(self._answered)

    @cached_property
    def _written(self) -> dict[int, WrittenSection]:
        return {
            each["index"]: each for event in self.since_answer.all(SectionWritten) for each in event.sections
        }

    @property
    def sections(self) -> dict[int, str]:
        """The written sections of the latest answer, by their index in its outline, and its summary."""
        return {index: each["text"] for index, each in self._written.items()}

    def section_claims(self, index: int) -> list[str]:
        """Return a section's text and then the gaps that it names, or nothing if it is unwritten."""
        return [each["text"], *each["gaps"]] if (each := self._written.get(index)) else []

    def problems_in(self, sections: Sequence[int]) -> list[RepairRequest]:
        """Return the problems that the latest check found in these sections, or throughout the text."""
        request = self.since_answer.last(RepairRequested)
        texts = [text for index in sections for text in self.section_claims(index)]
        return [
            each
            for each in (request.problems if request else [])
            if any(each["claim"] in text for text in texts)
        ]

    @property
    def pending_sections(self) -> list[int]:
        """Those that are unwritten or, if none is, those that wait for their repair. The summary is last."""
        since = self.since_answer.since_last(RepairRequested)
        repaired = {each["index"] for event in since.all(SectionWritten) for each in event.sections}
        faulty = [index for index in self._written if index not in repaired and self.problems_in([index])]
        return self.unwritten_sections or sorted(faulty, key=lambda index: (index == SUMMARY, index))

    @property
    def drafted_sections(self) -> list[int]:
        """Those that wait for their revision."""
        latest = self.since_answer.since_last(DraftKept).last(SectionWritten)
        return [each["index"] for each in latest.sections] if latest and latest.is_draft else []

    @property
    def unwritten_sections(self) -> list[int]:
        """Those of the latest outline that have at most a draft, unless a person asked for another one."""
        latest = self.last(Decided)
        if not (latest and latest.answer and self.answer and (outline := latest.answer.get("sections"))):
            return []
        if any(reply.kind == "approve" for reply in self.since_answer.all(UserReplied)):
            return []
        wanted = [*range(len(outline)), *([SUMMARY] if latest.answer.get("title") else [])]
        done = self._written.keys() - self.drafted_sections
        return [index for index in wanted if index not in done]

    @property
    def outline(self) -> list[str]:
        """The latest outline that the model gave, with its tasks or as its answer, a line a section."""
        for event in reversed(self.all(Decided)):
            sections = (event.answer or {}).get("sections", [])
            if lines := event.outline or [
                f"{each['heading']}: {each.get('covers', '')}" for each in sections
            ]:
                return lines
        return []

    @property
    def file_drafts(self) -> dict[str, str]:
        """The files that tools wrote. They reach the disk only at the end, so no write can happen twice."""
        files: dict[str, str] = {}
        for call in self.all(ToolCalled):
            if write := call.write:
                start = files.get(write["name"], write["original"]) if write["append"] else ""
                files[write["name"]] = start + write["text"]
        return files

    @property
    def documents(self) -> set[str]:
        return {url for event in self.all(EvidenceEvent) for url in event.documents}

    @property
    def sizes(self) -> dict[str, int]:
        return {url: size for event in self.all(EvidenceEvent) for url, size in event.sizes.items()}

    @cached_property
    def returned(self) -> list[str]:
        """The ids of the passages that this run's tool calls returned."""
        return list(dict.fromkeys(id for call in self.all(ToolCalled) for id in self.evidence_ids(call)))

    @cached_property
    def shown(self) -> dict[str, int]:
        """The most characters of each passage that any prompt has shown, by the passage's id."""
        shown: dict[str, int] = {}
        for event in self.events:
            ours = self._our_ids(event) if isinstance(event, Researched) else {}
            for id, chars in event.shown.items():
                id = ours.get(id, id)
                shown[id] = max(chars, shown.get(id, 0))
        return shown

    @property
    def tables(self) -> dict[str, str]:
        return {name: url for event in self.all(EvidenceEvent) for name, url in event.tables.items()}
