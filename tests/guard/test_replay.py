import gzip
import json

import pytest

from headway.errors import UsageError
from headway.guard.replay import audit


def step(tool, observation, error=False, **args):
    return {"tool": tool, "args": args, "observation": observation, "error": error}


def stuck_at(tmp_path, steps):
    path = tmp_path / "runs.jsonl"
    path.write_text(json.dumps({"id": "one", "steps": steps}))
    (row,) = audit(path)
    return row["stuck_at"]


THROTTLED = [step("search", "Error: 429 Too Many Requests", True, query=f"wording {n}") for n in range(9)]
PAGES = [step("open", f"The text of page number {n}.", url=f"https://a.test/{n}") for n in range(40)]


def test_each_run_of_a_compressed_file_gets_a_row(tmp_path):
    runs = [{"id": "loop", "steps": THROTTLED}, {"id": "long", "steps": PAGES}, {"id": 3, "steps": []}]
    path = tmp_path / "runs.jsonl.gz"
    path.write_bytes(gzip.compress("\n\n".join(map(json.dumps, runs)).encode()))
    rows = list(audit(path))
    assert [(row["id"], row["stuck_at"]) for row in rows] == [("loop", 3), ("long", None), (3, None)]
    assert "throttled" in rows[0]["reason"]


def test_later_steps_do_not_change_the_flag(tmp_path):
    assert stuck_at(tmp_path, THROTTLED[:2]) is None
    assert stuck_at(tmp_path, THROTTLED[:3]) == stuck_at(tmp_path, THROTTLED[:3] + PAGES) == 3


def test_saving_one_table_under_a_second_name_is_flagged(tmp_path):
    table = "year,winner\n2018,France\n2022,Argentina"
    saves = [step("save", f"Saved {name}.", path=name, content=table) for name in ["a.csv", "b.csv", "c.csv"]]
    assert stuck_at(tmp_path, saves) == 2


def test_searches_that_keep_finding_nothing_are_flagged(tmp_path):
    assert stuck_at(tmp_path, [step("search", "No results.", query=f"try {n}") for n in range(6)]) == 4


def test_a_cut_through_a_surrogate_pair_is_still_a_run(tmp_path):
    assert stuck_at(tmp_path, [step("search", "cut \ud83d", query="a")] * 2) == 2


@pytest.mark.parametrize(
    "line",
    ["{", "[]", '{"id": "a"}', '{"id": "a", "steps": [{"tool": 1}]}', "[" * 5000],
    ids=lambda s: s[:20],
)
def test_a_malformed_line_is_named_with_the_remedy(tmp_path, line):
    path = tmp_path / "runs.jsonl"
    path.write_text('{"id": "fine", "steps": []}\n' + line)
    with pytest.raises(UsageError, match=r"Line 2 of .*one run a line"):
        list(audit(path))


@pytest.mark.parametrize(
    ("name", "content"),
    [("gone.jsonl", None), ("plain.gz", b"{}"), ("cut.gz", gzip.compress(b"{}")[:12]), ("x.jsonl", b"\xff")],
    ids=["missing", "not gzip", "cut short", "not UTF-8"],
)
def test_an_unreadable_file_is_a_usage_error(tmp_path, name, content):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=f"Cannot read .*{name}"):
        list(audit(tmp_path / name))
