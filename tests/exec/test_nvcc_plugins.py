"""Plug-ins that plain nvcc has built run on the emulator, with its checks."""

import subprocess

from exec.running import NVCC, PROGRAMS, needs_cuda
from harness import CMAKE_CACHE, ROOT, kcts, records

pytestmark = needs_cuda

SOUND = ["--target", "emu:sm_90", "--impl", PROGRAMS / "libnvcc_plugin.so"]


def test_a_sound_plugin_passes_and_its_results_say_that_ptx_ran(tmp_path):
    assert "PASS" in kcts("run", *SOUND, "--out", tmp_path)
    passes = [record for record in records(tmp_path)[1] if record["status"] == "pass"]
    assert len(passes) > 10
    assert {record.get("ran") for record in passes if "on_host" not in record} == {"ptx"}


def test_a_large_case_is_sampled(tmp_path):
    case = "group_index_select:v1:count=3000000,rows=3000000,cols=800,dtype=f32,index=i64"
    kcts("replay", case, *SOUND, "--out", tmp_path)
    (record,) = records(tmp_path)[1]
    assert (record["status"], record["sampled"]) == ("pass", True)


def test_an_overrun_is_found_with_its_line_and_spoils_no_other_case(tmp_path):
    source = (ROOT / "examples/cuda_plugin/gather.cu").read_text()
    (tmp_path / "wrong.cu").write_text(source.replace("col < cols", "col < cols + (rows == 2)"))
    includes = [
        f"-I{ROOT / 'include'}",
        f"-Xcompiler=-idirafter,{CMAKE_CACHE['KCTS_DLPACK_INCLUDE']}",
    ]
    options = ["-shared", "-Xcompiler=-fPIC", "-cudart=shared", "-arch=compute_90", "-lineinfo"]
    subprocess.run(
        [NVCC, *options, *includes, "wrong.cu", "-o", "wrong.so"], cwd=tmp_path, check=True
    )
    cases = (f"group_index_select:v1:count={n},rows=5,cols=4,dtype=f32,index=i64" for n in (2, 3))
    (tmp_path / "cases.txt").write_text("\n".join(cases))
    replay = [
        "replay",
        "cases.txt",
        "--target",
        "emu:sm_90",
        "--impl",
        "./wrong.so",
        "--out",
        "out",
    ]
    assert "in gather at wrong.cu:22" in kcts(*replay, cwd=tmp_path, status=1)
    assert [r.get("kind", r["status"]) for r in records(tmp_path / "out")[1]] == [
        "out-of-bounds",
        "pass",
    ]


def test_a_static_runtime_is_told_to_link_the_shared_one():
    plugin = PROGRAMS / "libstatic_nvcc_plugin.so"
    said = kcts("run", "--target", "emu:sm_90", "--impl", plugin, status=3)
    assert "-cudart shared" in said
