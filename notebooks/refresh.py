"""Run the notebooks and save their outputs, and redraw docs/graph.svg: python -m notebooks.refresh"""

import re
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from headway.graph.builder import build
from headway.graph.drawing import svg
from headway.graph.resource_cache import ResourceCache

FOLDER = Path(__file__).resolve().parent


def executed(path: Path) -> Any:
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    NotebookClient(notebook, timeout=100, record_timing=False).execute(cwd=FOLDER)
    return notebook


def without_local_paths(text: str) -> str:
    text = re.sub(re.escape(tempfile.gettempdir()) + r"/headway-demo-\w+", "/demo", text)
    return text.replace(FOLDER.parent.as_uri(), "file:///headway").replace(str(FOLDER.parent), "/headway")


if __name__ == "__main__":
    picture = svg(build(ResourceCache()).compile().get_graph())
    (FOLDER.parent / "docs" / "graph.svg").write_text(picture, encoding="utf-8")
    for path in sorted(FOLDER.glob("*.ipynb")):
        text = nbformat.writes(executed(path))  # type: ignore[no-untyped-call]
        path.write_text(without_local_paths(text) + "\n", encoding="utf-8")
        print(path.name)
