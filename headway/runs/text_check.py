"""Starts a run that verifies anyone's text, in place of researching a goal."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from headway.checkpoints.journal_events import TextSubmitted
from headway.checkpoints.run_records import RunRecord
from headway.errors import UsageError
from headway.reading.encoding import decode
from headway.reading.loading import load
from headway.reading.table import Table
from headway.research.run_handle import RunHandle
from headway.runs.execution import Execution, GraphRunner
from headway.runs.starting import new_run
from headway.text.sanitize import one_line
from headway.text.urls import url_pattern

LONGEST_TEXT = 300_000  # characters
MARKDOWN = (".md", ".markdown", ".txt", "")
TITLE_CHARS = 80


def check(
    runner: GraphRunner, given: str | os.PathLike[str], name: str | None, overrides: Mapping[str, Any]
) -> Execution:
    path = None if isinstance(given, str) else Path(given).expanduser().resolve()
    text = _read(path) if path else str(given)
    if not text.strip():
        raise UsageError(f"{path or 'The text'} is empty, so there is nothing to check.")
    if len(text) > LONGEST_TEXT:
        raise _too_long(f"{len(text):,} characters")
    start = one_line(text[: 4 * TITLE_CHARS]).lstrip("# ")
    goal = f"Check {path.name}" if path else f"Check: {start[:TITLE_CHARS]}{'…' * (len(start) > TITLE_CHARS)}"

    def submit(handle: RunHandle, record: RunRecord) -> Any:
        if not (handle.settings.docs or (handle.settings.uses_web and url_pattern().search(text))):
            raise UsageError("There is nothing to check the text against. Give its sources with --docs.")
        handle.run_store.add(event := TextSubmitted(text=text, url=path.as_uri() if path else ""))
        record["base"] = record["head"] = event.key
        return {"goal": handle.settings.redact(goal)}

    return new_run(runner, goal, name, overrides, submit)


def _read(path: Path) -> str:
    """Read Markdown as it is, so that its links are kept, and any other format as Headway reads documents."""
    if path.suffix.lower() not in MARKDOWN:
        return _as_markdown(path)
    try:
        if (size := path.stat().st_size) > 4 * LONGEST_TEXT:
            raise _too_long(f"{size:,} bytes")
        return decode(path.read_bytes(), "", path.name).replace("\r\n", "\n")
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}). Give the file to check.") from None


def _as_markdown(path: Path) -> str:
    from headway.answers.markdown.inline import escape, escape_line
    from headway.answers.markdown.parser import Block
    from headway.answers.markdown.writer import write_blocks

    document, blocks, section = load(path), [], ""
    if unread := [caveat["text"] for caveat in document.caveats if caveat["kind"] in ("unread", "cut")]:
        raise UsageError(f"{path.name} cannot be checked whole. {unread[0]} Save it as Markdown or text.")
    for block in document.blocks:
        if block.section != section and (section := block.section):
            blocks.append(Block("heading", escape(section), "##"))
        if isinstance(block, Table):
            blocks.append(Block("table", cells=[[*map(escape, row)] for row in (block.columns, *block.rows)]))
        else:
            blocks.append(Block("paragraph", "\n".join(map(escape_line, block.text.split("\n")))))
    return write_blocks(blocks)


def _too_long(size: str) -> UsageError:
    return UsageError(
        f"The text has {size}, and the limit is {LONGEST_TEXT:,} characters. Check it in parts."
    )
