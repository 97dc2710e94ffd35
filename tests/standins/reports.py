"""A scripted writer of long reports, which reads from its prompt what it is to write."""

import re

_WANTED = re.compile(r"^(##?) (.*)\nTo write", re.M)


def is_writing(prompt):
    return "\nThe outline:\n" in prompt


def wanted(prompt):
    """The headings of the sections that the prompt asks for. The opening is named by None."""
    found = _WANTED.findall(prompt.rpartition("\nThe outline:\n")[2]) if is_writing(prompt) else []
    return [heading if marks == "##" else None for marks, heading in found]


def report(prompt, section, opening="", title="A report"):
    """Write what is asked for. `section` is a text, or a function from a heading to its text."""
    text_of = section if callable(section) else lambda heading: section
    return "\n\n".join(
        f"# {title}\n\n{opening}" if heading is None else f"## {heading}\n\n{text_of(heading)}"
        for heading in wanted(prompt)
    )
