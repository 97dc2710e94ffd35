"""Finds the rows that are the sum of the rows above them. Given the rows in reverse, it looks below."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from headway.reading.data.ingest.figures import Line, Match, Run, series_of

CONVINCING = 3  # digits of agreement, which chance gives one time in a thousand
_MOST_RUNS = 10

# sure and likely rows are set apart. A possible one stays among the data.
Certainty = Literal["sure", "likely", "possible"]

# unlabelled: it lacks a label that each of the others has, as a total lacks a date or a rank.
# series: its labels only continue theirs, as 2024 follows 2023. Only a long match makes such a row a total.
# record: it is labelled as fully as any other row. named: it has one name of its own.
Looks = Literal["unlabelled", "series", "record", "named"]


class Found(NamedTuple):
    line: Line
    certainty: Certainty
    evidence: float = 0
    terms: int = 0  # the number of rows that it sums up


def looks_of(line: Line, run: Run) -> Looks:
    """How the row's labels compare with those of the rows that it may sum up."""
    new: list[tuple[str, str]] = []
    for other in filter(None, (run.last, run.first)):
        new = new or [
            pair for pair in zip(line.labels, other.labels, strict=True) if pair[0] not in ("", pair[1])
        ]
    lacks = line.lacks & ~run.lacks
    if lacks & 1 if len(new) > 1 else lacks:
        return "unlabelled"
    continued = [own for own, other in new if series_of(own) and series_of(own) == series_of(other)]
    if continued and len(continued) == len(new):
        return "series"
    return "record" if continued or len(new) != 1 else "named"


def _is_overwhelming(match: Match, run: Run) -> bool:
    """Whether the figures outweigh a label that only continues a series, as the ages 0-14 follow 10-14."""
    return match.evidence > 2 * CONVINCING and run.rows > 1 and (run.rows > 2 or match.columns > 1)


def subtotals(lines: Iterable[Line], steps: Sequence[float], count: int) -> Iterator[Found]:
    """The sums that stand on their own evidence, in a table of `count` rows. It takes constant memory."""
    runs, seen = _Runs(len(steps)), False
    for line in lines:
        found = None
        for run, match in runs.matches(line, steps):
            if (looks := looks_of(line, run)) == "series" and not _is_overwhelming(match, run):
                continue
            # The more runs of this length a table has, the more chances there are of a coincidence.
            needed = math.log10(count / run.rows)
            marked = looks == "unlabelled" and (match.complete or match.evidence > 2)
            convincing = match.evidence > needed + CONVINCING and (run.rows > 2 or match.columns > 1)
            if run.rows == 1:  # a copy of the row above it
                accepted = (seen and run is runs.after_total and convincing) or (
                    marked and not any(line.labels)
                )
            else:
                accepted = convincing or (marked and match.evidence > max(needed - 1.2, 0.2))
            if accepted:
                found, seen = Found(line, "sure", match.evidence + marked, run.rows), True
                runs.close(run)
                break
            if run.rows > 1 and match.complete and match.evidence > needed - 0.4 + 2 * (looks == "record"):
                found = Found(line, "possible")
        if found:
            yield found
        if not found or found.certainty == "possible":
            runs.add(line)


def hierarchy(lines: Sequence[Line], steps: Sequence[float]) -> list[Found]:
    """Sums that may each be chance, but that together account for every row. Otherwise none."""
    runs = _Runs(len(steps))
    found: list[Found] = []
    data: list[Line] = []
    groups: list[range] = []  # for each outermost total so far, the places in `data` of its rows
    for line in lines:
        # Only a grand total may repeat the total before it.
        repeats = found and found[-1].line.figures == line.figures and line is not lines[-1]
        for run, match in [] if repeats and groups[-1].stop == len(data) else runs.matches(line, steps):
            if (match.complete or match.evidence > 1) and looks_of(line, run) != "series":
                found.append(Found(line, "likely", match.evidence, run.rows))
                runs.close(run)
                start, inner = len(data) - run.rows, 0
                while groups and groups[-1].start >= start:
                    inner += len(groups.pop())
                if 0 < 2 * inner < run.rows:  # a total cannot vouch for a few stray sums among its rows
                    return []
                groups.append(range(start, len(data)))
                break
        else:
            runs.add(line)
            data += [line] * line.has_figures
    loose = sorted(set(range(len(data))).difference(*groups))
    if found and loose == [0] and (top := Run(len(steps), data[1:]).match(data[0], steps)):
        found, loose = [*found, Found(data[0], "likely", top.evidence, len(data) - 1)], []
    different = {(each.terms, *each.line.figures) for each in found}
    sums = sum(each.terms > 1 for each in found)
    if loose or not sums or len(different) < (2 if sums > 1 else 3):
        return []
    sure = sum(each.evidence for each in found) > CONVINCING
    return [each._replace(certainty="sure") for each in found] if sure else found


def grand_total(line: Line, run: Run, steps: Sequence[float]) -> Found | None:
    """What a table's first or last row is, given the sums of all its other rows."""
    match, looks = run.match(line, steps), looks_of(line, run)
    if looks == "series" and not (match and _is_overwhelming(match, run)):
        return None
    marked = looks == "unlabelled"
    is_last = run.last is not None and run.last.number < line.number
    if match and run.rows == 1:
        is_likely = match.columns > 2 or (marked and line.lacks & 1)
        return None if looks == "record" else Found(line, "likely" if is_likely else "possible", terms=1)
    if match and (match.evidence > CONVINCING or marked):
        sure = marked or run.rows > 2 or match.columns > 1
        return Found(line, "sure" if sure else "likely", match.evidence, run.rows)
    if match and (match.complete or match.evidence > 0.5 or (looks == "named" and is_last and run.rows > 2)):
        is_likely = looks == "named" or (match.evidence > 2 and run.rows > 2)
        return Found(line, "likely" if is_likely else "possible", match.evidence, run.rows)
    # The total of a list that leaves out some items, or has a wrong figure, is only near the sum or above it.
    columns = zip(line.figures, run.sums, run.largest, run.terms, strict=True)
    ratios = [
        figure / total if figure > largest else 0
        for figure, total, largest, terms in columns
        if figure and total > 0 and terms > 1
    ]

    def mostly(low: float, high: float = math.inf) -> bool:
        return 2 * sum(low < ratio < high for ratio in ratios) >= len(ratios) > 0

    if marked and run.rows > 2 and mostly(0.7):
        return Found(line, "likely", terms=run.rows)
    if looks != "named":
        return None
    if (run.rows > 9 and mostly(0.9)) or (run.rows > 2 and mostly(0.95, 1.05)):
        return Found(line, "possible")
    # Subtotals that were not found may double or treble the sum, but no other row comes near the total.
    is_far_larger = all((a or 0) > 1.5 * b for a, b in zip(line.figures, run.largest, strict=True))
    if is_last and mostly(0.3) and ((is_far_larger and run.rows > 3) or (len(ratios) > 2 and run.rows > 9)):
        return Found(line, "possible")
    return None


class _Runs:
    """The sums since each place where a group may start: the top, a heading, a new label, or a total."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._runs = [Run(width)]
        self._above: list[Line] = []
        self.after_total: Run | None = None

    def matches(self, line: Line, steps: Sequence[float]) -> list[tuple[Run, Match]]:
        """The runs that the row sums up, best first."""
        found = [(run, match) for run in self._runs if run.rows and (match := run.match(line, steps))]
        found = [(run, match) for run, match in found if not match.slight]
        return sorted(found, key=lambda pair: (not pair[1].complete, -pair[1].evidence))

    def add(self, line: Line) -> None:
        if not line.has_figures:
            self._open()
            return
        first_labels = [other.labels[:1] for other in self._above]
        # The first row may be a grand total, so a group may also start at the second.
        if len(self._above) == 1 or (self._above and first_labels[0] == first_labels[1] != line.labels[:1]):
            self._open()
        for run in self._runs:
            run.add(line)
        self._above = [*self._above[-1:], line]

    def close(self, run: Run) -> None:
        """Records that a total sums up this run. No later group can start inside it."""
        del self._runs[self._runs.index(run) + 1 :]
        self._open()
        self.after_total = self._runs[-1]

    def _open(self) -> None:
        if self._runs[-1].rows:
            self._runs.append(Run(self._width))
        if len(self._runs) > _MOST_RUNS:
            self._runs.pop(_MOST_RUNS // 2)
