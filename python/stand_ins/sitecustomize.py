"""Python imports this as it starts, since kcts puts this folder first on PYTHONPATH."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec


def _run_the_one_that_this_hides() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    folders = [os.path.abspath(folder) for folder in sys.path]
    spec = PathFinder.find_spec(__name__, folders[folders.index(here) + 1 :])
    if spec and spec.loader:
        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if sys.version_info >= (3, 10):  # noqa: UP036 (a command may start any Python)
    from kcts_emu.imports import adapt_packages_when_imported

    adapt_packages_when_imported()
_run_the_one_that_this_hides()
