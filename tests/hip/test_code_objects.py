"""The AMD code objects, against the table of architectures and the host's launchers."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import BUILD, CMAKE_CACHE, kcts

ARCHITECTURES = re.findall(r"gfx\w+", CMAKE_CACHE.get("CMAKE_HIP_ARCHITECTURES", ""))
TABLE = {
    name: (int(wave), int(kib) * 1024)
    for name, wave, kib in re.findall(r"emu:(\w+) .*wave (\d+), (\d+) KiB", kcts("list", "targets"))
}
KERNELS = {
    name: [int(size) for size in sizes.split("+")]
    for name, sizes in re.findall(r"(\w+) +([\d +]+) bytes", kcts("list", "kernels"))
}
# The kernels that exist only where an instruction does.
NEED = {
    "scaled_grouped_mm_mfma_kernel": "v_mfma_f32_16x16x32_fp8_fp8",
    "basic_mfma_fp8_kernel": "v_mfma_f32_16x16x32_fp8_fp8",
    "basic_mfma_f16_kernel": "v_mfma_f32_16x16x16",
    "scaled_grouped_mm_wmma_kernel": "v_wmma_f32_16x16x16_fp8_fp8",
    "basic_wmma_fp8_kernel": "v_wmma_f32_16x16x16_fp8_fp8",
    "basic_wmma_f16_kernel": "v_wmma_f32_16x16x16_f16",
    "basic_convert_fp8_kernel": "v_cvt_pk_fp8_f32",
}
FOR_NVIDIA = {"basic_mma_f16_kernel", "basic_mma_fp8_kernel", "basic_wgmma_kernel"}

# From LLVM's AMDGPU target, and not from the table that the build reads.
HAVE = {
    "v_cvt_pk_fp8_f32": {"gfx942", "gfx950", "gfx1201", "gfx1250"},
    "v_cvt_pk_bf8_f32": {"gfx942", "gfx950", "gfx1201", "gfx1250"},
    "v_cvt_f32_fp8": {"gfx942", "gfx950", "gfx1201", "gfx1250"},
    "v_mfma_f32_16x16x32_fp8_fp8": {"gfx942", "gfx950"},
    "v_mfma_f32_16x16x32_bf8_fp8": {"gfx942", "gfx950"},
    "v_wmma_f32_16x16x16_fp8_fp8": {"gfx1201"},
    "v_wmma_f32_16x16x16_bf8_bf8": {"gfx1201"},
    "v_wmma_f32_16x16x16_f16": {"gfx1100", "gfx1201"},
    "global_atomic_pk_add_f16": {"gfx90a", "gfx942", "gfx950", "gfx1201", "gfx1250"},
    "global_atomic_pk_add_bf16": {"gfx942", "gfx950", "gfx1201", "gfx1250"},
}
HAVE_IN_BASICS = HAVE | {
    "v_mfma_f32_16x16x16": {"gfx90a", "gfx942", "gfx950"},
    "v_cvt_pk_bf16_f32": {"gfx950", "gfx1250"},
    "ds_pk_add_f16": {"gfx942", "gfx950", "gfx1201", "gfx1250"},
}


def llvm(tool, options, arch):
    program = Path(CMAKE_CACHE["KCTS_HIP_COMPILER"]).resolve().with_name(tool)
    command = [program, *options.split(), BUILD / f"hip/{arch}.hsaco"]
    return subprocess.check_output(command, text=True)


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_metadata(arch):
    notes = llvm("llvm-readelf", "--notes", arch)
    metadata = yaml.load(notes[notes.index("---") : notes.rindex("...")], yaml.CSafeLoader)
    assert metadata["amdhsa.target"].endswith(arch)
    kernels = {kernel[".name"]: kernel for kernel in metadata["amdhsa.kernels"]}
    absent = FOR_NVIDIA | {name for name in NEED if arch not in HAVE_IN_BASICS[NEED[name]]}
    assert kernels.keys() == KERNELS.keys() - absent
    wave, shared_bytes = TABLE[arch]
    for name, kernel in kernels.items():
        assert kernel[".wavefront_size"] == wave, name
        assert kernel[".group_segment_fixed_size"] <= shared_bytes, name
        assert kernel[".max_flat_workgroup_size"] == 1024, name
        assert not kernel.get(".uses_dynamic_stack"), name
        given = [a[".size"] for a in kernel[".args"] if not a[".value_kind"].startswith("hidden")]
        assert given == KERNELS[name], name


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_native_instructions_are_used_where_they_exist(arch):
    functions = llvm("llvm-objdump", "-d", arch).split("\n\n")
    for of_basics, have in ((False, HAVE), (True, HAVE_IN_BASICS)):
        code = "".join(f for f in functions if ("<basic_" in f) == of_basics)
        assert {i for i in have if i in code} == {i for i in have if arch in have[i]}


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_kernels_start_with_subnormals_kept_and_rounding_to_nearest(arch):
    descriptors = llvm("llvm-objdump", "-D -j .rodata", arch)
    modes = re.findall(r"amdhsa_float_(denorm|round)_mode_\w+ (\d)", descriptors)
    assert set(modes) == {("denorm", "3"), ("round", "0")}


def test_the_build_has_code_objects():
    """Or the tests above would pass by having nothing to look at."""
    assert CMAKE_CACHE["KCTS_HAS_HIP"] == "ON"
    assert ARCHITECTURES
    assert KERNELS


def test_no_card_exits_3():
    assert re.search("no AMD GPU|AMD GPUs", kcts("run", "--target", "hip:99", status=3))
