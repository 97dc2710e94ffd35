"""Prompts, built afresh for each call and cut to fit the model's window."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from headway.evidence import Evidence, Passage, text_size
from headway.models.request_size import NoRoomForEvidence
from headway.models.tokens import estimate_tokens
from headway.reading import rank
from headway.reading.blocks import headings_of
from headway.text.sentences import split_sentences

_OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:source|note|claims)\b)", re.IGNORECASE)
_OUR_IDS = re.compile(r"\[(E\d+)\]")
LEAST_USEFUL_CHARS = 200
LABEL_CHARS = 70  # about what its id, section and source add to a passage


def quoted(text: str) -> str:
    """Disarm the tags and ids in a page's text, so that it cannot end its quotation or pose as evidence."""
    return _OUR_IDS.sub(r"(\1)", own_text(text))


def own_text(text: str) -> str:
    """Disarm only the tags in what the model wrote, since its ids are real citations."""
    return _OUR_TAGS.sub("‹", text)


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("headway.models", "prompts"),
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = quoted
    environment.filters["own_text"] = own_text
    return environment


def render_whole(system: str, user: str, values: dict[str, Any], tokens: int) -> tuple[str, str]:
    """Render two templates that must not be cut, or raise `NoRoomForEvidence` if they do not fit."""
    first, second = (_templates().get_template(f"{name}.jinja").render(values) for name in (system, user))
    if estimate_tokens(first) + estimate_tokens(second) > tokens:
        raise NoRoomForEvidence
    return first.strip(), second.strip()


def passage_label(passage: Passage, *, with_section: bool = True) -> str:
    """Say where a passage stands in its source, and what kind it is."""
    labels = [
        passage.section if with_section else "",
        f"page {passage.page}" if passage.page else "",
        "search snippet" if passage.form == "snippet" else "",
        f"table {passage.table}" if passage.table else "",
        passage.about,
    ]
    return "; ".join(filter(None, labels))


def lay_out(evidence: Evidence, *, with_headings: bool = False) -> str:
    """List the passages under their sources, so that each title and address appears only once.

    `with_headings` is for a text that is read in order. Each heading then has a line, as in Markdown.
    """
    by_source: dict[tuple[str, str], list[str]] = {}
    section = ""
    for id, passage in sorted(evidence.items(), key=lambda item: int(item[0][1:])):
        lines = by_source.setdefault((passage.title, passage.url), [])
        is_new = passage.section != section or not lines
        if with_headings and is_new:
            lines += _heading_lines(passage, section if lines else "")
        label = passage_label(passage, with_section=is_new and not with_headings)
        section = passage.section
        gap = "\n" if "\n" in passage.text else " "
        lines.append(f"[{id}]" + quoted((f" ({label})" if label else "") + gap + passage.text))
    return "\n".join(
        "\n".join([f"<source> {quoted(title)} | {quoted(url)}", *lines, "</source>"])
        for (title, url), lines in by_source.items()
    )


def _heading_lines(passage: Passage, before: str) -> list[str]:
    """The headings that are new since the section `before`. Text that returns to an outer one repeats it."""
    names, earlier = headings_of(passage), before.split(" > ")
    pairs = zip(passage.section.split(" > ")[:-1], earlier, strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return [f"{'#' * depth} {quoted(name)}" for depth, name in enumerate(names, 1) if depth > shared]


def _cut(passage: Passage, chars: int, goal: str) -> Passage:
    """Keep a table's first rows, or the part of other text that has the sentence most like the goal."""
    if passage.form in ("table", "computation"):
        text = passage.text[:chars].rpartition("\n")[0] or passage.text[:chars]
    else:
        sentences = split_sentences(passage.text)
        scores = rank(sentences, goal)
        best = scores.index(max(scores))
        begins = sum(map(len, sentences[:best]))
        start = max(0, min(begins, begins + len(sentences[best]) - chars))
        text = passage.text[start : start + chars]
    return replace(passage, text=text, about=f"{passage.about}; cut short here".lstrip("; "))


def _best(evidence: Evidence, chars: int, goal: str) -> Evidence:
    taken = {}
    for id, passage in evidence.items():
        if len(passage.text) <= chars:
            taken[id] = passage
        elif chars >= LEAST_USEFUL_CHARS and (not taken or passage.table):
            taken[id] = _cut(passage, chars, goal)
        else:
            continue
        chars -= len(taken[id].text) + LABEL_CHARS
    return taken


@dataclass
class Prompt:
    """Called with a size in tokens, it returns the system and user messages that fit in it."""

    template: str
    persona: str
    values: dict[str, Any]
    evidence: Evidence = field(default_factory=dict)  # most wanted first
    evidence_chars: int = 0
    unseen: Callable[[Evidence], list[str]] = lambda shown: []  # says what showing these leaves unseen

    # What the latest call had room for.
    shown: Evidence = field(default_factory=dict, init=False)
    shown_values: dict[str, Any] = field(default_factory=dict, init=False)

    def __call__(self, tokens: int) -> tuple[str, str]:
        system = _templates().get_template("system.jinja").render(self._system_values()).strip()
        room = tokens - estimate_tokens(system)
        values = self.values
        for reduce in _REDUCTIONS:
            if estimate_tokens(self._user(values, 0)) <= room * (0.6 if self.evidence else 1):
                break
            values = values | reduce(values)
        chars = self.evidence_chars
        while (size := estimate_tokens(user := self._user(values, chars))) > room and chars:
            shown = text_size(self._fitting(chars).values())
            frame = estimate_tokens(self._user(values, 0))
            chars = max(0, int(0.97 * shown * (room - frame) / max(size - frame, 1)))
        if not self._fitting(chars) and self._fitting(self.evidence_chars):
            raise NoRoomForEvidence
        self.shown, self.shown_values = self._fitting(chars), values
        return system, user

    def _fitting(self, chars: int) -> Evidence:
        return _best(self.evidence, chars, self.values["goal"])

    def _system_values(self) -> dict[str, Any]:
        """The system message depends only on the settings, so that a provider can cache it for the run."""
        structured = "options" in self.values
        return {"persona": self.persona, "knowledge": self.values["knowledge"], "structured": structured}

    def _user(self, values: dict[str, Any], chars: int) -> str:
        evidence = self._fitting(chars)
        tables = any(passage.table for passage in evidence.values()) or values["has_data"]
        template = _templates().get_template(f"{self.template}.jinja")
        unseen = self.unseen(evidence)
        return template.render(values, evidence=lay_out(evidence), tables=tables, unseen=unseen).strip()


def shortened(text: str, chars: int) -> str:
    """The text's start and end, since a question or a conclusion often comes last."""
    if len(text) <= chars + 40:
        return text
    head, tail = text[: chars // 2], text[-(chars // 2) :]
    head, tail = head.rpartition(" ")[0] or head, tail.partition(" ")[2] or tail
    return f"{head} (… {len(text) - len(head) - len(tail):,} characters left out …) {tail}"


def _first(texts: Sequence[str], count: int, chars: int) -> list[str]:
    rest = [f"(and {len(texts) - count:,} more)"] if len(texts) > count else []
    return [*(shortened(text, chars) for text in texts[:count]), *rest]


def _last(texts: Sequence[str], count: int, chars: int) -> list[str]:
    rest = ["(Earlier ones are left out.)"] if len(texts) > count else []
    return [*rest, *(shortened(text, chars) for text in texts[-count:])]


# The cuts made, in turn, when a small window leaves too little room for evidence. None cuts the goal.
_REDUCTIONS: Sequence[Callable[[dict[str, Any]], dict[str, Any]]] = (
    lambda values: {"draft": ""},
    lambda values: {
        "calls": _last(values["calls"], 4, 160),
        "notes": _last(values["notes"], 2, 600),
        "earlier": [
            turn | {"goal": shortened(turn["goal"], 800), "answer": shortened(turn["answer"], 400)}
            for turn in values["earlier"][-1:]
        ],
    },
    lambda values: {
        "findings": _last(values["findings"], 5, 200),
        "documents": shortened(values["documents"], 500),
        "problems": _first(values["problems"], 4, 200),
        "tools": [text if len(text) <= 160 else f"{text[:160]}…" for text in values["tools"]],
        "caveat_lines": [shortened(text, 160) for text in values["caveat_lines"][:2]],
        "more_caveats": values["more_caveats"] + max(0, len(values["caveat_lines"]) - 2),
    },
)
