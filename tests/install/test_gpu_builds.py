"""Parts of the GPU builds that need no GPU to go wrong."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import CMAKE_CACHE, ROOT


@pytest.mark.skipif(not CMAKE_CACHE.get("CMAKE_HIP_ARCHITECTURES"), reason="built with no AMD code")
def test_the_gpus_compilers_are_given_dlpacks_folder(tmp_path):
    dlpack = tmp_path / "environment/dlpack"
    shutil.copytree(Path(CMAKE_CACHE["KCTS_DLPACK_INCLUDE"]) / "dlpack", dlpack)
    options = [f"-DKCTS_DLPACK_INCLUDE={dlpack.parent}", "-DCMAKE_HIP_ARCHITECTURES=gfx942"]
    build = tmp_path / "build"
    subprocess.run(["cmake", "-GNinja", "-S", ROOT, "-B", build, *options], check=True)
    listed = subprocess.check_output(["ninja", "-C", build, "-t", "compdb"], text=True)
    commands = [
        entry["command"]
        for entry in json.loads(listed)
        if re.search(r"(hsaco|fatbin|_cast\.\w+\.o)$", entry["output"]) and entry["command"]
    ]
    assert commands
    for command in commands:
        folders = [Path(word[2:]) for word in shlex.split(command) if word.startswith("-I")]
        assert dlpack in [(folder / "dlpack").resolve() for folder in folders], command
