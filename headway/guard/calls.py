"""The guard's record of a finished tool call, and its history of a run's earlier calls."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from headway.guard.identity import FileWrite, digest, file_write, fingerprint, is_lookup
from headway.state import Kind

SHORTEST_COPY = 20  # characters; shorter files may have the same text by chance


@dataclass(frozen=True)
class Call:
    """A finished tool call."""

    tool: str
    args: Mapping[str, Any]
    kind: Kind
    results: Sequence[str] = ()  # a digest of each result
    host: str = ""  # the site that failed, if the failure was not the tool's own
    tool_down: bool = False  # every provider behind the tool is out of use
    refused: bool = False  # the call was withdrawn, so it was never made

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.tool, self.args)

    @cached_property
    def outcome(self) -> str:
        """A hash that is the same for calls that ended in the same way with the same results."""
        return digest(" ".join([self.kind, *sorted(self.results)]))

    @cached_property
    def is_lookup(self) -> bool:
        return is_lookup(self.tool, self.args)

    @cached_property
    def write(self) -> FileWrite | None:
        return file_write(self.args)

    @property
    def ok(self) -> bool:
        return self.kind == "ok" and not self.refused

    def __str__(self) -> str:
        text = f"{self.tool}({', '.join(f'{name}={value!r}' for name, value in self.args.items())})"
        text = "".join(c if c.isprintable() else " " for c in text[:121])
        return text if len(text) <= 120 else f"{text[:118]}…)"


@dataclass
class Seen:
    """The calls of earlier rounds and their results.

    It grows with the run, so it is rebuilt from the run's log rather than stored in checkpoints.
    """

    results: set[str] = field(default_factory=set)  # the digest of every result
    # For each look-up, by fingerprint: how many times it had each outcome.
    lookups: dict[str, Counter[str]] = field(default_factory=dict)
    # The same for all other calls, counted since a file last changed.
    others: dict[str, Counter[str]] = field(default_factory=dict)
    # How many successful calls had each outcome, whatever they asked.
    same_results: Counter[str] = field(default_factory=Counter)
    files: dict[str, str] = field(default_factory=dict)  # for each file name, the digest of its latest text
    first_names: dict[str, str] = field(default_factory=dict)  # for each digest, the first file that held it

    def add(self, call: Call) -> None:
        if call.refused:
            return
        if call.write and self.changes_a_file(call):
            self.others.clear()
            self.files[call.write.name] = content = digest(call.write.text)
            self.first_names.setdefault(content, call.write.name)
        self._outcomes_by_call(call).setdefault(call.fingerprint, Counter())[call.outcome] += 1
        if call.ok:
            self.results.update(call.results)
            self.same_results[call.outcome] += 1

    def outcomes(self, call: Call) -> Counter[str]:
        """How many times this call has had each outcome."""
        return Counter(self._outcomes_by_call(call).get(call.fingerprint, {}))

    def has_new_results(self, call: Call) -> bool:
        return call.ok and not self.results.issuperset(call.results)

    def changes_a_file(self, call: Call) -> bool:
        return (
            call.ok and call.write is not None and self.files.get(call.write.name) != digest(call.write.text)
        )

    def duplicate_of(self, call: Call) -> str | None:
        """The name of another file that already holds the text that this call writes, if any."""
        if call.write is None or len(call.write.text) < SHORTEST_COPY:
            return None
        content = digest(call.write.text)
        name = self.first_names.get(content, call.write.name)
        return name if name != call.write.name and self.files[name] == content else None

    def _outcomes_by_call(self, call: Call) -> dict[str, Counter[str]]:
        return self.lookups if call.is_lookup else self.others
