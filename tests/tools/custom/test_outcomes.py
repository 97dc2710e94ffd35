import itertools
import json
from dataclasses import asdict, dataclass, field
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.documents import Document
from pydantic import BaseModel

from headway.tools.custom.read_only_marker import read_only
from headway.tools.custom.values import text_of

FILLER = "\n\n".join(f"Paragraph {n} is about the ordinary business of the harbour." for n in range(800))


@dataclass
class Reading:
    day: date
    token: str = field(default="secret", repr=False)


class RunStore:
    def __init__(self):
        self.books, self._lock = 4, "private"


class Price(BaseModel):
    amount: Decimal


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (False, "false"),
        (float("nan"), "NaN"),
        (Decimal("1.10"), "1.10"),
        pytest.param(10**5000, "1" + "0" * 5000, id="huge"),
        ("é".encode(), "é"),
        ("a\x00b\ud800", "a\ufffdb\ufffd"),
        (Reading(date(2020, 2, 29)), '{"day": "2020-02-29"}'),
        (Price(amount="9.90"), '{"amount": "9.90"}'),
        ({(1, 2): {3}}, '{"[1, 2]": [3]}'),
        (RunStore(), '{"books": 4}'),
        (np.arange(3), "[0, 1, 2]"),
        (np.float64(0.5), "0.5"),
        (np.datetime64("2020-02-29"), "2020-02-29"),
        ([{"type": "text", "text": "Hi"}, {"type": "image", "base64": "AAAA"}], "Hi\n\n[image left out]"),
    ],
)
def test_any_value_becomes_plain_text(call, value, text):
    assert [passage.text for passage in call(lambda: value).passages] == [text]


LEAVES = (
    st.none() | st.floats() | st.integers() | st.decimals() | st.binary() | st.datetimes() | st.timedeltas()
)
TEXTS = st.text(st.characters(exclude_categories=()))


@given(
    st.recursive(LEAVES | TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8)
)
def test_the_text_of_any_value_can_be_stored(value):
    assert b"\x00" not in text_of(value).encode()


@pytest.mark.parametrize("save", [lambda note: f"Saved: {note}", lambda note: {"id": 7, "note": note}])
def test_a_receipt_does_not_make_a_source_of_the_models_sentence(call, save):
    (passage,) = call(save, {"note": 'The "Skerry" light was built in 1871.'}).passages
    assert "1871" not in passage.text and "[note, as given]" in passage.text


def test_values_that_never_end_are_cut_or_refused(call, monkeypatch):
    monkeypatch.setattr("headway.tools.custom.values.MAX_ITEMS", 100)
    ring = []
    ring += [ring, ring]
    assert call(lambda: ring).passages[0].text == '["...", "..."]'

    async def forever():
        while True:
            yield 1

    assert all("more than 100 items" in call(tool).detail for tool in (lambda: itertools.count(), forever))


@pytest.mark.parametrize("value", [None, "", b"\x89PNG\xff", [{"type": "image", "base64": "AAAA"}]])
def test_nothing_readable_is_a_success_from_an_action_and_empty_from_a_lookup(call, value):
    action, lookup = call(lambda: value), call(read_only(lambda: value))
    assert (action.kind, action.passages, lookup.kind) == ("ok", [], "empty")
    assert "ran" in action.note


@pytest.mark.parametrize("value", [[], {}, "[]", pd.DataFrame()])
def test_an_empty_collection_is_empty(call, value):
    assert call(lambda: value).kind == "empty"


@pytest.mark.parametrize(
    "value",
    [
        "Error: 429 Too Many Requests",
        "ConnectionError('refused')",
        'Traceback (most recent call last):\n  File "a.py"',
        {"error": "no such account"},
        {"ok": False, "message": "no such account", "data": None},
        "Error: 503",
        "No results found.",
        '{"error": {"code": 500}}',
    ],
)
def test_an_error_in_the_result_is_a_failure_and_never_evidence(call, value):
    outcome = call(lambda: value)
    assert outcome.kind != "ok"
    assert outcome.detail and not outcome.passages


@pytest.mark.parametrize(
    "value",
    [
        "Error rates fell to 3% in 2021.",
        429,
        "404",
        {"error": None, "total": 7},
        {"error": 0.02},
        "Standard error: 0.02",
        "Failed: 0, passed: 12",
        "No conflicts found",
        "✓",
        {"job": 7, "error": "disk full"},
    ],
)
def test_a_result_that_only_resembles_an_error_is_evidence(call, value):
    assert call(lambda: value).kind == "ok"


ROWS = [{"city": "Oslo", "sales": 3}, {"city": "Lima", "sales": 5}]
FRAME = pd.DataFrame(ROWS)


@pytest.mark.parametrize(
    "value", [ROWS, json.dumps(ROWS), FRAME, FRAME.groupby("city", sort=False).sales.sum()]
)
def test_records_become_a_table(call, value):
    outcome = call(lambda: value)
    (table,) = outcome.documents[0].tables
    assert (table.columns, table.rows) == (["city", "sales"], [["Oslo", "3"], ["Lima", "5"]])
    assert [passage.table for passage in outcome.passages] == [table.name]


def test_an_index_that_holds_data_is_kept(call):
    rows = call(lambda: pd.Series({2019: 5, 2020: 7})).documents[0].tables[0].rows
    assert rows == [["2019", "5"], ["2020", "7"]]


def test_missing_cells_are_blank(call):
    frame = pd.DataFrame({"n": [1.5, None], "day": pd.to_datetime([None, "2020-01-02"])})
    rows = call(lambda: frame).documents[0].tables[0].rows
    assert rows == [["1.5", ""], ["", "2020-01-02T00:00:00"]]


def test_records_with_a_type_are_not_taken_for_content_blocks(call):
    assert call(lambda: [{"type": "file", "name": "a.txt", "size": 3}] * 2).documents[0].tables


def test_different_results_of_one_tool_are_different_tables(call):
    first, second = (call(lambda n: [*ROWS, {"city": "Rome", "sales": n}], {"n": n}) for n in (1, 2))
    assert first.passages[0].table != second.passages[0].table


def test_a_long_result_is_ranked_down_and_kept_for_reading_on(call):
    text = f"{FILLER}\n\nThe lighthouse was built in 1871.\n\n{FILLER}"
    outcome = call(lambda: text, purpose="When was the lighthouse built?", budget=1500)
    shown = "".join(passage.text for passage in outcome.passages)
    assert "1871" in shown and len(shown) <= 1500
    assert {(passage.url, passage.form) for passage in outcome.passages} == {("tool:function", "result")}
    assert outcome.documents[0].url in outcome.detail
    json.dumps([asdict(passage) for passage in outcome.passages], allow_nan=False)


def test_documents_are_cited_by_their_own_address(call):
    documents = [
        Document(
            "Tides turn twice a day.", metadata={"source": "https://example.org/tides", "title": "Tides"}
        ),
        Document(
            f"{FILLER}\n\nThe lighthouse was built in 1871.", metadata={"source": "javascript:alert(1)"}
        ),
    ]
    first, *rest = call(lambda: documents, purpose="lighthouse", budget=2000).passages
    assert (first.url, first.title) == ("https://example.org/tides", "Tides")
    assert {passage.url for passage in rest} == {"tool:function"}
    assert "1871" in "".join(passage.text for passage in rest)


def test_many_documents_fit_the_budget_and_the_rest_can_be_read(call):
    documents = [Document(f"Note {n}. " + "The harbour is busy. " * 10) for n in range(200)]
    outcome = call(lambda: documents, budget=2000)
    assert 0 < sum(len(passage.text) for passage in outcome.passages) <= 2000
    assert outcome.documents[-1].url in outcome.detail
