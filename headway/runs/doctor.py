"""The checks of `headway doctor`: what is configured, what responds, and how to fix what does not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from headway.background import wait
from headway.checkpoints.database import Database
from headway.checkpoints.run_records import all_runs
from headway.errors import HeadwayError, install_command
from headway.home import index_path
from headway.models.client import UsageLimits, connect
from headway.reading.corpus import Corpus
from headway.research.resources import check_paths
from headway.runs.formatting import count
from headway.settings import Settings, variable
from headway.tools import registry
from headway.tools.providers import PROVIDERS

# Each extra, a module that it brings, and what it is for.
EXTRAS = {
    "anthropic": ("langchain_anthropic", "Anthropic's models"),
    "gemini": ("langchain_google_genai", "Gemini"),
    "ollama": ("langchain_ollama", "Ollama"),
    "local": ("xllamacpp", "--model local"),
    "browser": ("playwright", "pages that need scripts"),
    "semantic": ("onnxruntime", "--semantic"),
    "python": ("pydantic_monty", "--python"),
    "mcp": ("fastmcp", "--mcp"),
    "community": ("langchain_community", "--tool community:NAME"),
    "studio": ("langgraph_api", "headway studio"),
    "server": ("aegra_api", "headway serve"),
}


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "off", "problem"]
    detail: str


def run_checks(settings: Settings) -> Iterator[Check]:
    """Check each part of the setup. Each configured model and source gets one small real request."""
    parts: dict[str, Callable[[Settings], Iterator[Check]]] = {
        "database": _database,
        "model": _models,
        "sources": _sources,
        "docs": _documents,
        "tools": _tools,
        "extras": _extras,
    }
    for name, part in parts.items():
        try:
            yield from part(settings)
        except HeadwayError as error:
            yield Check(name, "problem", settings.redact(str(error)))


def _database(settings: Settings) -> Iterator[Check]:
    database = Database(settings.home)
    with database.transaction() as cursor:
        (verdict,) = cursor.execute("PRAGMA quick_check(1)").fetchone()
    if verdict == "ok":
        yield Check("database", "ok", f"{database.path}, {count(len(all_runs(database)), 'run')}")
    else:
        yield Check("database", "problem", f"{database.path} is damaged. Restore it, or change HEADWAY_HOME.")


def _models(settings: Settings) -> Iterator[Check]:
    yield _model("model", settings.model_copy(update={"fallback_model": None}))
    if spec := settings.fallback_model:
        yield _model("fallback", settings.model_copy(update={"model": spec, "fallback_model": None}))
    if spec := settings.verify_model:
        yield _model("verifier", settings.model_copy(update={"model": spec, "fallback_model": None}))


def _model(name: str, settings: Settings) -> Check:
    model = connect(settings)
    if model is None:
        return Check(
            name, "off", "Answers are excerpts. Set OPENAI_API_KEY, or HEADWAY_MODEL=provider:name or local."
        )
    limits = UsageLimits(calls=1, dollars=settings.max_cost, seconds=120 if model.is_local else 30)
    asked = wait(model.ask(lambda _: ("Be brief.", "Say OK."), None, limits, lambda _: None))
    if asked.failure:
        return Check(name, "problem", asked.failure.message)
    return Check(name, "ok", f"{model.name} at {model.where} answered.")


def _sources(settings: Settings) -> Iterator[Check]:
    if not settings.uses_web:
        yield Check("sources", "off", "The web is off. Turn it on with --web.")
        return
    for attempt in wait(registry.probe(settings)):
        yield Check(attempt.provider, "ok" if attempt.kind == "ok" else "problem", attempt.detail)
    if "wikipedia" in registry.chosen(settings) and not settings.contact:
        yield Check(
            "contact",
            "off",
            "Wikipedia allows 20 times the requests if HEADWAY_CONTACT is your email or URL.",
        )
    for provider in PROVIDERS:
        if provider.needs and not getattr(settings, provider.needs):
            yield Check(provider.name, "off", f"To use it, set {variable(provider.needs)}.")


def _documents(settings: Settings) -> Iterator[Check]:
    if settings.docs:
        check_paths(settings)
        notices: list[str] = []
        corpus = Corpus(settings.docs, index_path(settings.home), secrets=settings.secrets)
        corpus.refresh(notices.append)
        yield Check("docs", "ok", " ".join([corpus.overview(200).partition("\n")[0], *notices]))


def _tools(settings: Settings) -> Iterator[Check]:
    if settings.tool or settings.mcp:
        from headway.tools.custom import custom_tools

        yield Check("tools", "ok", ", ".join(tool.name for tool in custom_tools([], settings)))


def _extras(settings: Settings) -> Iterator[Check]:
    for extra, (module, use) in EXTRAS.items():
        if not find_spec(module):
            yield Check(extra, "off", f"For {use}: {install_command(extra)}")
        elif extra == "browser" and not registry.browser_path(settings):
            yield Check(extra, "off", "No Chromium was found. Install one on PATH, or set HEADWAY_BROWSER.")
        else:
            yield Check(extra, "ok", f"Installed, for {use}.")
