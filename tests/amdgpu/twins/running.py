"""Builds the twins for a chip, and runs them on the stand-in runtime."""

import ctypes
import tempfile
from pathlib import Path

from amdgpu.driver import CLANG, Runtime, tool
from harness import BUILD, ROOT

HERE = Path(__file__).parent


class Twins(ctypes.Structure):
    _fields_ = (
        *[(name, ctypes.c_char_p) for name in ("name", "arch", "kind", "evidence")],
        ("run", ctypes.CFUNCTYPE(None, ctypes.c_bool)),
    )


class Library:
    def __init__(self, chip, path):
        self.runtime = Runtime(chip)
        twins_at = ctypes.CDLL(str(path)).twins_at
        twins_at.restype = ctypes.POINTER(Twins)
        twins_at.argtypes = (ctypes.c_size_t,)
        self.twins = {}
        count = 0
        while found := twins_at(count):
            self.twins[found.contents.name.decode()] = found.contents
            count += 1
        assert len(self.twins) == count, "two have one name"

    def run(self, name, bad, seed):
        def run_to_the_end():
            self.twins[name].run(bad)
            self.runtime.call("hipDeviceSynchronize")

        return self.runtime.observe(run_to_the_end, seed=seed)


def build(chip, path, level="-O2"):
    hip = "-x hip -nogpuinc -nogpulib -no-hip-rt -std=c++20 -gline-tables-only -shared -fPIC -w"
    folders = ("-I", HERE, "-I", ROOT, "-I", ROOT / "include")
    runtime = BUILD / "stand-ins/libamdhip64.so.7"
    files = (HERE / "library.hip", "-o", path, f"-Wl,{runtime}")
    tool(
        CLANG, *hip.split(), level, "-Xarch_host", "-O0", f"--offload-arch={chip}", *folders, *files
    )


def library_for(chip):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"twins_{chip}.so")
        build(chip, path)
        return Library(chip, path)
