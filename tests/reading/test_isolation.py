import operator
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest

from headway.reading import Unreadable, isolation
from headway.reading.isolation import isolated
from headway.reading.loading import load_many

RTF = rb"{\rtf1 The fee is 100.}"


def test_a_worker_is_another_process_and_is_used_again():
    assert os.getpid() != isolated(os.getpid, "a.pdf") == isolated(os.getpid, "b.pdf")


@pytest.mark.parametrize(
    ("code", "seconds", "message"),
    [
        ("import os; os._exit(9)", 20, "a.pdf made its reader crash"),
        ("import time; time.sleep(100)", 0.05, "a.pdf made its reader crash or hang"),
        ("import re; re.match('(a*)*b', 'a' * 99)", 0.1, "a.pdf (takes more than|made its reader)"),
        ("import time; held = b'x' * 400_000_000; time.sleep(100)", 20, "a.pdf needs more than 0.3 GB"),
        ("print('noise'); raise KeyError('glyph')", 20, "a.pdf could not be read.*glyph"),
    ],
)
def test_a_reader_that_fails_costs_only_its_file(monkeypatch, code, seconds, message):
    monkeypatch.setattr(isolation, "MEMORY_LIMIT", 300_000_000)
    isolation.end_idle()
    with pytest.raises(Unreadable, match=message):
        isolated(partial(exec, code, {}), "a.pdf", seconds)
    assert isolated(partial(operator.add, 1, 2), "b.pdf") == 3


def test_a_call_in_another_thread_can_be_interrupted():
    with ThreadPoolExecutor(1) as pool:
        thread = pool.submit(threading.get_ident).result()
        job = pool.submit(isolated, partial(time.sleep, 1000), "a.pdf")
        while not wait([job], timeout=0.05).done:
            isolation.interrupt([thread])
    assert isinstance(job.exception(), Unreadable)


def test_many_files_each_give_their_result_or_their_failure(tmp_path):
    contents = {"a.rtf": RTF, "b.txt": b"Text.", "c.pdf": b"%PDF-1.4 cut"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    results = dict(load_many([str(tmp_path / name) for name in [*contents, "gone.txt"]], slice))
    good, text, cut, gone = (results[path] for path in sorted(results))
    assert (good.stop.excerpt(), text.stop.excerpt()) == ("The fee is 100.", "Text.")
    assert (cut.kind, gone.kind) == ("broken", "not_found")


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "a.rtf").write_bytes(RTF)
    (tmp_path / "script.py").write_text("from headway.reading import load\nprint(load('a.rtf').excerpt())")
    (tmp_path / "anydoc.py").write_text("raise SystemExit('A file in the working folder was run.')")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("The fee is 100.\n", "")
