"""Branches, calls and traps, and what happens at an instruction that is not modelled."""

import numpy as np
import pytest

from amdgpu.driver import CHIPS, assemble, compile_hip, needs_llvm

pytestmark = needs_llvm

CALLS = """
__attribute__((noinline)) __device__ int fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__attribute__((noinline)) __device__ int negated(int n) { return -n; }
__device__ int (*const table[2])(int) = {fibonacci, negated};
extern "C" __global__ void k(int* x) { x[threadIdx.x] = table[threadIdx.x % 2](x[threadIdx.x]); }
"""


@pytest.mark.parametrize("chip", CHIPS)
def test_lanes_recurse_and_call_through_pointers(chip):
    x = np.arange(70, dtype=np.int32) % 10
    compile_hip(CALLS, chip).launch(x, block=70)
    assert x.tolist() == [0, -1, 1, -3, 3, -5, 8, -7, 21, -9] * 7


def outcome(body):
    return assemble(body, "gfx942").run(np.zeros(1, np.uint32), block=64)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("s_trap 2", "error", "trap"),
        ("s_sethalt 1", "not-modelled", "s_sethalt 1"),
        ("s_getreg_b32 s20, hwreg(HW_REG_TRAPSTS)", "not-modelled", "TRAPSTS"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 12, 1), 1", "not-modelled", "MODE"),
        ("s_setpc_b64 s[8:9]", "out-of-bounds", "no code"),
        ("again: s_branch again", "not-modelled", "steps"),
        ("v_cmp_eq_u32 vcc, 0, v9\ns_and_b64 exec, exec, vcc", "undefined-value", "branch"),
        (
            "v_readfirstlane_b32 s20, v9\ns_cmp_eq_u32 s20, 0\ns_cbranch_scc1 0",
            "undefined-value",
            "branch",
        ),
    ],
)
def test_a_finding_names_its_cause(body, kind, words):
    found = outcome(body)
    assert found.kinds == [kind]
    assert words in found.evidence


@pytest.mark.parametrize(
    "body",
    [
        "s_branch over\ns_sethalt 1\nover:",
        "v_cmp_eq_u32 vcc, 0, v9\ns_and_b64 vcc, vcc, 0\ns_cbranch_vccz 0",
        "v_cmp_eq_u32 vcc, 0, v9\ns_or_b64 vcc, vcc, 1\ns_cbranch_vccz 0",
    ],
)
def test_what_decides_nothing_is_no_finding(body):
    assert outcome(body).kinds == []
