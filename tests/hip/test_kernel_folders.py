"""--kernels and --without on a GPU, whose runtime is a fake one."""

import json
import os
import shutil
import subprocess

import pytest

from harness import BUILD, CMAKE_CACHE, kcts, records

ROCM = BUILD / "tests/fake_rocm"
pytestmark = pytest.mark.skipif(not ROCM.exists(), reason="built without the HIP back end")

CASE = "cast:v1:rows=2,cols=4,to=e5m2"
# Its code is the module's source, and the names of the kernels that a cast launches.
COMPILER = """#!/bin/bash
if [ "$1" = --version ]; then echo "Fake clang version 99"; exit; fi
case "$*" in *-fbroken*) exit 1 ;; esac
cat "${@: -3:1}" > "${@: -1}"
echo "${KERNELS-cast_vector_kernel cast_strided_kernel} ${*: 1:$#-4}" >> "${@: -1}"
"""


def on_gpu(*arguments, status, trouble="none"):
    environment = os.environ | {"ROCM_PATH": str(ROCM), "TROUBLE": trouble}
    return kcts(*arguments, "--target", "hip:0", status=status, env=environment)


def compile_to(folder, *options, arch="gfx942", status=0, **variables):
    compiler = folder.parent / "fake clang"
    compiler.write_text(COMPILER)
    compiler.chmod(0o755)
    options = ["--arch", arch, "--compiler", compiler, "--out", folder, *options]
    kcts("compile", *options, status=status, env=os.environ | variables)
    return folder


def run(folder, out, *options, status=1):
    """The fake runs no kernel, so every case that launches one fails."""
    few = ["--op", "cast", "--cases", 2, "--shrink-time", 0]
    return on_gpu("run", *few, "--kernels", folder, "--out", out, *options, status=status)


def test_results_name_the_compiler_the_flags_and_the_files(tmp_path):
    folder = compile_to(
        tmp_path / "k", "--flags", "-O0 -g", "--flags", "--save-temps", arch="MI300X"
    )
    assert "compiled by Fake clang version 99" in run(folder, tmp_path / "out")
    header, _ = records(tmp_path / "out")
    (target,) = header["targets"]
    assert target["compiler"] == "Fake clang version 99"
    assert target["flags"].endswith("-O0 -g --save-temps")
    assert "--offload-arch=gfx942" in target["flags"]
    assert "fnuz" in target["flags"]
    assert "--kernels" in header["replay_options"]

    with (folder / "gfx942/builtin.bin").open("a") as code:
        code.write("compiled by hand")
    run(folder, tmp_path / "again")
    (changed,) = records(tmp_path / "again")[0]["targets"]
    assert changed["compiler"] == "unknown"
    assert "flags" not in changed
    assert changed["kernels"] != target["kernels"]
    assert "cannot resume" in run(folder, tmp_path / "out", "--resume", status=2)


def test_a_kernel_that_the_folder_lacks_does_not_come_from_elsewhere(tmp_path):
    folder = compile_to(tmp_path / "k", KERNELS="")
    assert "cast_vector_kernel is not for" in on_gpu("replay", CASE, "--kernels", folder, status=3)


def test_shards_merge_only_if_their_kernels_are_the_same(tmp_path):
    first = compile_to(tmp_path / "first")
    same = shutil.copytree(first, tmp_path / "same")
    other = compile_to(tmp_path / "other", "--flags", "-O1")
    for folder, shard in ((first, "0/2"), (same, "1/2"), (other, "1/2")):
        few = ["--op", "cast", "--cases", 20, "--shrink-time", 0, "--shard", shard]
        on_gpu("run", *few, "--kernels", folder, "--out", folder / "out", status=1)
    whole = ["--out", tmp_path / "whole"]
    kcts("merge", first / "out", same / "out", *whole, status=1)
    assert "compiler's flags" in kcts("merge", first / "out", other / "out", *whole, status=2)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda code: shutil.rmtree(code.parents[1]), "is not a folder"),
        (lambda code: code.parent.rename(code.parents[1] / "gfx950"), "has no code for gfx942"),
        (
            lambda code: code.write_text(code.read_text().replace("sources_", "sources_0")),
            "from other kernel sources",
        ),
        (lambda code: code.write_text(""), "is cut short"),
        (lambda code: code.write_bytes((BUILD / "kcts").open("rb").read(4096)), "is cut short"),
        (lambda code: code.with_name("compiled.json").write_text("{"), "is damaged"),
    ],
)
def test_a_bad_folder_is_refused(spoil, message, tmp_path):
    folder = compile_to(tmp_path / "k")
    spoil(folder / "gfx942/builtin.bin")
    assert message in on_gpu("replay", CASE, "--kernels", folder, status=2)


def test_a_failed_compiler_leaves_no_earlier_code(tmp_path):
    folder = compile_to(tmp_path / "k")
    compile_to(folder, "--flags", "-fbroken", status=3)
    assert "has no code" in on_gpu("replay", CASE, "--kernels", folder, status=2)


def test_an_edited_source_is_kept(tmp_path):
    source = compile_to(tmp_path / "k") / "source/device/kernels/common.cuh"
    source.write_text("mine")
    compile_to(tmp_path / "k", status=2)
    assert source.read_text() == "mine"


def test_what_cannot_use_a_folder_refuses_it(tmp_path):
    given = ["replay", CASE, "--kernels", compile_to(tmp_path / "k")]
    for target in ("cpu", "emu:gfx942"):
        assert "is for cuda:N and hip:N" in kcts(*given, "--target", target, status=2)
    for implementation in ("faulty:ties-away", ROCM / "lib/libamdhip64.so"):
        assert "is for --impl builtin" in on_gpu(*given, "--impl", implementation, status=2)


def test_a_pasted_line_does_not_choose_the_kernels():
    line = f"kcts replay {CASE} --kernels theirs"
    assert "give --kernels" in kcts("replay", line, "--target", "cpu", status=2)
    kcts("replay", line, "--target", "cpu", "--kernels", "builtin")


def test_the_kernels_are_told_what_to_do_without(tmp_path):
    given = ["replay", CASE, "--kernels", compile_to(tmp_path / "k")]
    assert "cast_vector_kernel sees 0" in on_gpu(*given, status=1, trouble="tells-without")
    given += ["--without", "packed-atomics", "--without", "fp8-conversion"]
    assert "cast_vector_kernel sees 9" in on_gpu(*given, status=1, trouble="tells-without")


@pytest.mark.skipif(not (BUILD / "hip/gfx942.hsaco").exists(), reason="no Clang builds for gfx942")
def test_a_real_compiler_builds_from_the_written_sources_alone(tmp_path):
    options = ["--compiler", CMAKE_CACHE["KCTS_HIP_COMPILER"], "--flags", "-O1"]
    kcts("compile", "--arch", "gfx942", *options, "--out", "k", cwd=tmp_path)
    assert (
        "clang version" in json.loads((tmp_path / "k/gfx942/compiled.json").read_text())["compiler"]
    )

    def symbols(path):
        listed = subprocess.check_output(["readelf", "--dyn-syms", "-W", path], text=True)
        return {word for word in listed.split() if word.endswith((".kd", "kcts_without"))}

    built_in, compiled = (
        symbols(BUILD / "hip/gfx942.hsaco"),
        symbols(tmp_path / "k/gfx942/builtin.bin"),
    )
    assert "kcts_without" in built_in
    assert built_in < compiled
    (seal,) = compiled - built_in
    assert seal.startswith("kcts_sources_")
