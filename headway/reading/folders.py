"""Opens a file, or a folder of documents, outside a run."""

from pathlib import Path
from typing import TYPE_CHECKING

from headway.reading import loading
from headway.reading.document import Document

if TYPE_CHECKING:
    from headway.reading.corpus import Corpus


def load(path: str | Path) -> "Document | Corpus":
    """Read a local file, or index a folder. Both results have `select(question, budget)` and `caveats`."""
    path = Path(path).expanduser()
    if not path.is_dir():
        return loading.load(path)
    corpus = open_folder(path)
    corpus.refresh(lambda notice: None)  # The skipped files are in its caveats.
    return corpus


def open_folder(folder: Path) -> "Corpus":
    """The folder's documents, in the index that runs use, so that neither reads a file a second time."""
    from headway.home import HOME_FILES, index_path
    from headway.reading.corpus import Corpus
    from headway.settings import read_settings

    settings = read_settings({})
    own = tuple(str(settings.home / name) for name in HOME_FILES)
    return Corpus([folder], index_path(settings.home), lambda path: path.startswith(own), settings.secrets)
