"""Adapts a package once the program has imported it. Other programs pay for nothing."""

import importlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

PYTEST_PLUGIN = "kcts_emu.pytest_plugin"


def _adapt_framework(adapter: str) -> None:
    from kcts_emu import gpu

    gpu.block_at_launches()
    importlib.import_module(adapter).install()


def _add_pytest_plugin() -> None:
    if "KCTS_EXEC_JOURNAL" in os.environ:
        # Unlike PYTEST_PLUGINS, this cannot break a child process that has lost our PYTHONPATH.
        config = sys.modules["_pytest.config"]
        vars(config)["default_plugins"] += (PYTEST_PLUGIN,)


ADAPTERS: dict[str, Callable[[], None]] = {
    "torch": lambda: _adapt_framework("kcts_emu.pytorch"),
    "torch.utils.cpp_extension": lambda: _adapt_framework("kcts_emu.pytorch.extensions"),
    "triton": lambda: _adapt_framework("kcts_emu.triton_driver"),
    "_pytest.config": _add_pytest_plugin,
}


class _Finder:
    """Lets the other finders do the work, and runs the adapter after their loader."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ADAPTERS:
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (
            other.find_spec(name, path, target) for other in others if hasattr(other, "find_spec")
        )
        spec = next(filter(None, specs), None)
        if spec is None or spec.loader is None or spec.origin is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_adapt(module: ModuleType) -> None:
            execute(module)
            if module.__spec__ is spec:  # a loader may serve many modules
                ADAPTERS[name]()

        spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


def adapt_packages_when_imported() -> None:
    sys.meta_path.insert(0, _Finder())
