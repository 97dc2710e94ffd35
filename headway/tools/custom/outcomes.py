"""Converts what one of the user's tools returned to citable passages, or to a failure if it reports one."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from headway.evidence import Passage, text_size
from headway.guard.observations import observed
from headway.reading import parse
from headway.reading.unreadable import Unreadable
from headway.tools.custom import values
from headway.tools.runner import DETAIL_CHARS
from headway.tools.tool import Context, Outcome

MAX_CHARS = 30_000_000
_ECHO_MARGIN = 200  # A result at most this much longer than an argument may be an echo of it.

# "Standard error: 0.02" and "Failed: 0" are results, not errors. A number such as 503 is an HTTP status.
_MEASURE = re.compile(r"[\w ]{1,40}: ?-?(?![45]\d\d\b(?!\.\d))\d[\d.e+-]*%? ?(?:[,;(\n]|$)")
# These words tell an empty search from a result such as "No conflicts found".
_NO_MATCH = re.compile(r"result|match|\bhits\b|nothing|\bfind\b|\b(?:items|documents?)\b", re.IGNORECASE)
_ENVELOPE = {"error", "errors", "ok", "success", "status", "status_code", "code", "message", "detail", "type"}


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any]
    read_only: bool
    return_direct: bool

    def passage(self, text: str) -> Passage:
        # The arguments go in `about`, since in the title the model's own words would support its claims.
        args = ", ".join(f"{key}={values.text_of([value])[1:-1][:120]}" for key, value in self.args.items())
        about = values.storable(f"Result of {self.name}({args[:400]})")
        return Passage(text, self.name, f"tool:{self.name}", "result", about=about)

    def without_echo(self, text: str) -> str:
        """Remove an argument that the result repeats, so that the model cannot cite its own sentence."""
        for key, value in self.args.items():
            if isinstance(value, str) and len(value.split()) >= 6 and len(text) <= len(value) + _ECHO_MARGIN:
                for spelling in (value, values.text_of([value])[2:-2]):
                    text = text.replace(spelling, f"[{key}, as given]")
        return text

    def question(self, context: Context) -> str:
        words = [value for value in self.args.values() if isinstance(value, str)]
        return values.storable(" ".join([context.purpose or context.goal, *words]))[:2000]


def outcome_of(value: Any, call: Call, context: Context) -> Outcome:
    if hasattr(value, "tool_call_id"):  # a ToolMessage
        if value.status == "error":
            return failure(call.name, call.args, values.text_of(value.content))
        value = value.artifact if _documents(value.artifact) else value.content
    if isinstance(value, bytes | bytearray) and values.decoded(value) is None:
        return _nothing(call, f"It returned {len(value):,} bytes of binary data, which cannot be read.")
    try:
        if documents := _documents(value):
            return _from_documents(documents, call, context)
        return _from_data(values.plain(value), call, context)
    except values.TooLarge as error:
        return Outcome("bad_arguments", str(error))
    except Unreadable as error:
        return Outcome(error.kind, str(error))


def _from_data(data: Any, call: Call, context: Context) -> Outcome:
    text = values.render(data)
    if len(text) > MAX_CHARS:
        raise values.TooLarge(f"The result has more than {MAX_CHARS:,} characters. Ask for less.")
    if values.is_blocks(data) and not values.has_text(data):
        return _nothing(call, "It returned only an image or a file, which cannot be read.")
    if data is None or not text.strip():
        return _nothing(call, "It returned nothing.")
    data = _from_json(text) if isinstance(data, str) or values.is_blocks(data) else data
    if data in ([], {}):
        return Outcome("empty", "The tool found nothing.")
    if failed := _reported_failure(call.name, call.args, data):
        return failed
    passage = call.passage(text)
    if call.return_direct:
        return Outcome("ok", passages=[passage])
    if records := values.records_of(data):
        return _select(passage, json.dumps(records, ensure_ascii=False), "application/json", call, context)
    text = call.without_echo(text)
    if len(text) <= context.budget:
        return Outcome("ok", passages=[call.passage(text)])
    return _select(
        passage, text, "text/plain" if isinstance(data, str) else "application/json", call, context
    )


def _nothing(call: Call, detail: str) -> Outcome:
    return Outcome("empty", detail) if call.read_only else Outcome("ok", note=f"{call.name} ran. {detail}")


def _from_json(text: str) -> Any:
    """Parse text that holds JSON, as many tools return. Decimals keep their written form."""
    if not text.lstrip().startswith(("[", "{")):
        return text
    try:
        return values.plain(json.loads(text, parse_float=str))
    except (ValueError, RecursionError):
        return text


def _select(source: Passage, body: str, content_type: str, call: Call, context: Context) -> Outcome:
    """The best passages of a table or a long text, with the whole kept as a document."""
    url = f"tool:{call.name}/{hashlib.sha256(body.encode()).hexdigest()[:8]}"
    document = parse(body, url=url, content_type=content_type, title=source.title)
    passages = [
        replace(
            passage,
            title=source.title,
            url=source.url,
            form="table" if passage.form == "table" else "result",
            page=source.page,
            part_of=url,
            about=f"{source.about}. {passage.about}".strip(),
        )
        for passage in document.select(call.question(context), context.budget)
    ]
    detail = f"The result is long. To see more of it, read {url}" if len(body) > context.budget else ""
    return Outcome("ok", detail, passages=passages, documents=[document])


def _documents(value: Any) -> list[Any]:
    """The LangChain Documents that the value consists of, if any."""
    items = value if isinstance(value, list | tuple) else [value]
    return list(items) if all(hasattr(item, "page_content") for item in items) else []


def _from_documents(documents: list[Any], call: Call, context: Context) -> Outcome:
    passages = [_passage(document, call) for document in documents if document.page_content.strip()]
    if not passages:
        return Outcome("empty", "The tool found nothing.")
    if call.return_direct:
        return Outcome("ok", passages=passages)
    return _fit(passages, call, context)


def _fit(passages: list[Passage], call: Call, context: Context) -> Outcome:
    """Fit documents into the budget, in the tool's order. Long ones share the room left by short ones."""
    kept = passages[: max(1, context.budget // 500)] if text_size(passages) > context.budget else passages
    room, parts = context.budget, {}
    for done, at in enumerate(sorted(range(len(kept)), key=lambda at: len(kept[at].text))):
        passage, share = kept[at], room // (len(kept) - done)
        if len(passage.text) <= share:
            parts[at] = Outcome("ok", passages=[passage])
        else:
            parts[at] = _select(passage, passage.text, "text/plain", call, replace(context, budget=share))
        room -= text_size(parts[at].passages)
    ordered = [parts[at] for at in sorted(parts)]
    documents = [document for part in ordered for document in part.documents]
    details = [part.detail for part in ordered if part.detail]
    if rest := passages[len(kept) :]:
        text = "\n\n".join(passage.text for passage in rest)
        more = _select(call.passage(text), text, "text/plain", call, context).documents
        documents += more
        details.append(f"To see {len(rest)} more documents, read {more[0].url}")
    shown = [passage for part in ordered for passage in part.passages]
    return Outcome("ok", "\n".join(details), passages=shown, documents=documents)


def _passage(document: Any, call: Call) -> Passage:
    passage, metadata = call.passage(values.storable(document.page_content)), document.metadata
    sources = [values.text_of(metadata[key]) for key in ("source", "url", "link") if metadata.get(key)]
    links = [source for source in sources if re.fullmatch(r"https?://\S+", source)]
    title = values.text_of(metadata.get("title") or (sources[0] if sources else call.name))
    return replace(passage, title=title[:300], url=links[0] if links else passage.url)


def failure(name: str, args: dict[str, Any], text: str) -> Outcome:
    """The outcome of a failed call, with the kind of failure that its message suggests."""
    seen = observed(name, args, text, error=True)
    # A call with no arguments cannot be mended by changing them.
    kind = "broken" if seen.kind == "bad_arguments" and not args else seen.kind
    return Outcome(kind, text[:DETAIL_CHARS], host=seen.host)


def _reported_failure(name: str, args: dict[str, Any], data: Any) -> Outcome | None:
    """The failed outcome, if the returned value is an error report."""
    if isinstance(data, dict):
        return failure(name, args, values.render(data)) if _is_error(data) else None
    if not isinstance(data, str) or _MEASURE.match(data):
        return None
    seen = observed(name, args, data)
    if seen.kind == "ok" or (seen.kind == "empty" and not _says_no_match(data)):
        return None
    return failure(name, args, data)


def _says_no_match(text: str) -> bool:
    """Whether the text only says that nothing matched. A long text holds more than that."""
    return len(text) <= 200 and bool(_NO_MATCH.search(text))


def _is_error(data: dict[str, Any]) -> bool:
    """Whether the object holds an error and no other data. A record of a failed job is still a result."""
    if any(value and key not in _ENVELOPE for key, value in data.items()):
        return False
    error = data.get("error") or data.get("errors")
    if isinstance(error, str):
        return not re.fullmatch(r"-?\d+\.\d+", error)
    refused = data.get("ok") is False or data.get("success") is False or data.get("status") == "error"
    explained = "message" in data or "detail" in data
    return error is True or isinstance(error, list | dict) or (refused and explained)
