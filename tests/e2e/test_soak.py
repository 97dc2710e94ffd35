"""A short soak: three requests in ten fail, to providers, pages and the model alike."""

from dataclasses import replace

from benchmarks.soak import SCENARIOS, soak


def test_runs_end_with_a_reason_and_mostly_sourced_while_one_provider_stays_up(tmp_path):
    results = soak(replace(SCENARIOS["one-stays-up"], hangs=False), 20, tmp_path)
    assert sum(result.failed for result in results) > 0.2 * sum(result.requests for result in results)
    assert [result.seed for result in results if not result.run.reason] == []
    assert all(result.sourced for result in results if result.run.status == "complete")
    assert sum(result.sourced for result in results) >= 18
