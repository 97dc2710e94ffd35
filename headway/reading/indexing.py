"""Reads files on all cores and puts them in the search index."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from headway.reading.blocks import tidy
from headway.reading.document import Document
from headway.reading.file_listing import File
from headway.reading.loading import load_many
from headway.reading.search_index import Index, IndexedFile, ParsedFile
from headway.reading.unreadable import Unreadable

_SAVE_SECONDS = 1.0
_BAR_WIDTH = 20


def index_files(
    files: Sequence[File], index: Index, progress: Callable[[str], None] | None
) -> dict[str, IndexedFile]:
    """Return the new records by URL. They are saved as they come, so an interruption loses little."""
    by_path = {file.path: file for file in files}
    records: dict[str, IndexedFile] = {}
    batch: list[ParsedFile] = []
    saved, drawn = time.monotonic(), -1
    for path, result in load_many(by_path, _parsed):
        parsed = ParsedFile("", "", tidy(str(result))) if isinstance(result, Unreadable) else result
        batch.append(replace(parsed, url=by_path[path].url, stamp=by_path[path].stamp))
        if time.monotonic() - saved > _SAVE_SECONDS:
            records |= index.put(batch)
            batch, saved = [], time.monotonic()
            # A log gets a line for each call, so there is one only when the bar has grown.
            if progress and (filled := _BAR_WIDTH * len(records) // len(files)) > drawn:
                progress(f"Indexing [{'#' * filled:-<{_BAR_WIDTH}}] {len(records):,} of {len(files):,}")
                drawn = filled
    return records | index.put(batch) if batch else records


def _parsed(path: str, document: Document) -> ParsedFile:
    return ParsedFile.of(document, "", "")
