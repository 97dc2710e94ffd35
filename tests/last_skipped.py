"""A pytest plugin. `--last-skipped` reruns only the tests that were skipped, and fails on any skip."""

import pytest

CACHE_KEY = "headway/skipped"


def pytest_addoption(parser):
    parser.addoption("--last-skipped", action="store_true", help="Rerun the skipped tests; a skip fails.")


def pytest_configure(config):
    if getattr(config, "cache", None) and not hasattr(config, "workerinput"):
        plugin = Rerun if config.getoption("--last-skipped") else Record
        config.pluginmanager.register(plugin(config.cache))


class Record:
    """Keeps the ids of skipped tests and modules in pytest's cache."""

    def __init__(self, cache):
        self.cache, self.skipped, self.passed = cache, set(), set()

    def pytest_collectreport(self, report):
        if report.skipped:
            self.skipped.add(report.nodeid)

    def pytest_runtest_logreport(self, report):
        if report.skipped and not hasattr(report, "wasxfail"):
            self.skipped.add(report.nodeid)
        elif report.when == "call":
            self.passed |= {report.nodeid, report.nodeid.partition("::")[0]}

    def pytest_sessionfinish(self):
        self.cache.set(CACHE_KEY, sorted(set(self.cache.get(CACHE_KEY, [])) - self.passed | self.skipped))


class Rerun:
    def __init__(self, cache):
        self.wanted = set(cache.get(CACHE_KEY, []))

    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if self.wanted & {item.nodeid, item.nodeid.partition("::")[0]}]

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self):
        return failed_if_skipped((yield))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        return failed_if_skipped((yield))

    def pytest_sessionfinish(self, session, exitstatus):
        if exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and not self.wanted:
            session.exitstatus = pytest.ExitCode.OK


def failed_if_skipped(report):
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"It must not be skipped here. {report.longrepr[2]}"
    return report
