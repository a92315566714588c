#!/usr/bin/env python3
"""Runs clang-tidy on the named C, C++ and kernel sources, with the flags of a configured build."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def command_for(source: Path, build: Path) -> list[str]:
    tidy = ["clang-tidy", "--quiet", str(source)]
    if source.suffix == ".cu" and source.parent.name == "vendor":
        # Its kernel is for nvcc alone. The launch syntax needs Clang's CUDA mode.
        toolkit = Path(shutil.which("nvcc") or "nvcc").resolve().parents[1]
        flags = ["-xcuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-w", "-std=c++20"]
        return [*tidy, "--", *flags, f"-I{ROOT}", f"-I{ROOT / 'include'}"]
    if source.suffix not in (".cu", ".hip"):
        # Warnings are the compilers' job. This Clang has some for GCC's flags and headers.
        return [*tidy, "-p", str(build), "--extra-arg=-w"]
    # Kernels are read as the emulator's C++.
    folders = [build / "kcts-shims", ROOT / "include", build / "layers/device"]
    flags = ["-xc++", "-std=c++20", "-DKCTS_NO_REWRITE", "-include", "kcts/emu/prelude.hpp"]
    return [*tidy, "--", *flags, *(f"-I{folder}" for folder in folders)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("sources", type=Path, nargs="+")
    options = parser.parse_args()
    database = json.loads((options.build / "compile_commands.json").read_text())
    built = {Path(entry["file"]) for entry in database}

    def is_clean(source: Path) -> bool:
        # The vendor's kernel is built whenever the files beside it are.
        listed = source.with_name("plugin.cpp") if source.parent.name == "vendor" else source
        if listed.suffix != ".cu" and listed.resolve() not in built:
            print(f"{source}: skipped, as this build leaves it out")
            return True
        done = subprocess.run(command_for(source, options.build), capture_output=True, text=True)
        print(done.stdout, end="", flush=True)
        return done.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(is_clean, options.sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
