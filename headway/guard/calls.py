"""A finished tool call, and the memory of those that came before it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from headway.guard.identity import FileWrite, digest, file_write, fingerprint, is_lookup
from headway.state import Kind

SHORTEST_COPY = 20  # characters; shorter files may be alike by chance


@dataclass(frozen=True)
class Call:
    tool: str
    args: Mapping[str, Any]
    kind: Kind
    results: Sequence[str] = ()  # digests of what it brought
    host: str = ""  # set where the failure is one site's
    tool_down: bool = False  # every provider behind the tool is out of use
    refused: bool = False  # never sent, because it was withdrawn

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.tool, self.args)

    @cached_property
    def outcome(self) -> str:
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
    """What earlier rounds asked and got. It grows with the run, so it is rebuilt from the log, not stored."""

    results: set[str] = field(default_factory=set)
    lookups: dict[str, Counter[str]] = field(default_factory=dict)  # fingerprint -> how often each outcome
    others: dict[str, Counter[str]] = field(default_factory=dict)  # the same, since a file last changed
    same_results: Counter[str] = field(default_factory=Counter)  # how often each outcome, from any call
    files: dict[str, str] = field(default_factory=dict)  # name -> digest of what was last put there
    first_names: dict[str, str] = field(default_factory=dict)  # digest -> the first file to hold it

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
        """How often this call has ended in each way."""
        return Counter(self._outcomes_by_call(call).get(call.fingerprint, {}))

    def has_new_results(self, call: Call) -> bool:
        return call.ok and not self.results.issuperset(call.results)

    def changes_a_file(self, call: Call) -> bool:
        return (
            call.ok and call.write is not None and self.files.get(call.write.name) != digest(call.write.text)
        )

    def duplicate_of(self, call: Call) -> str | None:
        """The other file that already holds what this call write."""
        if call.write is None or len(call.write.text) < SHORTEST_COPY:
            return None
        content = digest(call.write.text)
        name = self.first_names.get(content, call.write.name)
        return name if name != call.write.name and self.files[name] == content else None

    def _outcomes_by_call(self, call: Call) -> dict[str, Counter[str]]:
        return self.lookups if call.is_lookup else self.others
