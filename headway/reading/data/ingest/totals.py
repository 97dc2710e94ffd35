"""Finds a table's total rows by arithmetic alone, so in any language and position."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy

from headway.reading.data.ingest.figures import Line, Run
from headway.reading.data.ingest.summary_rows import statistics_at_end
from headway.reading.data.ingest.sums import CONVINCING, Found, grand_total, hierarchy, looks_of, subtotals

_GROUPS_TRIED = 4  # if the first groups of a table have no totals, the rest are not searched


def totals_among(lines: Sequence[Line], steps: Sequence[float]) -> list[Found]:
    """The rows that are, or may be, totals or statistics of other rows, in the table's order."""
    found = _in_one_series(lines, steps)
    for column in range(len(lines[0].labels) if lines else 0):
        found += _in_each_group(_without(found, lines), steps, column)
    found += _with_the_same_label(found, lines)
    return _in_order(found)


def totals_in_stream(lines: Iterator[Line], steps: Sequence[float], count: int) -> list[Found]:
    """For a table too long to hold: the totals that follow their rows, and one in the first or last row."""
    first, between = next(lines), Run(len(steps))
    found: list[Found] = []
    last = first

    def added_up() -> Iterator[Line]:
        nonlocal last
        yield first
        for line in lines:
            if last is not first and not (found and found[-1].line is last):
                between.add(last)
            yield (last := line)

    for each in subtotals(added_up(), steps, count):
        if each.certainty != "possible":
            found.append(each)  # `added_up` reads this list while it grows
    above, below = deepcopy(between), between
    above.add(first)
    if not (found and found[-1].line is last):
        below.add(last)
    ends = (grand_total(last, above, steps), grand_total(first, below, steps))
    return _in_order([*found, *filter(None, ends)])


def repeated_total(found: Sequence[Found], lines: Sequence[Line], steps: Sequence[float]) -> Line | None:
    """A total that the data adds up to more than once, as when it is given by age and again by region."""
    data = _without(found, lines)
    totals = [each for each in found if each.certainty != "possible" and each.terms > 1]
    widest = sorted(totals, key=lambda each: -each.terms)[:3]
    return next(
        (each.line for each in widest if _breakdowns(each.line, data, steps, each.evidence / 10)), None
    )


def _breakdowns(total: Line, lines: Sequence[Line], steps: Sequence[float], least: float = 0) -> float:
    """The evidence that two or more successive groups each add up to this total, with at least that much."""
    run, since_heading, matches = Run(len(steps)), Run(len(steps)), []
    for line in lines:
        if not line.has_figures:
            since_heading = Run(len(steps))
            continue
        run.add(line)
        since_heading.add(line)
        tried = (each.match(total, steps) for each in (run, since_heading) if each.rows > 1)
        if match := next((match for match in tried if match and match.evidence > max(least, 0.7)), None):
            matches.append(match.evidence)
            run, since_heading = Run(len(steps)), Run(len(steps))
    return sum(matches) if len(matches) > 1 else 0


def _in_order(found: Iterable[Found]) -> list[Found]:
    ranked = sorted(found, key=lambda each: ("possible", "likely", "sure").index(each.certainty))
    return sorted({each.line.number: each for each in ranked}.values(), key=lambda each: each.line.number)


def _without(found: Iterable[Found], lines: Sequence[Line]) -> list[Line]:
    apart = {each.line.number for each in found if each.certainty != "possible"}
    return [line for line in lines if line.number not in apart]


def _weight(found: list[Found]) -> float:
    return sum(each.evidence + 0.1 for each in found if each.certainty != "possible")


def _in_one_series(lines: Sequence[Line], steps: Sequence[float]) -> list[Found]:
    filled = [line for line in lines if line.has_figures]
    if len(filled) < 2:
        return []
    statistics = statistics_at_end(filled, steps)
    readings = [_sums(lines, steps)]
    if statistics:
        readings.append(statistics + _sums(_without(statistics, lines), steps))
    # A formula over a whole column takes in any totals above it, so the rows above it are also tried alone.
    if len(filled) > 3 and (whole := Run(len(steps), filled[:-1])).match(filled[-1], steps):
        total = grand_total(filled[-1], whole, steps)
        inner = _in_one_series([line for line in lines if line is not filled[-1]], steps)
        if (
            total
            and total.certainty != "possible"
            and (len(inner) > 1 or any(each.terms == len(filled) - 2 for each in inner))
        ):
            readings.append([total, *inner])
    return max(readings, key=_weight)


def _sums(lines: Sequence[Line], steps: Sequence[float]) -> list[Found]:
    """Takes totals to be below their rows or above them, whichever explains more. Then tries both ends."""
    below, above = (list(subtotals(order, steps, len(lines))) for order in (lines, lines[::-1]))
    readings = [below, above, hierarchy(lines, steps), hierarchy(lines[::-1], steps)]
    found = list(max(readings, key=_weight))
    if not _weight(found):
        found = below + above
    for end in (-1, 0):
        if total := _at_end(end, found, lines, steps):
            # Its terms are data, so any sum among them that is only possible is a coincidence.
            found = [each for each in found if each.certainty != "possible" or total.certainty == "possible"]
            found.append(total)
    return found


def _at_end(end: int, found: list[Found], lines: Sequence[Line], steps: Sequence[float]) -> Found | None:
    """The first (0) or last (-1) row with figures, if it may be the total of all the others."""
    filled = [line for line in lines if line.has_figures]
    data = _without(found, filled)
    if len(data) < 2 or (line := data[end]) is not filled[end]:
        return None
    run = Run(len(steps), data[:-1] if end else data[:0:-1])
    total = grand_total(line, run, steps)
    if not total and looks_of(line, run) != "series":
        rest = [other for other in _without(found, lines) if other is not line]
        if evidence := _breakdowns(line, rest, steps):
            return Found(line, "sure" if evidence > CONVINCING else "likely", evidence, len(rest))
    # In a short ranking, such as 30, 20 and 10, the first figure is often the sum of the others.
    is_ranking = len(data) == 3 and all(
        (a or 0) >= (b or 0) for a, b in zip(data[1].figures, data[2].figures, strict=True)
    )
    if total and total.certainty == "likely" and total.evidence < 1 and not end and is_ranking:
        return total._replace(certainty="possible")
    return total


def _in_each_group(lines: Sequence[Line], steps: Sequence[float], column: int) -> list[Found]:
    """Totals in a table that lists the same labels again for each year, sex or the like.

    `column` is the place of those labels. A label counts if it is a total in most groups.
    """
    names = {line.labels[column] for line in lines}
    # A label that follows from this one, such as a country's code, does not make a group.
    others = [
        other
        for other in range(len(lines[0].labels) if lines else 0)
        if len({(line.labels[column], line.labels[other]) for line in lines}) > len(names)
    ]
    groups: dict[tuple[str, ...], list[Line]] = defaultdict(list)
    for line in lines if others else ():
        groups[tuple(line.labels[other] for other in others)].append(
            line._replace(labels=[line.labels[column]], lacks=0)
        )
    lists = [group for group in groups.values() if len({line.labels[0] for line in group}) == len(group) > 2]
    by_label: dict[str, list[Found]] = defaultdict(list)
    for tried, group in enumerate(lists):
        if tried == _GROUPS_TRIED and not by_label:
            break
        for each in _sums(group, steps):
            if each.certainty != "possible" and each.evidence:
                by_label[each.line.labels[0]].append(each)
    uses = Counter(line.labels[column] for line in lines)
    whole = {line.number: line for line in lines}
    return [
        Found(whole[each.line.number], "sure" if _weight(found) > CONVINCING else "likely", each.evidence)
        for label, found in by_label.items()
        if len(found) > 1 and 2 * len(found) >= uses[label]
        for each in found
    ]


def _with_the_same_label(found: list[Found], lines: Sequence[Line]) -> list[Found]:
    """The rest of the rows with a label that is mostly on totals, such as a subtotal that does not add up."""
    rest = [line for line in _without(found, lines) if line.has_figures]
    more = []
    for column in range(len(lines[0].labels) if lines else 0):
        totals = Counter(each.line.labels[column] for each in _in_order(found) if each.certainty == "sure")
        others = Counter(line.labels[column] for line in rest)
        labels = {label for label, count in totals.items() if label and count >= 2 * others[label]}
        more += [
            Found(line, "sure" if totals[line.labels[column]] > 1 else "likely")
            for line in rest
            if line.labels[column] in labels
        ]
    return more
