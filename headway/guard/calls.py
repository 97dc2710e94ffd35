"""A finished tool call, and the memory of those that came before it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from headway.guard.arguments import is_lookup, saved_content
from headway.guard.identity import digest, fingerprint
from headway.state import Kind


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

    @property
    def ok(self) -> bool:
        return self.kind == "ok" and not self.refused

    def __str__(self) -> str:
        text = f"{self.tool}({', '.join(f'{name}={value!r}' for name, value in self.args.items())})"
        return text if len(text) <= 120 else f"{text[:118]}…)"


@dataclass
class Seen:
    """What earlier rounds asked and got. It grows with the run, so it is rebuilt from the log, not stored."""

    results: set[str] = field(default_factory=set)
    lookups: dict[str, Counter[str]] = field(default_factory=dict)  # fingerprint -> how often each outcome
    others: dict[str, Counter[str]] = field(default_factory=dict)  # the same, since a file last changed

    def add(self, call: Call) -> None:
        if call.refused:
            return
        if self.changes_a_file(call):
            self.others.clear()
        self._book(call).setdefault(call.fingerprint, Counter())[call.outcome] += 1
        if call.ok:
            self.results.update(call.results)

    def outcomes(self, call: Call) -> Counter[str]:
        """How often this call has ended in each way."""
        return Counter(self._book(call).get(call.fingerprint, {}))

    def is_news(self, call: Call) -> bool:
        return call.ok and not self.results.issuperset(call.results)

    def changes_a_file(self, call: Call) -> bool:
        return self.is_news(call) and saved_content(call.args) is not None

    def _book(self, call: Call) -> dict[str, Counter[str]]:
        return self.lookups if is_lookup(call.tool, call.args) else self.others
