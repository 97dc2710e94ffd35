"""Finds the rows at the end of a table that give statistics of the others, such as their mean or maximum."""

import math
from collections.abc import Sequence
from statistics import fmean, median

from headway.reading.data.ingest.figures import Line, Run
from headway.reading.data.ingest.sums import CONVINCING, Found, looks_of

_MOST_ROWS = 7
# These equal some row of the table, or a small number, so they often match by chance.
_COMMON = ("max", "min", "median", "count")


def statistics_at_end(lines: Sequence[Line], steps: Sequence[float]) -> list[Found]:
    """The longest run of last rows in which each is a different statistic of the rows above the run."""
    best: list[Found] = []
    for size in range(1, min(_MOST_ROWS, len(lines) - 2) + 1):
        data, tail = lines[:-size], lines[-size:]
        run = Run(len(steps), data[-1:])
        if looks_of(tail[0], run) == "series":
            break
        columns = [[v for line in data if (v := line.figures[i]) is not None] for i in range(len(steps))]
        known = list(map(_statistics, columns))
        named: dict[str, Found] = {}
        others = []
        for line in tail:
            fits = {
                name: score for name, score in _fits(line, columns, known, steps).items() if name not in named
            }
            if name := max(fits, key=lambda name: fits[name], default=""):
                named[name] = Found(line, "likely", fits[name], len(data))
            else:
                others.append(Found(line, "possible"))
        evidence = sum(each.evidence for each in named.values())
        # A lone maximum is only the top of a ranking, and a lone sum is looked for elsewhere.
        is_lone = len(named) < 2 and named.keys() <= {"sum", "max", "min"}
        if is_lone or len(others) > len(named) or evidence <= sum(each.evidence for each in best):
            continue
        if evidence > 2 * CONVINCING:
            best = [*(each._replace(certainty="sure") for each in named.values()), *others]
        elif not others and looks_of(tail[0], run) != "record" and _is_unusual(named, data):
            best = list(named.values())
    return best


def _statistics(values: list[float]) -> dict[str, float]:
    if len(set(values)) < 2:
        return {}
    mean = fmean(values)
    squares = math.fsum((value - mean) ** 2 for value in values)
    found = {"sum": math.fsum(values), "mean": mean, "median": median(values), "count": len(values)}
    found |= {"max": max(values), "min": min(values)}
    if len(values) > 2:
        found["deviation"] = math.sqrt(squares / len(values))
        found["sample deviation"] = math.sqrt(squares / (len(values) - 1))
    return found


def _fits(
    line: Line, columns: list[list[float]], known: list[dict[str, float]], steps: Sequence[float]
) -> dict[str, float]:
    """The statistics that the row gives in most of its columns, each with the digits that agree."""
    digits: dict[str, list[float]] = {}
    filled = 0
    for figure, values, statistics, step in zip(line.figures, columns, known, steps, strict=True):
        if figure is None or not statistics:
            continue
        filled += 1
        choices = (statistics["max"] - statistics["min"]) / step + 1
        for name, value in statistics.items():
            # Only a figure with a few digits can be told to be rounded.
            if abs(figure - value) <= (step * 0.501 if choices > 100 else abs(value) / 1e9):
                chances = (
                    min(choices, len(values) / (values.count(value) or 1)) if name in _COMMON else choices
                )
                digits.setdefault(name, []).append(math.log10(chances))
    return {name: sum(found) for name, found in digits.items() if 3 * len(found) > 2 * filled}


def _is_unusual(named: dict[str, Found], data: Sequence[Line]) -> bool:
    """Whether ordinary rows would seldom give these statistics."""
    if len(named) == 1:
        [(name, found)] = named.items()
        is_new = all(line.figures != found.line.figures for line in data)
        return name == "mean" and len(data) > 2 and is_new and (len(data) < 10 or found.evidence > 2)
    if named.keys() >= {"sum", "mean"} or named.keys() >= {"mean", "max", "min"}:
        return True
    return len(data) > 2 and (bool(named.keys() - _COMMON) or named.keys() >= {"max", "min"})
