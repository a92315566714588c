"""HIP programs and plug-ins, as Clang builds them for ROCm 5, run on the stand-in runtime.

tests/peers/test_hip_programs.py has ROCm 7.
"""

import re
import subprocess
import sys

import pytest

from amdgpu.driver import compile_image, needs_llvm
from exec.rocm import (
    DEBIAN,
    SOUND_SCENES,
    SOURCES,
    assert_it_prints,
    assert_the_calls_agree_with_the_headers,
    needs_rocm,
    on_amd,
    stand_in,
)
from exec.running import exports, headings, python
from harness import BUILD, CMAKE_CACHE, KCTS, ROOT, kcts, records

CHIPS = ("gfx942", "gfx1100")
INCLUDES = [f"-I{ROOT / 'include'}", "-idirafter", CMAKE_CACHE["KCTS_DLPACK_INCLUDE"]]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    program = tmp_path_factory.mktemp("hip") / "scenes"
    return DEBIAN.build(SOURCES / "scenes.hip", program, chips=CHIPS)


@needs_rocm
def test_the_calls_agree_with_the_headers(tmp_path):
    assert_the_calls_agree_with_the_headers(DEBIAN, tmp_path)


@needs_rocm
@pytest.mark.parametrize("release", [5, 6, 7])
def test_every_function_of_the_real_runtime_resolves(release):
    real = {name.split("@")[0] for name in exports(DEBIAN.runtime) if "amd_dbgapi" not in name}
    assert len(real) > 350
    assert real <= exports(stand_in(release))


@needs_rocm
def test_host_code_that_assumes_64_lanes_is_caught_only_on_a_chip_with_32(scenes, tmp_path):
    on_amd(scenes, "lanes", options=["--out", tmp_path])
    assert {record["ran"] for record in records(tmp_path)[1]} == {"amdgpu"}
    done = on_amd(scenes, "lanes", chip="gfx1100", status=1)
    assert headings(done) == ["kcts: out-of-bounds on emu:gfx1100 (emulated)"]
    assert re.search(r"in sum_waves at \S*scenes.hip:\d+", done.stderr)

    known = 'version = 1\n[[expect]]\nkind = "out-of-bounds"\nreason = "wave32"'
    (tmp_path / "known.toml").write_text(known)
    waiving = ["--expect", tmp_path / "known.toml"]
    done = on_amd(scenes, "lanes", chip="gfx1100", options=waiving, status=9)
    assert "waived: wave32" in done.stderr


@needs_rocm
@pytest.mark.parametrize("chip", CHIPS)
def test_sound_scenes(scenes, chip):
    assert on_amd(scenes, *SOUND_SCENES, "heap", chip=chip).stderr == ""
    assert_it_prints(scenes, chip)


@needs_rocm
@pytest.mark.parametrize(
    ("scene", "kinds", "evidence"),
    [
        (
            "refusals",
            ["launch-limit", "launch-limit", "shared-limit", "launch-limit"],
            "grid x block",
        ),
        ("stale", ["use-after-free"], "in number"),
        ("assertion", ["error"], "after .*assertion `threadIdx.x < limit' failed"),
        ("heap_overrun", ["out-of-bounds"], "in borrow"),
        ("texture_array", ["not-modelled"], r"in hipMallocArray at \S*scenes.hip"),
    ],
)
def test_findings(scenes, scene, kinds, evidence):
    done = on_amd(scenes, scene, status=3 if kinds == ["not-modelled"] else 1)
    assert [heading.split()[1] for heading in headings(done)] == kinds
    assert re.search(evidence, done.stderr)
    assert done.stdout == ""


@needs_rocm
def test_a_chip_with_no_code_in_the_program_is_named(scenes):
    done = on_amd(scenes, "lanes", chip="gfx950", status=3)
    assert re.search("gfx950.*gfx942|gfx942.*gfx950", done.stderr.splitlines()[1])


@pytest.mark.parametrize(
    ("name", "release"),
    [("libamdhip64.so", 7), ("/opt/rocm/lib/libamdhip64.so.6.4.60403", 6), ("libamdhip64.so.5", 5)],
)
def test_dlopen_gets_the_stand_in_of_its_release(name, release):
    script = f"""
hip, function, version = CDLL("{name}"), c_void_p(), c_int()
assert hip.hipGetProcAddress(b"hipDriverGetVersion", byref(function), 600, 0, None) == 0
CFUNCTYPE(c_int, c_void_p)(function.value)(byref(version))
assert hip.hipGetProcAddress(b"hipNothing", byref(function), 600, 0, None) == 1
print(version.value // 10_000_000)"""
    assert python(script, target="emu:gfx942", status=3).stdout == f"{release}\n"


def test_hip_finds_no_gpu_on_another_vendors_chip(monkeypatch):
    monkeypatch.setenv("KCTS_EXEC_TARGET", "emu:sm_90")
    script = f"import ctypes; print(ctypes.CDLL('{stand_in(7)}').hipInit(0))"
    done = subprocess.run([sys.executable, "-Sc", script], capture_output=True, text=True)
    assert done.stdout == "100\n"
    assert "HIP finds no GPU on emu:sm_90" in done.stderr


@pytest.mark.skipif(not (BUILD / "hip/gfx942.hsaco").exists(), reason="no Clang builds for gfx942")
def test_our_own_back_end_runs_on_it(tmp_path):
    ops = ["--op", "cast", "--op", "group_index_select"]
    done = on_amd(KCTS, "run", "--target", "hip:0", *ops, "--cases", 10, "--out", tmp_path)
    assert "PASS" in done.stdout
    header, cases = records(tmp_path)
    assert header["targets"][0]["device"] == "kcts emulator (gfx942) (gfx942:sramecc+:xnack-)"
    assert sum(case["status"] == "pass" for case in cases) > 10


@needs_rocm
def test_a_dumps_program_shows_its_fault(tmp_path):
    case = "cast:v1:rows=4,cols=64,to=e5m2fnuz,fill=ties"
    faulty = ["--impl", "faulty:ties-away", "--target", "emu:gfx942"]
    said = kcts("replay", case, *faulty, "--dump", tmp_path, status=1)
    command = re.findall(r"^ +clang\+\+ (.* -o reproduce)$", said, re.M)[-1]
    subprocess.run([CMAKE_CACHE["KCTS_HIP_COMPILER"], *command.split()], cwd=tmp_path, check=True)
    shown = on_amd("./reproduce", cwd=tmp_path, status=1).stdout
    element = r"(y\[[\d,]+\]) +got \S+ (\(0x\w+\)) +want \S+ (\(0x\w+\))"
    assert re.findall(element, shown)[:3] == re.findall(element, said) != []


@needs_rocm
def test_a_plugin_passes_and_its_overrun_spoils_no_other_case(tmp_path):
    source = (ROOT / "examples/cuda_plugin/gather.cu").read_text()
    source = source.replace("cuda_runtime", "hip/hip_runtime").replace("cuda", "hip")
    (tmp_path / "wrong.hip").write_text(source.replace("col < cols", "col < cols + (rows == 2)"))
    DEBIAN.build(tmp_path / "wrong.hip", tmp_path / "wrong.so", "-shared", "-fPIC", *INCLUDES)
    sizes = [
        "count=2,rows=5,cols=4",
        "count=3,rows=5,cols=4",
        "count=3000000,rows=3000000,cols=800",
    ]
    cases = (f"group_index_select:v1:{size},dtype=f32,index=i64" for size in sizes)
    (tmp_path / "cases.txt").write_text("\n".join(cases))
    options = ["--target", "emu:gfx942", "--impl", "./wrong.so", "--out", "out"]
    said = kcts("replay", "cases.txt", *options, cwd=tmp_path, status=1)
    assert re.search(r"in gather at \S*wrong.hip:2\d", said)
    wrong, sound, large = records(tmp_path / "out")[1]
    assert (wrong["kind"], sound["status"], sound["ran"]) == ("out-of-bounds", "pass", "amdgpu")
    assert (large["status"], large["sampled"]) == ("pass", True)


@needs_llvm
def test_a_plugin_with_a_list_of_images_runs_on_their_chips(tmp_path):
    kernel = """extern "C" __global__ void widen(const uint16_t* x, uint32_t* y) {
      const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
      y[i] = uint32_t{x[i]} << 16;
    }"""
    (tmp_path / "code.inc").write_text(",".join(map(str, compile_image(kernel, "gfx942"))))
    plugin = tmp_path / "widen.so"
    options = ["-std=c++20", "-shared", "-fPIC", f"-I{tmp_path}", *INCLUDES]
    subprocess.run(["c++", *options, SOURCES / "with_image.cpp", "-o", plugin], check=True)
    replay = ["replay", "cast:v1:rows=3,cols=70,from=bf16,to=f32", "--impl", plugin, "--target"]
    kcts(*replay, "emu:gfx942", "--out", tmp_path / "out")
    assert [(r["status"], r["ran"]) for r in records(tmp_path / "out")[1]] == [("pass", "amdgpu")]
    assert "nor for gfx1100" in kcts(*replay, "emu:gfx1100", status=3)
