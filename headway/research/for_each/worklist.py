"""Derives from the journal where one table stands: its cells so far, and what is left to read and verify."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from headway.assembly import CellClaim, FoundValue, Reading, ReadingKind
from headway.checkpoints.journal import Journal
from headway.checkpoints.journal_events import CellsVerified, FilesChanged, ItemRead, Resumed, ToolCalled
from headway.evidence import Passage
from headway.reading.blocks import short_heading
from headway.text.normalize import alphanumeric
from headway.verdicts import FAILED, StoredVerdict

MOST_VERIFICATIONS = 2  # of a cell on which the verifier gives no verdict


@dataclass(frozen=True)
class Value:
    """A value that a reading found, with its evidence."""

    text: str
    claim: CellClaim
    passages: list[Passage]
    verdict: StoredVerdict | None  # code's or the verifier's

    @property
    def has_failed(self) -> bool:
        return bool(self.verdict and self.verdict["verdict"] in FAILED)


Row = dict[int, Value]
"""The values of a row, by the number of their field."""


class Worklist:
    def __init__(self, call: ToolCalled, journal: Journal) -> None:
        assert call.plan
        self.key, self.plan, self._journal = call.key, call.plan, journal
        self.readings: dict[int, list[ItemRead]] = defaultdict(list)  # those that count, by item
        self.latest: list[ItemRead] = []  # all since the run was last resumed
        self.verifications: list[CellsVerified] = []  # likewise
        self.halted: Counter[tuple[int, str, int]] = Counter()  # by item, kind and part; likewise
        self._verdicts: dict[str, StoredVerdict] = {}
        for event in journal.after(call).events:
            if isinstance(event, ItemRead) and event.table == call.key:
                self._add(event)
            elif isinstance(event, CellsVerified) and event.table == call.key:
                self.verifications.append(event)
            elif isinstance(event, Resumed):
                self._start_again()
            elif isinstance(event, FilesChanged):
                self._drop_changed({*event.evidence, *event.sources})
        self._keep_verdicts()
        self._fields = list(range(len(self.plan["fields"])))

    def _add(self, event: ItemRead) -> None:
        """A reading that met an outage is made once more, and then counts as failed."""
        self.latest.append(event)
        if event.halt:
            self.halted[place := (event.item, event.kind, event.part)] += 1
            if event.halt["kind"] == "budget" or self.halted[place] < 2:
                return
        self.readings[event.item].append(event)

    def _start_again(self) -> None:
        """Whatever failed before may be tried again."""
        self._keep_verdicts()
        self.latest, self.verifications, self.halted = [], [], Counter()
        for readings in self.readings.values():
            readings[:] = [each for each in readings if not each.failure]

    def _keep_verdicts(self) -> None:
        for event in self.verifications if self.trusts_verifier else []:
            self._verdicts |= event.verdicts if event.passed_control else {}

    def _drop_changed(self, changed: set[str]) -> None:
        for readings in self.readings.values():
            if any(changed & {*self._journal.found_by(each), *each.sources} for each in readings):
                readings.clear()

    @property
    def trusts_verifier(self) -> bool:
        """One failed control may be due to one item's text. If most fail, the verifier is at fault."""
        failed = sum(not event.passed_control for event in self.verifications)
        return failed < 2 or 2 * failed < len(self.verifications)

    @cached_property
    def rows(self) -> list[list[Row]]:
        """The rows of each item: one, or as many as its text has entries."""
        if self.plan["kind"] == "parts":
            return [_without_repeats(self._entries(n)) for n in range(len(self.plan["items"]))]
        return [[self._row(n)] for n in range(len(self.plan["items"]))]

    @cached_property
    def to_read(self) -> list[Reading]:
        return [reading for n in range(len(self.plan["items"])) for reading in self._next_readings(n)]

    @cached_property
    def to_verify(self) -> list[Value]:
        tries = Counter(key for event in self.verifications for key in event.cells)
        values = {v.claim["key"]: v for rows in self.rows for row in rows for v in row.values()}
        waiting = [v for key, v in values.items() if not v.verdict and tries[key] < MOST_VERIFICATIONS]
        return waiting if self.trusts_verifier else []

    @cached_property
    def to_retry(self) -> list[Reading]:
        return [reading for n in range(len(self.plan["items"])) for reading in self._retries(n)]

    def _made(self, item: int, kind: ReadingKind) -> dict[int, ItemRead]:
        """The item's readings of this kind, by their part."""
        return dict(sorted((each.part, each) for each in self.readings[item] if each.kind == kind))

    def _values(self, event: ItemRead, row: list[FoundValue]) -> Row:
        found, label = self._journal.found_by(event), self.plan["items"][event.item]["label"]
        ids, values = self._journal.evidence_ids(event), {}
        for value in filter(lambda each: each["text"], row):
            field, cited = self.plan["fields"][value["field"]], [ids[at] for at in value["at"]]
            meaning = f" ({field['meaning']})" if field["meaning"] else ""
            text = f"{label} | {field['name']}{meaning}: {value['text']}"
            key = hashlib.sha256(repr((text, cited)).encode()).hexdigest()[:12]
            vetoed = StoredVerdict(verdict="unsupported", spans=[], reason=f"{value['veto']}.")
            verdict = vetoed if value["veto"] else self._verdicts.get(key)
            claim = CellClaim(key=key, text=text, cited=cited)
            values[value["field"]] = Value(value["text"], claim, [found[id] for id in cited], verdict)
        return values

    def _row(self, item: int) -> Row:
        """A later reading replaces the values of the fields that it was asked for."""
        row: Row = {}
        for event in self.readings[item]:
            for values in (self._values(event, each) for each in event.rows):
                kept = {n: value for n, value in row.items() if n not in event.fields}
                row = values | (row if event.kind == "part" else kept)
        return row

    def _entries(self, item: int) -> Iterator[tuple[int, Row]]:
        """Each entry with the number of its part. Those of a retry take the places of the failed ones."""
        retries = self._made(item, "retry")
        for part, event in self._made(item, "part").items():
            rows = [self._values(event, row) for row in event.rows]
            failed = [at for at, row in enumerate(rows) if any(value.has_failed for value in row.values())]
            if (retry := retries.get(part)) and len(retry.rows) == len(failed):
                for at, row in zip(failed, retry.rows, strict=True):
                    rows[at] = self._values(retry, row)
            yield from ((part, row) for row in rows if row)

    def _reading(self, item: int, kind: ReadingKind, fields: list[int], part: int = 0) -> Reading:
        readings = self.readings[item]
        # A part needs only the reading that stored its page.
        earlier = readings[:1] if kind == "part" or self.plan["kind"] == "parts" else readings
        keys = [each.key for each in earlier]
        return Reading(item=item, kind=kind, part=part, fields=fields, earlier=keys, rejected=[])

    def _next_readings(self, item: int) -> list[Reading]:
        readings = self.readings[item]
        if not readings:
            is_whole = self.plan["whole"] and self.plan["items"][item]["url"]
            return [self._reading(item, "part" if is_whole else "best", self._fields)]
        if parts := self._made(item, "part"):
            if unread := [n for n in range(max(each.parts for each in parts.values())) if n not in parts]:
                return [self._reading(item, "part", self._fields, n) for n in unread]
            differing = [] if self.plan["kind"] == "parts" or self._made(item, "merge") else _differing(parts)
            return [self._reading(item, "merge", differing)] if differing else []
        first = readings[0]
        missing = [n for n in self._fields if n not in self.rows[item][0]]
        if self.plan["kind"] == "rows" and not self.plan["items"][item]["url"]:
            missing = [value["field"] for row in first.rows for value in row if value["words"]]
        is_settled = first.failure or first.is_all or self._made(item, "again")
        return [self._reading(item, "again", missing)] if missing and not is_settled else []

    def _retries(self, item: int) -> Iterator[Reading]:
        retried = self._made(item, "retry")
        if self.plan["kind"] != "parts":
            failed = {n: value for n, value in self.rows[item][0].items() if value.has_failed}
            if failed and not retried:
                rejected = [self._rejection({n: value}) for n, value in failed.items()]
                yield self._reading(item, "retry", sorted(failed)) | {"rejected": rejected}
            return
        by_part = defaultdict(list)
        for part, row in self._entries(item):
            if part not in retried and any(value.has_failed for value in row.values()):
                by_part[part].append(self._rejection(row))
        for part, rejected in by_part.items():
            yield self._reading(item, "retry", self._fields, part) | {"rejected": rejected}

    def _rejection(self, row: Row) -> str:
        values = "; ".join(f"{self.plan['fields'][n]['name']}: {value.text}" for n, value in row.items())
        reasons = (value.verdict["reason"] for value in row.values() if value.verdict and value.has_failed)
        return f"{values} ({' '.join(reasons)})"


def _differing(parts: dict[int, ItemRead]) -> list[int]:
    """The fields for which the parts of a source gave more than one value."""
    values = (value for event in parts.values() for row in event.rows for value in row if value["text"])
    counts = Counter(field for field, _ in {(value["field"], value["text"].casefold()) for value in values})
    return sorted(field for field, count in counts.items() if count > 1)


def _without_repeats(entries: Iterator[tuple[int, Row]]) -> list[Row]:
    """Keep once, in its fuller form, an entry that two parts gave."""
    kept: list[tuple[int, Row]] = []
    places: dict[object, list[int]] = defaultdict(list)
    for part, row in entries:
        first = row[min(row)]
        # An entry is repeated from the passage at a part's edge, or from a heading that stands over both.
        name = alphanumeric(short_heading(first.text))
        headings = [each.section for each in first.passages if name in alphanumeric(each.section)]
        marks = [*first.claim["cited"], *headings]
        earlier = (at for mark in marks for at in places[mark] if kept[at][0] != part)
        at = next((at for at in earlier if _is_same(kept[at][1], row)), len(kept))
        if at == len(kept):
            kept.append((part, row))
        elif _size(row) > _size(kept[at][1]):
            kept[at] = kept[at][0], row
        for mark in marks:
            places[mark].append(at)
    return [row for _, row in kept]


def _is_same(one: Row, other: Row) -> bool:
    """Whether the first value of one is that of the other, or is cut from it between two words."""
    shorter, longer = sorted(
        (f" {' '.join(map(alphanumeric, r[min(r)].text.split()))} " for r in (one, other)), key=len
    )
    return min(one) == min(other) and (longer.startswith(shorter) or longer.endswith(shorter))


def _size(row: Row) -> int:
    return sum(len(value.text) for value in row.values())
