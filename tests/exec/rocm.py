"""Builds whole HIP programs as hipcc would, with a release's headers and device libraries."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from amdgpu.driver import CLANG, TOOLS
from exec.running import STAND_INS, run

SOURCES = Path(__file__).parent / "hip"
TOPICS = ["properties", "errors", "pointers", "copies", "graphs", "values", "mappings"]
SOUND_SCENES = ["symbols", "launches", "occupancy", "capture", "graph_nodes"]


@dataclass
class Rocm:
    include: Path
    device_libraries: Path
    runtime: Path  # what programs link to

    def linking(self):
        return [f"-Wl,{self.runtime},--disable-new-dtags,-rpath,{self.runtime.parent}"]

    def build_for_host(self, source, output):
        options = ["-std=c++20", "-D__HIP_PLATFORM_AMD__", "-idirafter", self.include]
        if self.include != Path("/usr/include"):
            options[2] = "-isystem"
        subprocess.run(
            [shutil.which("c++"), *options, source, "-o", output, *self.linking()], check=True
        )
        return output

    def build(self, source, output, *options, chips=("gfx942",)):
        names = [
            name
            for name in ("hip.bc", "ocml.bc", "ockl.bc")
            if (self.device_libraries / name).exists()
        ]
        libraries = [f"--hip-device-lib={name}" for name in names]
        headers = ["-nogpuinc", "-include", SOURCES / "device_constants.hpp"]
        headers += ["-include", "__clang_hip_runtime_wrapper.h"]
        if self.include != Path("/usr/include"):
            headers += ["-isystem", self.include]
        command = [CLANG, "-x", "hip", "-std=c++20", "-O1", "-gline-tables-only", "-w", *headers]
        command += [f"--hip-device-lib-path={self.device_libraries}", *libraries]
        command += [f"--offload-arch={chip}" for chip in chips]
        command += [*options, source, "-o", output, "-no-hip-rt", *self.linking()]
        subprocess.run(command, check=True)
        return output


def debian_rocm():
    libraries = next(Path("/usr/lib").glob("*/amdgcn/bitcode"), Path("none"))
    return Rocm(Path("/usr/include"), libraries, libraries.parent.parent / "libamdhip64.so.5")


DEBIAN = debian_rocm()
needs_rocm = pytest.mark.skipif(
    not (DEBIAN.runtime.exists() and (TOOLS / "clang-offload-bundler").exists()),
    reason="needs Debian's libamdhip64-dev, rocm-device-libs and clang-tools",
)


def stand_in(release):
    return STAND_INS / f"libamdhip64.so.{release}"


def on_amd(*command, chip="gfx942", **settings):
    return run(*command, target=f"emu:{chip}", **settings)


def assert_the_calls_agree_with_the_headers(rocm, folder):
    calls = rocm.build_for_host(SOURCES / "calls.cpp", folder / "calls")
    for chip, description in {
        "gfx90a": "gfx90a:sramecc+:xnack- 9.0: 64 lanes, 65536 bytes",
        "gfx950": "gfx950:sramecc+:xnack- 9.5: 64 lanes, 163840 bytes",
        "gfx1201": "gfx1201 12.0: 32 lanes, 65536 bytes",
    }.items():
        done = on_amd(calls, *TOPICS, chip=chip, status=3)
        assert (done.stdout, done.stderr) == (
            description + "\n",
            f"kcts: no kernel ran on emu:{chip}\n",
        )


def assert_it_prints(scenes, chip):
    tail = "hi    | 0.25 -1099511627776 1000000000 x%, which takes more than one packet to say"
    wanted = [f"{block}.{thread}: {tail}" for block in (0, 1) for thread in (0, 1, 64, 65)]
    assert sorted(on_amd(scenes, "print", chip=chip).stdout.splitlines()) == wanted
