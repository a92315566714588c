"""Runs commands under `kcts exec`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, CMAKE_CACHE, KCTS

PROGRAMS = BUILD / "tests/exec"
STAND_INS = BUILD / "stand-ins"
NVCC = CMAKE_CACHE.get("CUDAToolkit_NVCC_EXECUTABLE", "")
TOOLKIT = Path(NVCC).parents[1] if NVCC else None

needs_cuda = pytest.mark.skipif(CMAKE_CACHE["KCTS_HAS_CUDA"] != "ON", reason="no CUDA toolkit")


def run(*command, status=0, target="emu:sm_90", options=(), **settings):
    words = [KCTS, "exec", "--target", target, *options, "--", *command]
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **settings)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def play(*scenes, **settings):
    """scenes.cu has them."""
    return run(PROGRAMS / "scenes", *scenes, **settings)


def python(script, *arguments, **settings):
    return run(
        sys.executable, "-S", "-c", f"from ctypes import *\n{script}", *arguments, **settings
    )


def exports(library):
    listed = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return set(re.findall(r" [TW] (\S+)", listed))


def headings(done):
    return [line for line in done.stderr.splitlines() if line.startswith("kcts: ")]
