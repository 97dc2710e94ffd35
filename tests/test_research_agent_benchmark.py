"""The comparison with other research agents counts and judges all of them alike."""

import json
from types import SimpleNamespace

import httpx
import pytest

from benchmarks.research_agents.judging import preference, support
from benchmarks.research_agents.judging.reports import Report, Source
from benchmarks.research_agents.meter import Endpoint, Meter
from benchmarks.research_agents.scripted import ScriptedModel
from tests.standins.model import completion, prompt_of
from tests.standins.server import Server

BODY = """# Lakes

Lakes vary. Li et al. found 7.5 m in the north {0}. It is cold. {0} So we left.

| lake | depth | source |
| --- | --- | --- |
| Ness | 230 m {0} | |
| Tay | 150 m | {0} |

## References

1. Lakes {0}
"""
HEADWAY = Report(BODY.format("[[1, p. 4]]") + "\n[1, p. 4]: file:///docs/deep%20lakes.pdf#page=4\n")
GPT_RESEARCHER = Report(BODY.format("([Li et al., 2020](deep%20lakes.pdf))"))
PAPER_QA = Report(BODY.format("(Li2020 pages 4-5)"), {"Li2020": "deep lakes.pdf"})


@pytest.mark.parametrize(("report", "pages"), [(HEADWAY, (4,)), (GPT_RESEARCHER, ()), (PAPER_QA, (4, 5))])
def test_each_style_of_citation_gives_the_same_claims(report, pages):
    assert [claim.text for claim in report.claims()] == [
        "Li et al. found 7.5 m in the north.",
        "It is cold.",
        "230 m",
        "lake: Tay; depth: 150 m",
    ]
    assert {claim.sources for claim in report.claims()} == {(Source("deep lakes.pdf", pages),)}
    assert report.uncited() == HEADWAY.uncited()


def test_a_streamed_call_is_counted_like_a_plain_one():
    with ScriptedModel() as model, Meter(Endpoint(f"{model.url}/v1", "m")) as meter:
        for stream in (False, True):
            body = {"messages": [{"role": "user", "content": "Hello"}], "stream": stream}
            httpx.post(f"{meter.url}/v1/chat/completions", json=body).raise_for_status()
        assert meter.totals() == {"calls": 2, "input_tokens": 6, "output_tokens": 4}
        meter.waits = [(1, 4), (2, 3), (3, 5), (7, 8)]
        assert meter.model_seconds() == 5


def test_a_judge_that_always_prefers_the_first_report_prefers_each_system_once(tmp_path):
    for name in ("headway", "paper-qa"):
        (tmp_path / name / "reports").mkdir(parents=True)
        result = {"goal": "Describe lakes.", "answer": f"Written by {name}."}
        (tmp_path / name / "reports/1.json").write_text(json.dumps(result))
    reply = {name: {"reason": "It is first.", "better": "A"} for name in preference.Comparison.model_fields}
    with Server(lambda request: completion(reply)) as judge:
        ours, peers = tmp_path / "headway", [tmp_path / "paper-qa"]
        rows = list(preference.compare_all(ours, peers, ["1"], [1, 2], Endpoint(judge.url, "m"), seed=0))
    assert [row["overall"]["better"] for row in rows] == ["headway", "paper-qa"]
    assert all(prompt_of(request).count("Written by the system.") == 2 for request in judge.requests)


def test_partial_support_and_a_missing_page_count_against_a_report():
    page = ("deep lakes.pdf", 4)

    def cited(claim):
        return [] if claim.text.startswith("Li") else [page]

    pages = SimpleNamespace(text={page: "Loch Ness is 230 m deep."}, all_behind=cited)
    drawn = [support.Sampled("r", claim, cited(claim)) for claim in HEADWAY.claims()]
    verdicts = enumerate(["partly", "supported", "supported"], 1)
    reply = {f"claim_{n}": {"reason": "So it says.", "verdict": verdict} for n, verdict in verdicts}
    with Server(lambda request: completion(reply)) as judge:
        rows = list(support.judge_all(drawn, pages, Endpoint(judge.url, "m"), 10_000))
    assert [prompt_of(request).count("Loch Ness is") for request in judge.requests] == [1]
    summary = support.summary("r", HEADWAY, rows)
    assert (summary["share"], summary["estimated supported"]) == ("50%", 2)
    assert summary["beyond page 1"] == ["deep lakes.pdf"]


def test_a_citation_with_no_page_that_fails_is_judged_on_its_whole_document():
    text = {("deep lakes.pdf", 1): "Lakes.", ("deep lakes.pdf", 2): "It is cold."}
    pages = SimpleNamespace(text=text, all_behind=lambda claim: [*text])
    drawn = [support.Sampled("r", GPT_RESEARCHER.claims()[1], [("deep lakes.pdf", 1)])]

    def respond(request):
        verdict = "supported" if 'id="P2"' in prompt_of(request) else "unsupported"
        return completion({"claim_1": {"reason": "See the pages.", "verdict": verdict}})

    with Server(respond) as judge:
        rows = list(support.judge_all(drawn, pages, Endpoint(judge.url, "m"), 10_000))
    assert [(row["verdict"], row["second_look"]) for row in rows] == [("supported", True)]


def test_a_list_of_contents_and_a_link_to_an_export_are_no_citations():
    assert Report("- [Depth](#depth)\n\n## Depth\n\nAll are in [`table.csv`](table.csv).").claims() == []


def test_a_reference_link_reads_and_counts_as_an_inline_one():
    inline = Report("Writes wait ([Lee, 2010](log.pdf)).")
    by_label = Report("Writes wait ([Lee, 2010][log]).\n\n[log]: log.pdf")
    assert by_label.unnamed() == inline.unnamed() == "Writes wait (Lee, 2010)."
    assert [claim.sources[0].file for claim in by_label.claims()] == ["log.pdf"]


def test_a_section_after_the_source_list_is_part_of_the_report():
    report = Report("Writes wait.\n\n## References\n\n- [Logs](log.pdf)\n\n## Next\n\nMeasure them.")
    assert (report.words(), report.claims()) == (5, [])
