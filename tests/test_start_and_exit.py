"""A process loads only what it uses, and its quick exit loses nothing of the program's own."""

import ast
import dbm.dumb
import gzip
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from headway.deferred_imports import PACKAGES


def python(script, *arguments):
    Path("script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_connecting_to_a_model_loads_what_its_client_looks_for_and_little_else():
    script = """
import sys
from headway import Agent
from headway.models.client import connect

connect(Agent(model="openai:gpt-6-luna", openai_api_key="key").settings)
print(*sys.modules)
"""
    loaded = set(python(script).split())
    assert not {"langchain_openai.llms", "openai.types.batch"} & loaded
    # A reply that came while another thread was importing one of these would be lost.
    assert {"httpx", "numpy"} <= loaded


def test_a_deferred_package_has_all_its_names_in_every_thread():
    script = """
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from headway.deferred_imports import PACKAGES, defer_imports

if sys.argv[1:]:
    defer_imports()
for package in map(import_module, sorted(PACKAGES)):
    with ThreadPoolExecutor(4) as threads:
        [names] = {tuple(names) for names in threads.map(dir, [package] * 4)}
    assert not hasattr(package, "no_such_name")
    print([(name, type(getattr(package, name))) for name in names if not name.startswith("__")])
"""
    assert python(script, "deferred") == python(script)


def test_a_name_can_be_imported_from_a_deferred_package():
    script = """
from headway import Agent
from langchain_openai import AzureChatOpenAI
from openai.types import *
import openai

print(AzureChatOpenAI.__name__, Batch.__name__, openai.types.responses.Response.__name__)
"""
    assert python(script).split() == ["AzureChatOpenAI", "Batch", "Response"]


def test_a_module_of_a_deferred_package_can_import_its_sibling():
    Path("langchain_openai").mkdir()  # It stands in for a later version of that package.
    Path("langchain_openai/__init__.py").write_text("from .first import NAME")
    Path("langchain_openai/first.py").write_text("from . import second\nNAME = second.NAME")
    Path("langchain_openai/second.py").write_text("NAME = 'found'")
    script = """
from headway.deferred_imports import defer_imports

defer_imports()
import langchain_openai.first

print(langchain_openai.NAME)
"""
    assert python(script).split() == ["found"]


@pytest.mark.parametrize("package", sorted(PACKAGES))
def test_a_deferred_package_only_defines_names(package):
    statements = ast.parse(Path(find_spec(package).origin).read_text()).body
    for statement in statements:
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        definitions = ast.Import | ast.ImportFrom | ast.Assign | ast.FunctionDef | ast.Try
        assert is_docstring or isinstance(statement, definitions)


PROGRAM = """
import atexit, gc
atexit.register(lambda: print("quick" if gc.get_freeze_count() > 2000 else "usual"))
from headway.garbage_collection import skip_collection_at_exit
skip_collection_at_exit()
"""


def test_the_exit_is_quick_if_nothing_is_left_open():
    script = """
from headway import Agent
Agent(model="none", docs=["script.py"]).run("What is the agent?")
with open("out.txt", "w") as closed:
    reading = open("script.py")
"""
    assert python(PROGRAM + script).strip() == "quick"


def test_files_that_a_program_left_open_are_flushed_at_exit():
    script = """
import gzip
plain = open("plain.txt", "w")
plain.write("kept")
packed = gzip.open("packed.gz", "wt")
packed.write("kept")
"""
    assert python(PROGRAM + script).strip() == "usual"
    assert Path("plain.txt").read_text() == "kept"
    assert gzip.decompress(Path("packed.gz").read_bytes()) == b"kept"


def test_a_programs_own_finalizer_is_called_at_exit():
    script = """
class Saver:
    def __del__(self):
        print("saved")

saver = Saver()
saver.itself = saver
"""
    assert python(PROGRAM + script).split() == ["usual", "saved"]


def test_a_librarys_finalizer_is_called_at_exit():
    script = """
import dbm.dumb

class Holder:
    notes = dbm.dumb.open("notes")

Holder.notes["key"] = "old"
Holder.notes["key"] = "longer"
"""
    assert python(PROGRAM + script).strip() == "usual"
    with dbm.dumb.open("notes") as notes:
        assert notes["key"] == b"longer"


def test_a_quick_exit_releases_the_scripts_globals():
    script = """
def unfinished(say=print):
    try:
        yield
    finally:
        say("released")

held = unfinished()
next(held)
"""
    assert python(PROGRAM + script).split() == ["quick", "released"]
