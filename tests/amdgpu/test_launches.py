"""What a kernel is given as it starts, what its launch is held to, and where its findings are."""

import re

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, assemble, compile_hip, needs_llvm

pytestmark = needs_llvm

NO_POINTER = np.uint64(0)

# Sizes come from the hidden arguments, or in version 4 from the dispatch packet.
INDICES = """
extern "C" __global__ void k(unsigned* out, char odd, double wide) {
  const uint3 all[] = {threadIdx, blockIdx, blockDim, gridDim};
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  out += 14 * (((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x +
               threadIdx.x);
  for (const uint3& each : all) *out++ = each.x, *out++ = each.y, *out++ = each.z;
  *out++ = odd;
  *out++ = wide;
}
extern "C" __global__ void only_x(unsigned* out) { out[threadIdx.x] = threadIdx.x; }
extern "C" __global__ void only_z(unsigned* out) { atomicAdd(&out[blockIdx.z], 1); }
"""


def check_indices(code):
    grid, block = (2, 3, 2), (5, 7, 3)
    expected = [
        (*thread[::-1], *index[::-1], *block, *grid, 9, 11)
        for index in np.ndindex(grid[::-1])
        for thread in np.ndindex(block[::-1])
    ]
    out = np.zeros((len(expected), 14), np.uint32)
    code.launch(out, np.int8(9), np.float64(11), grid=grid, block=block)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("chip", CHIPS)
def test_each_thread_knows_where_it_is(chip):
    code = compile_hip(INDICES, chip)
    check_indices(code)
    out = np.zeros(3, np.uint32)
    code.launch(out, kernel="only_z", grid=(2, 2, 3))
    assert list(out) == [4, 4, 4]
    code.launch(out, kernel="only_x", block=(3, 2, 2))
    assert list(out) == [0, 1, 2]


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("chip", ["gfx90a", "gfx1100"])
def test_older_versions_of_code_objects_run(chip, version):
    check_indices(compile_hip(INDICES, chip, f"-mcode-object-version={version}"))


@pytest.mark.parametrize("chip", CDNA)
def test_arguments_are_preloaded(chip):
    code = compile_hip(INDICES, chip, "-mllvm", "-amdgpu-kernarg-preload-count=16")
    check_indices(code)


def test_preloading_skips_the_code_for_older_firmware():
    text = """
    s_trap 2
    .p2align 8
    v_mov_b32 v1, s2
    global_store_dword v0, v1, s[4:5]
    """
    preload = {"user_sgpr_kernarg_preload_length": 4, "user_sgpr_kernarg_preload_offset": 2}
    out = np.zeros(1, np.uint32)
    assemble(text, "gfx942", pointers=3, **preload).launch(NO_POINTER, np.uint64(77), out)
    assert out[0] == 77


HIDDEN = """
template <class T> __device__ T at(const char* base, int offset) { return *(T*)(base + offset); }
extern "C" __global__ void k(unsigned* out) {
  __shared__ unsigned fixed[5];
  extern __shared__ unsigned dynamic[];
  const auto hidden = (const char*)__builtin_amdgcn_implicitarg_ptr();
  const auto packet = (const char*)__builtin_amdgcn_dispatch_ptr();
  const auto queue = (const char*)__builtin_amdgcn_queue_ptr();
  *out++ = at<unsigned>(hidden, 4);
  *out++ = at<short>(hidden, 64);
  *out++ = at<unsigned>(hidden, 120);
  *out++ = at<unsigned>(packet, 28);
  *out++ = at<unsigned>(queue, 64) == uint64_t(fixed) >> 32;
  *out++ = uint64_t(dynamic) - uint64_t(fixed);
}
"""


def test_the_runtime_describes_the_launch():
    out = np.zeros(6, np.uint32)
    compile_hip(HIDDEN, "gfx942").launch(out, shared=100)
    blocks_y, dimensions, dynamic, total, has_aperture, dynamic_start = out
    assert (blocks_y, dimensions, has_aperture) == (1, 3, 1)
    assert (dynamic_start, dynamic, total) == (20, 100, 120)


STACK = """
__device__ __attribute__((noinline)) int depth(int n) {
  volatile int kept[4] = {n, n, n, n};
  return n == 0 ? 0 : depth(n - 1) + kept[n % 4];
}
extern "C" __global__ void k(int* x, int n) { x[threadIdx.x] = depth(n + threadIdx.x); }
"""


@pytest.mark.parametrize("chip", CHIPS)
def test_recursion_has_a_stack_and_can_overflow_it(chip):
    code, x = compile_hip(STACK, chip), np.zeros(2, np.int32)
    code.launch(x, np.int32(50), block=2)
    assert list(x) == [1275, 1326]
    assert code.run(x, np.int32(5000)).kinds == ["out-of-bounds"]


@pytest.mark.parametrize("chip", ["gfx942", "gfx1201"])
def test_the_descriptor_sets_the_mode(chip):
    store = "global_store_dword" if chip in CDNA else "global_store_b32"
    body = f"s_getreg_b32 s0, hwreg(1, 0, 8)\nv_mov_b32 v1, s0\n{store} v0, v1, s[8:9]"
    modes = {"float_round_mode_32": 1, "float_round_mode_16_64": 2, "float_denorm_mode_32": 0}
    out = np.zeros(1, np.uint32)
    assemble(body, chip, **modes).launch(out)
    assert out[0] == 0b11_00_10_01


def refusal(outcome, kind):
    assert outcome.kinds == [kind]
    assert outcome.error
    return outcome.evidence


@pytest.mark.parametrize("chip", RDNA)
def test_waves_must_be_as_wide_as_the_host_is_told(chip):
    evidence = refusal(assemble("", chip, wave=64).run(NO_POINTER), "launch-limit")
    assert f"waves of 64 lanes, but host code is told that {chip}'s have 32" in evidence


@pytest.mark.parametrize(("chip", "most"), [("gfx942", 65536), ("gfx950", 163840)])
def test_static_and_dynamic_lds_must_fit_together(chip, most):
    code = assemble("", chip, lds=1024)
    code.launch(NO_POINTER, shared=most - 1024)
    evidence = refusal(code.run(NO_POINTER, shared=most - 1023), "shared-limit")
    assert f"needs {most + 1} bytes of shared memory" in evidence


def test_a_block_must_be_within_the_kernels_bounds():
    source = (
        'extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(1, 128))) void k() {}'
    )
    code = compile_hip(source, "gfx942")
    code.launch(block=(64, 2))
    assert "129 threads" in refusal(code.run(block=129), "launch-limit")


def test_a_block_must_have_the_size_that_the_kernel_requires():
    image = assemble("", "gfx942").image
    # Of the same length in MessagePack, so that nothing moves.
    spare = b"\xbb.private_segment_fixed_size\x00"
    required = b"\xb4.reqd_workgroup_size\x93\xce\0\0\0\x08\x02\x01"
    assert len(spare) == len(required)
    assert spare in image
    code = assemble("", "gfx942")
    code.image = image.replace(spare, required)
    code.launch(NO_POINTER, block=(8, 2))
    assert "requires blocks of (8,2,1)" in refusal(code.run(NO_POINTER, block=16), "launch-limit")


def test_private_memory_must_fit():
    outcome = assemble("", "gfx942", scratch=1 << 20).run(NO_POINTER)
    assert "needs 1048576 bytes of private memory" in refusal(outcome, "launch-limit")


OVERRUN = """#line 1 "/opt/rocm/include/hip/helpers.h"
__device__ inline void put(int* x) { *x = 1; }
#line 1 "/source/mine.hip"
__device__ inline void put_past(int* x) {
  put(x + 1);
}
extern "C" __global__ void k(int* x) { put_past(x); }
"""


@pytest.mark.parametrize("flags", [["-g"], ["-gline-tables-only", "-gdwarf-4"]])
def test_a_finding_gives_the_line_of_the_users_source(flags):
    outcome = compile_hip(OVERRUN, "gfx942", *flags).run(np.zeros(1, np.int32))
    assert "mine.hip:2," in outcome.evidence


def test_without_lines_a_finding_gives_the_instruction():
    outcome = compile_hip(OVERRUN, "gfx942").run(np.zeros(1, np.int32))
    assert re.search(r"`global_store_dword v\d, v\d, .*` \(k\+0x\w+\)", outcome.evidence)
