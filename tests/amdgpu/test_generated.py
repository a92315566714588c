"""Random kernels must give, on every chip, the bits that a real NVIDIA GPU gave.

`ci/long generated` runs many more, and names the first value that differs.
"""

import functools
import re

import pytest

from amdgpu.driver import CHIPS, CLANG, assemble_image, needs_llvm, tool
from amdgpu.generated.kernels import Kernel, source_of
from amdgpu.generated.recording import digest, recorded_digests
from amdgpu.generated.running import Build, emulate
from exec.running import needs_cuda

SEEDS = {1: range(20), 3: range(30, 50)}

pytestmark = needs_llvm


@pytest.fixture(autouse=True, scope="module")
def _needs_new_clang():
    if int(tool(CLANG, "-dumpversion").split(b".")[0]) < 22:
        pytest.skip("the kernels use built-in functions of Clang 22")


def wrong_outputs(chip, image, kernels):
    recorded = recorded_digests()
    return {
        seed: output if isinstance(output, str) else "other bits"
        for seed, output in emulate(chip, image, kernels).items()
        if isinstance(output, str) or digest(output) != recorded[seed]
    }


@pytest.mark.parametrize("level", SEEDS, ids="O{}".format)
@pytest.mark.parametrize("chip", [*CHIPS, pytest.param("sm_90", marks=needs_cuda)])
def test_kernels_give_the_bits_that_the_gpu_gave_and_no_finding(chip, level, tmp_path):
    kernels = [*map(Kernel, SEEDS[level])]
    path, crashes = Build(chip, level).compile(kernels, tmp_path)
    assert crashes == {}
    assert wrong_outputs(chip, path.read_bytes(), kernels) == {}


@functools.cache
def assembly():
    kernels = [*map(Kernel, SEEDS[1])]
    command = *Build("gfx942", 1).command(), "-S", "-", "-o", "-"
    return kernels, tool(*command, text=source_of(kernels).encode()).decode()


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("v_mul_hi_i32", "v_mul_hi_u32"),
        ("v_ceil_f32", "v_floor_f32"),
        ("s_ashr_i32", "s_lshr_b32"),
        ("v_cvt_f32_ubyte1", "v_cvt_f32_ubyte0"),
        ("ds_xor_b32", "ds_or_b32"),
    ],
)
def test_an_instruction_with_a_wrong_meaning_would_be_seen(right, wrong):
    kernels, text = assembly()
    image = assemble_image(re.sub(rf"\b{right}(?!_i24)", wrong, text), "gfx942")
    assert set(wrong_outputs("gfx942", image, kernels).values()) == {"other bits"}


def test_a_difference_is_traced_to_its_variable_and_thread():
    kernel = Kernel(0)
    _, output = kernel.arguments(None)
    before = output.tobytes()
    offset, (name, _) = list(kernel.fields.items())[2]
    output[5 * kernel.record_size + offset] = 0x7B
    described = kernel.first_difference(output.tobytes(), before)
    assert re.match(rf"{name} is 0x0*7b, not 0x0+, in thread 5\b", described)
