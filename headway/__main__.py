"""`python -m headway`, which does what the `headway` command does."""

import sys
from pathlib import Path

# Python puts the working folder first on the path, where its files would replace the libraries of that name.
if not sys.flags.safe_path and Path(sys.path[0]) == Path.cwd() != Path(__file__).parents[1]:
    del sys.path[0]

from headway.cli.main import main

main()
