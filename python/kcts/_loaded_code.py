"""Finds the code that an implementation consists of, so that a run can tell when it has changed."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import Distribution

STANDARD_LIBRARY = {Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "platstdlib")}
INTERPRETER_LIBRARIES = {Path(prefix, "lib").resolve() for prefix in (sys.prefix, sys.base_prefix)}

Module = tuple[str, Path]


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _is_under(folders: set[Path], path: Path) -> bool:
    return not folders.isdisjoint(path.resolve().parents)


def _imported(name: str) -> Iterator[Module]:
    # Some modules stand in for others, and load them when any attribute is asked for.
    try:
        file = object.__getattribute__(sys.modules[name], "__file__")
    except (AttributeError, KeyError):
        return
    if isinstance(file, str) and Path(file).is_absolute() and Path(file).is_file():
        yield name, Path(file)


def _importable(name: str) -> Iterator[Module]:
    """A module and its packages, found without running any of them."""
    parts = name.split(".")
    folders = sys.path
    for count, part in enumerate(parts, 1):
        spec = PathFinder.find_spec(part, folders)
        if spec is None:
            return
        if spec.origin:
            yield ".".join(parts[:count]), Path(spec.origin)
        folders = list(spec.submodule_search_locations or [])


def _named_in(name: str, path: Path) -> Iterator[Module]:
    """What a file's import statements name: those inside functions have not run yet."""
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):  # importing it would fail, so it adds nothing
        return
    package = name.split(".")[: None if path.stem == "__init__" else -1]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = []
            if isinstance(node, ast.ImportFrom):
                start = package[: len(package) + 1 - node.level] if node.level else []
                start += [node.module] if node.module else []
            for alias in node.names:
                yield from _importable(".".join([*start, alias.name]))


def _release(distribution: "Distribution") -> str:
    """One that was installed from a folder or a URL can change and keep its version."""
    record = distribution.read_text("direct_url.json") and distribution.read_text("RECORD")
    code = [
        line
        for line in (record or "").splitlines()
        if ",sha" in line and ".dist-info/" not in line and not line.startswith("..")
    ]
    return " ".join([distribution.name, distribution.version, *sorted(code)])


def libraries() -> set[Path]:
    """The files that are mapped into this process as machine code."""
    lines = Path("/proc/self/maps").read_text(errors="surrogateescape").splitlines()
    rows = (line.split(maxsplit=5) for line in lines)
    return {Path(row[5]) for row in rows if "x" in row[1] and row[-1].startswith("/")}


class LoadedCode:
    """What is loaded after this is made."""

    def __init__(self) -> None:
        self._earlier_modules = set(sys.modules)
        self._earlier_libraries = libraries()

    def describe(self) -> dict[str, list[str]]:
        """The user's own files, and the installed distributions that they use."""
        files: set[Path] = set()
        distributions: set[str] = set()
        names = set(sys.modules) - self._earlier_modules
        loaded = libraries() - self._earlier_libraries
        loaded = {path for path in loaded if path.parent.name != "stand-ins"}

        from importlib import metadata  # slow to import, and most workers never need it

        owners = metadata.packages_distributions()
        pending = [module for name in names for module in _imported(name)]
        while pending:
            name, path = pending.pop()
            top = name.partition(".")[0]
            is_runners = top in ("kcts", "kcts_emu") and not name.startswith("kcts.torch_ops")
            if path in files or is_runners:
                continue
            if top != "kcts" and _is_installed(path) and top in owners:
                distributions.update(filter(None, owners[top]))
            elif _is_installed(path) or not _is_under(STANDARD_LIBRARY, path):
                files.add(path)
                pending += _named_in(name, path) if path.suffix == ".py" else []
        for path in loaded:
            if not _is_installed(path) and not _is_under(INTERPRETER_LIBRARIES, path):
                files.add(path)
        return {
            "files": sorted(map(str, files)),
            "distributions": sorted(
                _release(metadata.distribution(name)) for name in distributions
            ),
        }
