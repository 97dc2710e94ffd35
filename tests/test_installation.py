"""What a first installation depends on: the declared libraries, and the Makefile's choice of Python."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = [
    each for extra, listed in PROJECT["optional-dependencies"].items() if extra != "dev" for each in listed
]
# IPython and pandas are imported only for a user who works with them. The modules of fastmcp and
# pydantic-monty come in distributions that those require.
PROVIDED = {"headway", "IPython", "pandas", "fastmcp", "pydantic_monty", *sys.stdlib_module_names}
# The libraries whose private parts Headway uses without importing them by name.
USED_PRIVATELY = (
    "arxiv ddgs google-genai hishel langchain-anthropic langchain-core langchain-google-genai "
    "langchain-ollama langchain-openai langgraph-api langgraph-runtime-inmem ollama python-docx"
)


def name_of(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imports():
    """The dotted name of all that the package imports, by a statement or through `require`."""
    for path in (ROOT / "headway").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Import(names=names):
                    yield from (alias.name for alias in names)
                case ast.ImportFrom(module=module, names=names):
                    yield from (f"{module}.{alias.name}" for alias in names)
                case ast.Call(func=ast.Name(id="require"), args=[ast.Constant(value=module), _]):
                    yield module


def distributions(dotted_names):
    """For each installed library among the names, the distributions that provide it."""
    installed, modules = packages_distributions(), {name.partition(".")[0] for name in dotted_names}
    return [set(map(name_of, installed[module])) for module in modules - PROVIDED if module in installed]


def test_every_imported_library_is_declared():
    declared = set(map(name_of, [*PROJECT["dependencies"], *EXTRAS]))
    assert [names for names in distributions(imports()) if names.isdisjoint(declared)] == []


def test_a_library_whose_private_parts_are_used_has_an_upper_bound():
    bounded = {name_of(each) for each in [*PROJECT["dependencies"], *EXTRAS] if re.search("<|~=", each)}
    private = distributions(name for name in imports() if "._" in name)
    private += [{name} for name in USED_PRIVATELY.split()]
    assert [names for names in private if names.isdisjoint(bounded)] == []


@pytest.fixture
def make():
    """Runs make with only a too old `python3` on PATH, and with the .venv that this Python left."""
    program = shutil.which("make")
    if not program or os.name != "posix":
        pytest.skip("needs make")
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, name)
    for old in map(Path, ("bin/python3", ".venv/bin/python", ".venv/bin/pip")):
        old.parent.mkdir(parents=True, exist_ok=True)
        old.write_text("#!/bin/sh\nexit 1\n")
        old.chmod(0o755)
    Path(".venv/pyvenv.cfg").touch()
    Path(".venv/.installed").touch()
    env = {"PATH": str(Path("bin").resolve())}
    return lambda *arguments: subprocess.run([program, *arguments], env=env, capture_output=True, text=True)


def test_make_says_so_if_no_python_is_new_enough(make):
    done = make("demo")
    assert done.returncode != 0 and "needs Python 3.11 or later" in done.stderr


def test_make_takes_a_newer_python_and_makes_a_broken_environment_again(make):
    Path("bin/python3.12").symlink_to(sys.executable)
    planned = make("--dry-run", "demo").stdout
    assert planned.index("python3.12 -m venv --clear .venv") < planned.index("pip install")
