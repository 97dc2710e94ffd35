"""Files for programs: JSON, code and bare values. Each stays valid, and clean unless it needs a warning."""

import json
import re
from dataclasses import dataclass
from typing import Any

from headway.answers.claim_checker import ClaimChecker
from headway.answers.claims import ClaimVerdict, Flag
from headway.answers.labels import Labels
from headway.answers.markdown.citation_markers import CitationMarkers, take_markers
from headway.text.sanitize import plain

_COMMENTS = {
    **dict.fromkeys([".py", ".sh", ".r", ".rb", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".ps1"], "# {}"),
    **dict.fromkeys(
        [".js", ".ts", ".java", ".c", ".h", ".cpp", ".cs", ".go", ".rs", ".css", ".sql"], "/* {} */"
    ),
    **dict.fromkeys([".xml", ".svg"], "<!-- {} -->"),
    **dict.fromkeys([".tex", ".bib"], "% {}"),
}
_BARE = re.compile(
    r"[-+\d\s.,:;%/]++|"
    r"(?![#>|]|[-*] |\d+[.)] )(?:[!-~]{1,200}|[^\s。]{1,16}(?: [^\s。]{1,16}){0,2})(?<![.!?])"
)
_WITHHELD = object()


def is_bare(text: str, checker: ClaimChecker) -> bool:
    """Whether every line is a value, such as a number or a name, rather than a sentence."""
    lines = take_markers(text, checker.evidence)[0].split("\n")
    return all(_BARE.fullmatch(line.strip()) for line in lines if line.strip())


@dataclass(eq=False)
class Lines:
    lines: list[tuple[str, ClaimVerdict]]
    suffix: str

    def text(self, labels: Labels, *, unbacked: bool) -> str:
        comment = _COMMENTS.get(self.suffix)
        out, warnings = [], []
        for number, (line, verdict) in enumerate(self.lines, 1):
            label = getattr(labels, verdict.flag) if verdict.flag else ""
            out.append(f"{line}  [{label}]" if label and not comment else line)
            if label and comment:  # on the line itself, a comment might land inside a string
                warnings.append(f"line {number}: {label}")
        if unbacked:
            warnings.append(labels.unbacked)
        return "\n".join([*out, *map((comment or "[{}]").format, warnings)]) + "\n"


@dataclass(frozen=True)
class _Flagged:
    value: Any
    flag: Flag


class Json:
    """A record that needs a warning gains the key "unverified"; a lone value becomes such a record."""

    def __init__(self, text: str, checker: ClaimChecker, around: CitationMarkers) -> None:
        data = json.loads(text)
        json.dumps(data, allow_nan=False)  # Python reads NaN, which is not JSON
        self._checker, self._around = checker, around
        checked = self._check(data, "")
        self._data = None if checked is _WITHHELD else checked

    def text(self, labels: Labels, *, unbacked: bool) -> str:
        def labelled(item: _Flagged) -> dict[str, Any]:
            record = item.value if isinstance(item.value, dict) else {"value": item.value}
            return {**record, "unverified": getattr(labels, item.flag)}

        text = json.dumps(self._data, ensure_ascii=False, indent=2, default=labelled)
        if unbacked and '"unverified":' not in text:
            text = json.dumps(labelled(_Flagged(self._data, "memory")), ensure_ascii=False, indent=2)
        return text + "\n"

    def _check(self, value: Any, key: str, *, listed: bool = False) -> Any:
        if isinstance(value, list):
            items = (self._check(item, key, listed=True) for item in value)
            return [item for item in items if item is not _WITHHELD]
        if isinstance(value, dict) and listed:
            return self._record(value)
        if isinstance(value, dict):
            pairs = ((name, self._check(item, f"{key} {name}")) for name, item in value.items())
            return {name: item for name, item in pairs if item is not _WITHHELD}
        said = f"{key.replace('_', ' ').strip()}: {_cell(value)}" if key else _cell(value)
        return _judged(
            self._clean(value), self._checker.sentence(self._checker.read_literal(said), self._around)
        )

    def _record(self, record: dict[str, Any]) -> Any:
        flat = {name: value for name, value in record.items() if not isinstance(value, dict | list)}
        cells = [self._checker.read_literal(_cell(value)) for value in flat.values()]
        verdict = self._checker.row(cells, list(flat), self._around, json.dumps(flat, ensure_ascii=False))
        checked = {
            name: self._clean(value) if name in flat else self._check(value, name)
            for name, value in record.items()
        }
        return _judged(checked, verdict)

    def _clean(self, value: Any) -> Any:
        return take_markers(plain(value), self._checker.evidence)[0] if isinstance(value, str) else value


def _cell(value: Any) -> str:
    return "" if value is None or isinstance(value, bool) else plain(str(value))


def _judged(value: Any, verdict: ClaimVerdict) -> Any:
    return _WITHHELD if verdict.withheld else _Flagged(value, verdict.flag) if verdict.flag else value
