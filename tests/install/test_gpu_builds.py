"""Parts of the GPU builds that need no GPU to go wrong."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, CMAKE_CACHE, ROOT

INCLUDE_LISTS = [*BUILD.glob("hip/*.hsaco.d"), *BUILD.glob("device/**/*.hsaco.d")]
INCLUDE_LISTS += BUILD.glob("device/*.fatbin.d")


@pytest.mark.skipif(not INCLUDE_LISTS, reason="built with no code for GPUs")
def test_the_kernels_do_not_include_dlpack():
    """Only the vendors' casts are given its folder, so such a kernel would not build in conda."""
    assert [path for path in INCLUDE_LISTS if "dlpack/dlpack.h" in path.read_text()] == []


@pytest.mark.skipif(not (BUILD / "libkcts_vendor.so").exists(), reason="built with no vendor code")
def test_the_gpus_compilers_are_given_dlpacks_folder(tmp_path):
    dlpack = tmp_path / "environment/dlpack"
    shutil.copytree(Path(CMAKE_CACHE["KCTS_DLPACK_INCLUDE"]) / "dlpack", dlpack)
    option = f"-DKCTS_DLPACK_INCLUDE={dlpack.parent}"
    build = tmp_path / "build"
    subprocess.run(["cmake", "-GNinja", "-S", ROOT, "-B", build, option], check=True)
    listed = subprocess.check_output(["ninja", "-C", build, "-t", "compdb"], text=True)
    commands = [
        entry["command"]
        for entry in json.loads(listed)
        if re.search(r"_cast\.\w+\.o$", entry["output"]) and entry["command"]
    ]
    assert commands
    for command in commands:
        folders = [Path(word[2:]) for word in shlex.split(command) if word.startswith("-I")]
        assert dlpack in [(folder / "dlpack").resolve() for folder in folders], command
