#!/usr/bin/env python3
"""Runs clang-tidy on the named C, C++ and kernel sources, with the flags of a configured build."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Warnings are the compilers' job. This Clang has some for GCC's flags and headers.
TIDY = ["clang-tidy", "--quiet", "--extra-arg=-w"]
# For omp.h, which clang-tidy's package lacks.
GCC_HEADERS = subprocess.getoutput("g++ -print-file-name=include")
TOOLKIT = Path(shutil.which("nvcc") or "nvcc").resolve().parents[1]
# Files for nvcc alone, each with a C++ file that the build has whenever it has that one.
BUILT_WITH = {
    Path("device/vendor/cuda_cast.cu"): Path("device/vendor/grouped_product.cpp"),
    Path("device/kernels/hopper/kernels.cu"): Path("device/launchers/hopper/tile_map.cpp"),
    Path("tests/exec/launch_calls.cu"): Path("tests/exec/calls.cpp"),
    Path("tests/exec/scenes.cu"): Path("tests/exec/calls.cpp"),
    Path("tests/peers/exec_extension/kernels.cu"): Path("tests/exec/calls.cpp"),
    **{
        source.relative_to(ROOT): Path("tests/exec/calls.cpp")
        for source in ROOT.glob("tests/ptx/programs/*.cu")
    },
}


def without_launch_syntax(source: Path, build: Path) -> Path:
    """A copy that is plain C++, with every line where it was."""
    copy = build / "lint" / source.resolve().relative_to(ROOT)
    copy.parent.mkdir(parents=True, exist_ok=True)
    text = source.read_text()
    copy.write_text(re.sub(r"<<<.*?>>>", lambda m: "\n" * m[0].count("\n"), text, flags=re.S))
    return copy


def commands_by_source(build: Path) -> list[dict[str, str]]:
    """The build's commands, with one for each member of a unity file."""
    commands = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = entry["file"]
        sources = [file]
        if Path(file).parent.name == "Unity":
            sources = re.findall(r'#include "(.*)"', Path(file).read_text())
        for source in sources:
            command = entry["command"].replace(file, source)
            commands.append({"directory": entry["directory"], "file": source, "command": command})
    # PyTorch builds this one, with the headers that ci/peers installs.
    for headers in build.glob("venv-peers/lib/*/site-packages/torch/include"):
        source = str(ROOT / "tests/peers/exec_extension/operators.cpp")
        command = f"g++ -std=c++20 -isystem{headers} -isystem{TOOLKIT}/include -c {source}"
        commands.append({"directory": str(build), "file": source, "command": command})
    return commands


def command_for(source: Path, build: Path) -> list[str]:
    common = ["--", "-std=c++20", f"-I{ROOT / 'include'}", f"-I{ROOT}"]
    twins = Path("tests/amdgpu/twins")
    if source.parent.name == "amd" or source.parent == twins:
        device = [
            "-xhip",
            "--offload-arch=gfx942",
            "--offload-device-only",
            "-nogpuinc",
            "-nogpulib",
        ]
        return [*TIDY, str(source), "--", f"-I{ROOT / twins}", *common[1:], *device]
    if source.suffix != ".cu":
        return [*TIDY, str(source), f"-p={build / 'lint'}", f"--extra-arg=-idirafter{GCC_HEADERS}"]
    if source in BUILT_WITH:
        cuda = ["-xcuda", "--cuda-host-only", f"--cuda-path={TOOLKIT}"]
        cuda.append("-D_CG_CLUSTER_INTRINSICS_AVAILABLE")  # which only nvcc is taken to have
        folders = [f"-I{source.parent}/as_cuda", f"-isystem{TOOLKIT}/include/cccl"]
        return [*TIDY, str(source), "--", *folders, *common[1:], *cuda]
    emulated = ["-xc++", "-DKCTS_NO_REWRITE", "-include", "kcts/emu/prelude.hpp"]
    folders = [f"-I{build / 'kcts-shims'}", f"-I{source.parent}"]
    return [*TIDY, str(without_launch_syntax(source, build)), *common, *emulated, *folders]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    database = commands_by_source(options.build)
    (options.build / "lint").mkdir(exist_ok=True)
    (options.build / "lint/compile_commands.json").write_text(json.dumps(database))
    built = {Path(entry["file"]) for entry in database}

    def is_clean(source: Path) -> bool:
        listed = BUILT_WITH.get(source, source)
        if listed.suffix in (".c", ".cpp") and listed.resolve() not in built:
            print(f"{source}: skipped, as this build leaves it out")
            return True
        done = subprocess.run(command_for(source, options.build), capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout or done.stderr, end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, options.sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
