"""python -m benchmarks.peers [outage] [healthy] [storage] [prompt_size]"""

import os
import platform
import sys

from benchmarks.peers import measures
from benchmarks.peers.environments import REQUIREMENTS, install_all
from benchmarks.peers.measures import BY_TOKEN, FLAT
from benchmarks.peers.report import print_targets

MEASURES = {
    "outage": measures.outage,
    "healthy": measures.healthy,
    "storage": measures.storage,
    "prompt_size": measures.prompt_size,
}
PINS = sorted({pin for pins in REQUIREMENTS.values() for pin in pins if "==" in pin})
METHOD = f"""# Headway and its peers

Python {platform.python_version()}, {os.cpu_count()} cores. {", ".join(PINS)}.

- One scripted model drives every agent. It makes independent calls in parallel, reads only the right page,
  and answers as soon as the evidence is in its prompt. Request characters are whole JSON bodies.
- Simulated latency: {FLAT.call:g} s a model call and {FLAT.web:g} s a search or page. Only where a column
  says "by token", {BY_TOKEN.token * 1000:g} s more for each 1,000 input tokens of four bytes.
- Peers get a SearXNG search and a reader that gives a page as Markdown, about 40,000 characters. They keep
  no checkpoints except under Storage. smolagents is its `ToolCallingAgent`. The middleware is a limit of
  20 model calls, and model and tool retries at their defaults.
- Headway is `headway run` at its defaults, with SearXNG set up. So it also asks Wikipedia, at Wikipedia's
  pace, checks its citations, and writes checkpoints and files. No target uses the `--sources` row.
"""


def main(names: list[str]) -> None:
    if not set(names) <= MEASURES.keys():
        raise SystemExit(f"Usage: {__doc__}")
    install_all()
    print(METHOD, flush=True)
    print_targets([target for name in names or MEASURES for target in MEASURES[name]()])


if __name__ == "__main__":
    main(sys.argv[1:])
