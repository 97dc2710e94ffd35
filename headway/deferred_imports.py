"""Puts off running the `__init__.py` of a few libraries until one of its names is used.

LangChain and its clients import these packages for a submodule or two, or for a feature that most runs never
use, and each `__init__.py` would then load hundreds of modules. This saves about a quarter of start-up time.
`importlib.util.LazyLoader` does not serve, since importing a submodule makes it run the package.
"""

import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from threading import RLock
from types import ModuleType
from typing import Any

# List a package only if its `__init__.py` does nothing but define names, and none of the modules that it
# imports needs those names, other than the names of modules. Nor may it be what loads httpx or NumPy:
# OpenAI's client and LangGraph use those as soon as they are in `sys.modules`, and so fail while another
# thread is still importing them.
PACKAGES = frozenset(
    {
        "langchain_openai",
        "langchain_openai.chat_models",
        "langsmith.types",
        "openai.types",
        "openai.types.responses",
    }
)


@cache
def defer_imports() -> None:
    """Apply to those of `PACKAGES` that have yet to be imported."""
    # Any other finder, such as that of a frozen program or of a tracing tool, keeps its turn.
    if PathFinder in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in PACKAGES and target is None else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _DeferringLoader(name, spec.loader.path)
        return spec


class _DeferringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        execute, names = super().exec_module, vars(module)
        lock, has_begun = RLock(), False

        def define_names() -> None:
            nonlocal has_begun
            with lock:  # Other threads wait here until all the names are defined.
                if not has_begun:
                    has_begun = True
                    try:
                        execute(module)
                    except BaseException:
                        has_begun = False
                        raise
                    for hook in (name for name in hooks if names[name] is hooks[name]):
                        del names[hook]

        def get(name: str) -> Any:
            # One of its modules may ask for another while it loads, when `__init__.py` could not yet run.
            if PathFinder.find_spec(submodule := f"{module.__name__}.{name}", module.__path__):
                return import_module(submodule)
            define_names()
            if names.get("__getattr__") is get:  # The package is asking for a name that it has yet to define.
                raise AttributeError(f"module '{module.__name__}' has no attribute '{name}'")
            return getattr(module, name)

        def list_names() -> list[str]:
            define_names()
            return list(names)

        hooks = {"__getattr__": get, "__dir__": list_names}
        names.update(hooks)
