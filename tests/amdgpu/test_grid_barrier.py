"""gfx90a's barrier among blocks holds them back, and orders their accesses."""

from ctypes import addressof, byref, c_void_p

import numpy as np
import pytest

from amdgpu.driver import compile_hip, needs_llvm

pytestmark = needs_llvm

BLOCKS = 6
SOURCE = """
__device__ void meet(unsigned waves) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
  __builtin_amdgcn_s_barrier();
  if (threadIdx.x == 0) __builtin_amdgcn_ds_gws_barrier(waves - 1, 0);
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
}

extern "C" __global__ void k(int* x) {
  const unsigned me = blockIdx.x, all = gridDim.x;
  for (int round = 0; round < 2; ++round, x += all) {
    if (threadIdx.x == 70) x[all + me] = x[(me + 1) % all];
    meet(WAVES);
  }
}"""


def rotate(waves):
    code, rows = compile_hip(SOURCE, "gfx90a", f"-DWAVES={waves}"), []

    def launch():
        module, function = c_void_p(), c_void_p()
        x = code.runtime.upload(np.arange(3 * BLOCKS, dtype=np.int32).reshape(3, -1))
        code.runtime.call("hipModuleLoadData", byref(module), code.image)
        code.runtime.call("hipModuleGetFunction", byref(function), module, b"k")
        shape, each = (BLOCKS, 1, 1, 128, 1, 1, 0), (c_void_p * 1)(addressof(x.address))
        code.runtime.call("hipModuleLaunchCooperativeKernel", function, *shape, None, each)
        rows.extend(x.read().tolist())

    return code.runtime.observe(launch).kinds, rows


def test_blocks_see_what_others_stored_before_it():
    kinds, rows = rotate("all")
    assert (kinds, rows[2]) == ([], [2, 3, 4, 5, 0, 1])


@pytest.mark.parametrize(("waves", "kind"), [("1", "race"), ("all+1", "never-ends")])
def test_a_wrong_count_is_found(waves, kind):
    assert rotate(waves)[0] == [kind]


def test_it_needs_a_cooperative_launch():
    outcome = compile_hip(SOURCE, "gfx90a", "-DWAVES=all").run(np.zeros(3, np.int32))
    assert "not cooperative" in outcome.evidence
