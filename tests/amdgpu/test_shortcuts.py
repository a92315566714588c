"""A wave with no NaN takes a shortcut through some float instructions, to the same result."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from amdgpu.driver import assemble, needs_llvm

pytestmark = needs_llvm

SIZES = [0, 2**-149, 2**-126, 2**-48, 2**-47, 0.3, 1, 2**47.9, 2**48, 2**127, np.inf]
INSTRUCTIONS = [
    "v_mul_f32 v8, v4, v5",
    "v_fma_f32 v8, v4, v5, v6",
    "v_min_f32 v8, v4, v5",
    "v_max_f32 v8, v4, v5",
    "v_med3_f32 v8, v4, v5, v6",
    "v_div_scale_f32 v8, vcc, v4, v4, v5",
    "v_div_scale_f32 v8, vcc, v5, v4, v5",
]
# A block's lanes all have its operands. In the second pass, lane 0 has NaNs instead.
BODY = """v_mov_b32 v1, s2
v_lshlrev_b32 v1, 4, v1
global_load_dwordx3 v[4:6], v1, s[8:9]
s_waitcnt vmcnt(0)
s_mov_b64 vcc, 0
{instruction}
v_mov_b32 v10, v8
v_cndmask_b32 v11, 0, 1, vcc
v_writelane_b32 v4, -1, 0
v_writelane_b32 v5, -1, 0
{instruction}
v_mov_b32 v12, v8
v_cndmask_b32 v13, 0, 1, vcc
s_mov_b64 exec, 2
global_store_dwordx4 v1, v[10:13], s[10:11]"""


@pytest.mark.parametrize("mode", [{}, {"float_round_mode_32": 3, "ieee_mode": 0}])
def test_a_nan_in_one_lane_changes_no_other(mode):
    values = np.float32([*SIZES, *np.negative(np.float32(SIZES))])
    operands = np.float32([[*three, 0] for three in itertools.product(values, repeat=3)])
    bodies = {f"k{i}": BODY.format(instruction=each) for i, each in enumerate(INSTRUCTIONS)}
    code = assemble(bodies, "gfx942", pointers=2, **mode)
    for kernel, instruction in zip(bodies, INSTRUCTIONS, strict=True):
        results = np.zeros(operands.shape, np.uint32)
        code.launch(operands, results, kernel=kernel, grid=len(operands), block=64)
        assert len(np.unique(results[:, 0])) >= len(values)
        assert_array_equal(results[:, :2], results[:, 2:], instruction)
