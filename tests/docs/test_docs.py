"""The manual is held to the product."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from langchain_core.language_models import FakeListChatModel

from headway.cli.main import COMMANDS
from headway.settings import Settings, flag
from tests.docs.refresh import DOCS, reference
from tests.e2e.conftest import World
from tests.e2e.pages import LIBRARY
from tests.standins.script import says, search, tasks

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
NEEDS_MORE = ("get_sync_client", "Provider(")  # a Studio server; the inside of a provider's file


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(language, pages=PAGES):
    return [
        pytest.param(code, id=f"{page.stem}-{n}")
        for page in pages
        for n, code in enumerate(re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.M | re.S))
        if not any(mark in code for mark in NEEDS_MORE)
    ]


@pytest.fixture
def world(monkeypatch):
    def model(prompt):
        return (
            says("Spain won in 2010.", "Spain")(prompt)
            if "Evidence:" in prompt
            else tasks(search("World Cup finals"))
        )

    shutil.copytree(LIBRARY, "examples/library")
    shutil.copytree(LIBRARY, "reports")
    shutil.copy(LIBRARY / "world-cup-finals.html", "page.html")
    with ExitStack() as stack:
        world = World(stack)
        world.script(model)
        for name, value in world.env().items():
            monkeypatch.setenv(name, value)
        yield world


def test_the_reference_has_not_drifted():
    assert text_of(DOCS / "reference.md") == reference(), "Run `make docs`."


@pytest.mark.parametrize("code", examples("python"))
def test_python_examples_run(world, code):
    names = {"model": FakeListChatModel(responses=["Done."]), "tools": []}
    exec(code, names)
    assert "run" not in names or names["run"].status == "complete"


@pytest.mark.parametrize("code", examples("sh", [DOCS / "resuming.md", DOCS / "memory.md"]))
def test_shell_examples_run(world, code):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", code], env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_command_flag_and_variable_that_a_page_names_exists(page):
    text = text_of(page)
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in re.sub(r"[^\w\n-]", "", text_of(linked).lower().replace(" ", "-")), (
            anchor
        )
    known = reference() + " ".join(flag(f"no_{name}") for name in Settings.model_fields) + "--help --home"
    for name, rest in re.findall(r"(?<![\w.-])(?<!from )(?<!-U )headway ([a-z-]+)([^`\n|]*)", text):
        assert name in (*COMMANDS, "--help"), name
        assert [option for option in re.findall(r" (--[a-z-]+)", rest) if option not in known] == []
    assert {name.lower() for name in re.findall(r"HEADWAY_([A-Z_]+)", text)} <= Settings.model_fields.keys()
