"""Every mistake, by name. Importing a module of mistakes registers them."""

from importlib import import_module
from pathlib import Path

from contracts.attempt import MISTAKES

__all__ = ["MISTAKES"]

for path in sorted(Path(__file__).parent.glob("wrong_*.py")):
    import_module(f"contracts.{path.stem}")
