"""Dependencies run one way. A kernel that shared its reference's code would share its bugs."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, CMAKE_CACHE, ROOT

ARROWS = {
    "support": [],
    "arch": ["support"],
    "reference": ["support"],
    "cases": ["reference"],
    "tolerances": ["reference", "arch"],
    "emulator": ["arch"],
    "device": ["emulator"],
    "runners/results": ["support"],
    "runners/reports": ["runners/results"],
    "runners/engine": ["cases", "tolerances", "device", "runners/results"],
    "runners/library": ["runners/engine"],
    "runners/cli": ["runners/engine", "runners/reports"],
}


def below(layer):
    return {layer}.union(*map(below, ARROWS[layer]))


def layer_of(path):
    """The innermost one."""
    return max((layer for layer in ARROWS if path.startswith(f"{layer}/")), key=len, default=None)


def preprocessors_of(layer):
    """The compiler with its include path, for each path that one of the layer's files is given."""
    commands = set()
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = entry["file"].removeprefix(CMAKE_CACHE["CMAKE_CACHEFILE_DIR"] + "/")  # unity files
        source = source.removeprefix(CMAKE_CACHE["CMAKE_HOME_DIRECTORY"] + "/")
        if layer_of(source) == layer:
            paths = [word for word in shlex.split(entry["command"]) if word.startswith("-I")]
            commands.add((CMAKE_CACHE["CMAKE_CXX_COMPILER"], *paths, "-E", "-P", "-xc++", "-"))
    return commands


def layers_seen_by(preprocessor):
    questions = ""
    for layer in ARROWS:
        files = (str(path.relative_to(ROOT)) for path in Path(ROOT, layer).rglob("*.*"))
        file = min(path for path in files if layer_of(path) == layer)
        questions += f"#if __has_include(<{file}>)\n{layer}\n#endif\n"
    done = subprocess.run(preprocessor, input=questions, capture_output=True, text=True, check=True)
    return set(done.stdout.split())


@pytest.mark.parametrize("layer", ARROWS)
def test_a_layer_sees_those_below_it_and_no_other(layer):
    seen = set().union(*map(layers_seen_by, preprocessors_of(layer)))
    assert seen | {layer} == below(layer)
