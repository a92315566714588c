"""A kernel that shared code with its oracle would share its bugs."""

import json
import shlex
import subprocess

import pytest

from harness import BUILD


@pytest.mark.parametrize(
    ("source", "header", "allowed"),
    [
        ("device/builtin.cpp", "reference/numbers/formats.hpp", False),
        ("reference/numbers/formats.cpp", "device/builtin.hpp", False),
        ("cases/fills/layout.cpp", "reference/numbers/formats.hpp", True),
    ],
)
def test_a_layer_sees_only_those_it_links_to(source, header, allowed):
    database = json.loads((BUILD / "compile_commands.json").read_text())
    words = shlex.split(next(e["command"] for e in database if e["file"].endswith(source)))
    command = [words[0], *(word for word in words if word.startswith("-I")), "-E", "-xc++", "-"]
    done = subprocess.run(command, input=f"#include <{header}>", capture_output=True, text=True)
    assert (done.returncode == 0) == allowed
