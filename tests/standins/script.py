"""Pieces for writing a scripted model's replies. They see nothing but the prompt, as a model would."""

import re


def task(tool, purpose="", *, after=(), times=1, id="", **args):
    planned = {"purpose": purpose or tool, "tool": tool, "after": list(after), "times": times, "id": id}
    return planned | ({"args": args} if args or not after else {})


def search(query, **more):
    return task("search", query, query=query, **more)


def read(url, **more):
    return task("read", "Read the page", url=url, **more)


def tasks(*planned, findings=(), **brief):
    return {
        "assessment": "More is needed.",
        "brief": brief,
        "tasks": list(planned),
        "findings": list(findings),
    }


def answer(text, **parts):
    return {"assessment": "That is enough.", "answer": {"text": text, **parts}}


def passages(prompt):
    """Evidence id to all that the prompt shows with it."""
    evidence = prompt.partition("\nEvidence:\n")[2]
    return dict(re.findall(r"^\[(E\d+)\](.*?)(?=^\[E\d+\]|^</source>)", evidence, re.MULTILINE | re.DOTALL))


def cite(prompt, phrase):
    """The mark of the first passage that holds the phrase."""
    return next((f"[{id}]" for id, text in passages(prompt).items() if phrase in text), "[E0]")


def table_with(prompt, phrase):
    """The SQL name of the first table that holds the phrase."""
    named = (re.search(r"\btable (\w+)", text) for text in passages(prompt).values() if phrase in text)
    return next(match[1] for match in named if match)


def says(text, phrase, **parts):
    """A reply that answers with `text`, citing the passage that holds `phrase`."""
    return lambda prompt: answer(f"{text} {cite(prompt, phrase)}", **parts)


def is_write_up(prompt):
    return "Research has ended" in prompt
