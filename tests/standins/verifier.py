"""Stand-ins for the verifier. They see nothing but the prompt, and judge by shared words, not by meaning."""

import re
from dataclasses import dataclass

DENIAL = "This is not true:"
LABELS = ("heading", "gap", "file name", "may be only the name of a source")


@dataclass(frozen=True)
class ShownClaim:
    id: str
    about: str  # its kind, and what it cites
    text: str
    hints: str

    @property
    def cited(self):
        return re.findall(r"E\d+", self.about)


def is_request(prompt):
    return prompt.startswith("You verify claims")


def claims(prompt):
    listed = prompt.rpartition("<claims>\n")[2].partition("</claims>")[0]
    pattern = (
        r"^(C\d+)(?: \(((?:cites|heading|row|gap|file name|a table|may be)[^)]*)\))? (.*)\n((?:  Hint.*\n)*)"
    )
    return [ShownClaim(*found) for found in re.findall(pattern, listed, re.M)]


def lines(prompt):
    """Each numbered line of the sources, as its number, its passage's id and its text."""
    found, passage = [], ""
    for line in prompt.rpartition("\n<claims>\n")[0].split("\n"):
        if label := re.match(r"\[(E\d+)\]", line):
            passage = label[1]
        elif numbered := re.match(r"(S\d+) (.*)", line):
            found.append((numbered[1], passage, numbered[2]))
    return found


def _words(text):
    return set(re.findall(r"[^\W_]{4,}|\d+|[\u2e80-\ud7ff]", text.casefold()))


def _entry(claim, shown):
    if claim.text.startswith(DENIAL):
        return {"verdict": "contradicted", "fault": "The source says so."}
    if claim.about.partition(";")[0] in LABELS and not (claim.cited and claim.about.startswith("heading")):
        return {"verdict": "no_claim"}
    words = _words(claim.text)

    def best(passages):
        among = [(len(words & _words(text)), number) for number, id, text in shown if id in passages]
        return max(among, key=lambda pair: pair[0], default=(0, ""))

    shared, number = best({id for _, id, _ in shown})
    at = [best([id])[1] for id in claim.cited] or [number]
    if claim.hints:
        fault = claim.hints.replace("Hint from code:", "").strip()
        return {"verdict": "unsupported", "at": at, "fault": fault}
    if claim.cited or shared * 2 > len(words):
        return {"verdict": "supported", "at": at}
    return {"verdict": "no_claim"}


def judging(verdicts=None, **whole):
    """A verifier that gives a claim with one of these phrases that verdict, and the rest go `by_words`."""

    def reply(prompt):
        shown, entries = lines(prompt), []
        for claim in claims(prompt):
            entry = _entry(claim, shown)
            for phrase, verdict in (verdicts or {}).items():
                if phrase in claim.text and not claim.text.startswith(DENIAL):
                    entry |= {"verdict": verdict, "fault": f"'{phrase}' is {verdict}."}
            entries.append({"id": claim.id} | entry)
        return {"claims": entries, "caveats": []} | whole

    return reply


# Unless code has a hint on a claim, this supports it if it cites a passage or has mostly a line's words.
by_words = judging()


def approving(prompt):
    """A verifier that supports everything."""
    return {"claims": [{"id": each.id, "at": ["S1"], "verdict": "supported"} for each in claims(prompt)]}
