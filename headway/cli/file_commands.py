"""The commands that examine a file without starting a run: read and audit."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from headway.cli.options import AsJson
from headway.cli.output import print_json, print_message
from headway.errors import HeadwayError, UsageError
from headway.text.sanitize import plain

if TYPE_CHECKING:
    from headway.reading import Document


def read(
    target: Annotated[str, typer.Argument(metavar="URL_OR_PATH")],
    question: Annotated[str, typer.Option(metavar="TEXT", help="What to pick passages for.")] = "",
    budget: Annotated[int, typer.Option(metavar="CHARS", min=1, help="The most characters.")] = 12_000,
    allow_hosts: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="A private host to allow.")
    ] = None,
) -> None:
    from urllib.request import url2pathname

    from headway.reading.loading import load

    if target.startswith("file:"):
        target = url2pathname(urlsplit(target).path)
    if "://" in target:
        document = _fetch(target, allow_hosts)
    elif Path(target).is_file():
        document = load(target)
    elif Path(target).is_dir():
        print(plain(_search_folder(Path(target), question, budget)))
        return
    else:
        raise UsageError(
            f"{target} is not a file or folder. Give one, or an address that starts with https://."
        )
    if not (text := document.excerpt(question, budget)):
        raise UsageError(f"Nothing of it fits in {budget} characters. Give a larger --budget.")
    print(plain(text))


def _search_folder(folder: Path, question: str, budget: int) -> str:
    from headway.events import Event
    from headway.reading.folders import open_folder
    from headway.reading.render import with_sources
    from headway.runs.progress import progress

    corpus = open_folder(folder)
    with progress(True) as show:
        corpus.refresh(lambda text: show(Event("notice", text)), lambda text: show(Event("action", text)))
    if not question:
        return corpus.overview(budget)
    passages, documents = corpus.search(question, budget)
    if not passages:
        raise HeadwayError(
            f"No document in {folder} has these words. Try others, in the documents' language."
        )
    for document in documents:
        for caveat in document.caveats:
            print_message(caveat["text"])
    return with_sources(passages, {listing.url: listing.name for listing in corpus.listings()})


def _fetch(url: str, allow_hosts: list[str] | None) -> "Document":
    from headway.background import wait
    from headway.settings import read_settings
    from headway.tools import runner
    from headway.tools.registry import web_tools
    from headway.tools.tool import Context

    settings = read_settings({"web": True} | ({"allow_hosts": allow_hosts} if allow_hosts else {}))
    (tool,) = (tool for tool in web_tools(settings, None) if tool.name == "read")
    outcome = wait(runner.call(tool, {"url": url}, Context(goal=url), settings.tool_timeout))
    if not outcome.documents:
        raise HeadwayError(f"Could not read {url} ({outcome.kind.replace('_', ' ')}). {outcome.detail}")
    return outcome.documents[0]


def audit(
    path: Annotated[Path, typer.Argument(metavar="RUNS.jsonl", help="Recorded runs, one to a line.")],
    as_json: AsJson = False,
) -> None:
    """Print a line of JSON for each run. The only effect of --json is to leave out the final count."""
    from headway.guard import replay

    stuck = total = 0
    for verdict in replay.audit(path):
        print_json(verdict)
        total += 1
        stuck += verdict["stuck_at"] is not None
    if not as_json:
        print_message(f"{stuck:,} of {total:,} runs got stuck.")
