"""Turns a worklist into the table that is stored."""

import math
from collections import Counter

from headway.assembly import AssembledTable, Cell, CellState
from headway.research.for_each.tables import empty_cell
from headway.research.for_each.worklist import Value, Worklist


def assemble(work: Worklist, stopped: str) -> AssembledTable:
    """`stopped` says why work is left, if any is."""
    plan, unfinished = work.plan, dict.fromkeys(reading["item"] for reading in work.to_read)
    rows, skimmed = [], 0
    for n, item in enumerate(plan["items"]):
        readings = work.readings[n]
        has_failed = any(each.failure and each.kind not in ("merge", "retry") for each in readings)
        missing: CellState = "unread" if n in unfinished else "unreadable" if has_failed else "not_stated"
        empty = empty_cell(missing)
        if sources := [*dict.fromkeys(source for each in readings for source in each.sources)]:
            empty["sources"] = sources
        names = [empty_cell("name") | {"text": text} for text in item["cells"]]
        for row in work.rows[n]:
            cells = [_cell(row[at]) if at in row else empty for at in range(len(plan["fields"]))]
            rows.append([*names, *cells])
            if missing == "not_stated" and not any(each.is_all for each in readings):
                skimmed += len(cells) - len(row)
    return AssembledTable(
        name=plan["name"],
        about=_about(work),
        columns=[*plan["columns"], *(field["name"] for field in plan["fields"])],
        rows=rows,
        unreadable=[
            each.step["text"]
            for readings in work.readings.values()
            for each in readings
            if each.failure and each.kind != "retry" and each.step
        ],
        unread=[plan["items"][n]["label"] for n in unfinished],
        stopped=stopped if unfinished else "",
        skimmed=skimmed,
        coverage=_coverage(work),
    )


def _cell(value: Value) -> Cell:
    verdict = value.verdict
    return Cell(
        state="value",
        text=value.text,
        claim=value.claim["text"],
        spans=(verdict and verdict["spans"]) or value.claim["cited"],
        verdict=verdict["verdict"] if verdict else "unchecked",
        reason=verdict["reason"] if verdict else "The verifier gave no verdict on it.",
    )


def _about(work: Worklist) -> str:
    plan = work.plan
    if not plan["whole"]:
        return plan["about"]
    pages = [page for readings in work.readings.values() for each in readings for page in each.pages]
    extent = f", pages {min(pages)} to {max(pages)}" if pages and len(plan["items"]) == 1 else ""
    return f"{'the entries in' if plan['kind'] == 'parts' else 'each of'} {plan['about']}, read whole{extent}"


def _coverage(work: Worklist) -> dict[str, float]:
    """Several items may have read the same passages of a source, so the one that read most counts."""
    coverage: dict[str, float] = {}
    for readings in work.readings.values():
        shares: Counter[str] = Counter()
        for each in readings:
            shares.update({} if each.failure else each.shares)
        for url, share in shares.items():
            coverage[url] = max(coverage.get(url, 0), min(1.0, math.floor(round(share, 6) * 1000) / 1000))
    return coverage
