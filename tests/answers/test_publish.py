import errno
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headway.answers.draft import Draft
from headway.answers.export.file_names import safe_name
from headway.answers.export.output_folder import publish
from headway.answers.export.report import report
from headway.errors import HeadwayError
from headway.state import no_usage
from headway.text.sanitize import plain
from tests.answers.samples import COPIED, EVIDENCE, WON, exported

FILES = {"answer.md": b"![Sales](my%20chart.png)", "my chart.png": b"png"}


class Killed(BaseException):
    pass


class Run:
    def __init__(self, folder):
        self.folder, self.written = folder, {}

    def remember(self, written):
        self.written = written

    def publish(self, files):
        return publish(self.folder, files, self.written, self.remember)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def listing(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_users_files_stay_and_links_follow_a_renamed_chart(out):
    (out / "my chart.png").write_bytes(b"mine")
    assert Run(out).publish(FILES)["my chart.png"].name == "my chart-2.png"
    expected = {"my chart.png": b"mine", "my chart-2.png": b"png", "answer.md": b"![Sales](my%20chart-2.png)"}
    assert listing(out) == expected


def test_the_report_and_the_answer_link_to_a_renamed_table(out):
    (out / "table.csv").write_bytes(b"mine")
    answer, files = exported(Draft(WON, tables=[COPIED]))
    page = report(answer, goal="", evidence=EVIDENCE, steps=[], usage=no_usage(), charts={})
    paths = Run(out).publish(files | {"report.html": page.encode()})
    for name in ("answer.md", "report.html"):
        assert b"table-2.csv" in paths[name].read_bytes() and b"table.csv" not in paths[name].read_bytes()


def test_a_run_replaces_its_own_file_until_the_user_edits_it(out):
    run = Run(out)
    run.publish({"a.txt": b"1"})
    run.publish({"a.txt": b"2"})
    assert listing(out) == {"a.txt": b"2"}
    (out / "a.txt").write_bytes(b"edited")
    run.publish({"a.txt": b"3"})
    run.publish({"a.txt": b"4"})
    assert listing(out) == {"a.txt": b"edited", "a-2.txt": b"4"}


@pytest.mark.parametrize("calls", [1, 2])
@pytest.mark.parametrize("saved", [False, True])
def test_a_kill_and_the_same_call_give_the_same_files_once(out, calls, saved):
    run, seen = Run(out), []

    def dying(written):
        seen.append(written)
        if saved or len(seen) < calls:
            run.remember(written)
        if len(seen) == calls:
            raise Killed

    with pytest.raises(Killed):
        publish(out, FILES, {}, dying)
    run.publish(FILES)
    assert listing(out) == FILES


def test_a_draft_that_a_kill_left_is_removed_though_the_content_has_changed(out):
    run, digest = Run(out), hashlib.sha256(b"before").hexdigest()
    run.remember({str(out / "report.html"): [digest]})
    (out / f".headway-{digest[:16]}-0000").write_bytes(b"bef")
    run.publish({"report.html": b"after"})
    assert [path.name for path in out.iterdir()] == ["report.html"]


def test_runs_that_share_a_folder_keep_out_of_each_others_way(out):
    with ThreadPoolExecutor(8) as pool:
        paths = list(pool.map(lambda n: Run(out).publish({"a.txt": b"%d" % (n % 2)})["a.txt"], range(8)))
    assert len(listing(out)) == 8
    assert [path.read_bytes() for path in paths] == [b"0", b"1"] * 4


def test_a_symlink_is_not_followed(out, tmp_path):
    (out / "a.txt").symlink_to(tmp_path / "elsewhere")
    assert Run(out).publish({"a.txt": b"1"})["a.txt"].name == "a-2.txt"
    assert not (tmp_path / "elsewhere").exists()


def refuse(code):
    def refusal(*_):
        raise OSError(code, os.strerror(code))

    return refusal


def test_a_disk_without_hard_links_works(out, monkeypatch):
    monkeypatch.setattr(os, "link", refuse(errno.EPERM))
    Run(out).publish(FILES)
    assert listing(out) == FILES


def test_a_full_disk_names_the_remedy_and_leaves_nothing_behind(out, monkeypatch):
    monkeypatch.setattr(os, "fsync", refuse(errno.ENOSPC))
    with pytest.raises(HeadwayError, match="Free some space"):
        Run(out).publish(FILES)
    assert listing(out) == {}


def test_a_folder_that_cannot_be_made_names_the_remedy(out):
    (out / "file").touch()
    with pytest.raises(HeadwayError, match="--out"):
        Run(out / "file").publish(FILES)


@given(st.text() | st.text("./\\ -~:aCON\0", max_size=8) | st.text("한. ", min_size=150))
def test_any_name_becomes_one_visible_file(name):
    safe = safe_name(name)
    assert safe and safe[0] not in ".-" and not set(safe) & set("/\\\0:") and len(safe.encode()) < 240
    assert safe_name(safe) == safe


def test_terminal_sequences_are_stripped_whole():
    assert plain("a\x1b[31mb\x1b]8;;http://x\x1b\\c\x9b2J\x07\u202e\td\r\n") == "abc\td\n"
