"""What one of the user's tools returned, as an outcome with passages that can be cited."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import Any

from headway.evidence import Passage, text_size
from headway.reading import parse
from headway.reading.unreadable import Unreadable
from headway.tools.custom import values
from headway.tools.custom.reported_failures import failure, failure_in
from headway.tools.tool import Context, Outcome

MAX_CHARS = 30_000_000
_RECEIPT = 200  # characters; a longer result that holds an argument has found it somewhere


@dataclass(frozen=True)
class Call:
    name: str
    args: dict[str, Any]
    read_only: bool
    return_direct: bool

    def passage(self, text: str) -> Passage:
        # The arguments are the model's words. In the title they would count as support for its claims.
        args = ", ".join(f"{key}={values.text_of([value])[1:-1][:120]}" for key, value in self.args.items())
        about = values.storable(f"Result of {self.name}({args[:400]})")
        return Passage(text, self.name, f"tool:{self.name}", "result", about=about)

    def without_echo(self, text: str) -> str:
        """A reply such as "Saved: ..." would make a source of the model's own sentence."""
        for key, value in self.args.items():
            if isinstance(value, str) and len(value.split()) >= 6 and len(text) <= len(value) + _RECEIPT:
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
    if failed := failure_in(call.name, call.args, data):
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
    """Many tools return JSON as text. Its fractions stay as they were written."""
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
    """The documents in the tool's own order of merit. The long ones share the room that the short leave."""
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
