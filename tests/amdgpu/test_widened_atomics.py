"""Atomics on one or two bytes, which Clang makes on their word."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, compile_hip, needs_llvm
from harness import CMAKE_CACHE, kcts, records

pytestmark = needs_llvm

SOURCE = """
#define KERNEL(name, type) extern "C" __global__ void name(type* x, int count)
#define ATOMIC(op, to, value) __hip_atomic_fetch_##op(to, value, __ATOMIC_RELAXED, 4)
KERNEL(add_halves, _Float16) { ATOMIC(add, &x[threadIdx.x % count], (_Float16)1); }
KERNEL(add_to_the_last, _Float16) { ATOMIC(add, &x[count - 1], (_Float16)1); }
KERNEL(add_bytes, unsigned char) { ATOMIC(add, &x[threadIdx.x % count], (unsigned char)1); }
KERNEL(flip_bytes, unsigned char) { ATOMIC(xor, &x[threadIdx.x % count], (unsigned char)3); }
KERNEL(add_words, unsigned) { ATOMIC(add, &x[count], 1U); }
"""


@pytest.mark.parametrize("chip", CHIPS)
def test_one_that_passes_the_edge_is_a_warning_unless_it_changes_what_is_there(chip):
    code = compile_hip(SOURCE, chip)

    def run(kernel, dtype, size, count):
        x = np.zeros(size, dtype)
        outcome = code.run(x, np.int32(count), kernel=kernel, block=15)
        return outcome.kinds, x.tolist()

    warning = ["widened-atomic"]
    assert run("add_halves", np.float16, 4, 3) == ([], [5, 5, 5, 0])
    assert run("add_halves", np.float16, 3, 3) == (warning, [5, 5, 5])
    assert run("add_to_the_last", np.float16, 3, 3) == (warning, [0, 0, 15])
    assert run("add_bytes", np.uint8, 5, 5) == (warning, [3] * 5)
    assert run("flip_bytes", np.uint8, 5, 5) == (warning, [3] * 5)
    for kernel, dtype, size, count in [
        ("add_to_the_last", np.float16, 3, 4),
        ("add_to_the_last", np.float16, 4, 5),
        ("add_bytes", np.uint8, 5, 6),
        ("flip_bytes", np.uint8, 5, 6),
        ("add_words", np.uint8, 5, 1),
    ]:
        assert run(kernel, dtype, size, count)[0][-1:] == ["out-of-bounds"], kernel


@pytest.mark.skipif(
    "gfx942" not in CMAKE_CACHE.get("CMAKE_HIP_ARCHITECTURES", ""), reason="no kernels for gfx942"
)
def test_a_run_shows_the_warning_and_passes(tmp_path):
    options = ["--impl", "compiled", "--target", "emu:gfx942", "--op", "index_add"]
    report = kcts("run", *options, "--tier", "smoke", "--out", tmp_path)
    assert "WARNING  index_add on emu:gfx942" in report
    warned = [case for case in records(tmp_path)[1] if "warnings" in case]
    assert {(case["status"], case["warnings"][0]["kind"]) for case in warned} == {
        ("pass", "widened-atomic")
    }


SWAPS = """
using Pair = _Float16 __attribute__((ext_vector_type(2)));
__device__ void add_to_a_half(int* word) {
  int seen = *word;
  while (!__hip_atomic_compare_exchange_strong(
      word, &seen, __builtin_bit_cast(int, __builtin_bit_cast(Pair, seen) + Pair{1, 0}),
      __ATOMIC_RELAXED, __ATOMIC_RELAXED, 4));
}
__device__ void add_to_both(int* word, int stores) {
  using InGlobal = Pair __attribute__((address_space(1)));
  if (stores) *word = 0;
  else __builtin_amdgcn_global_atomic_fadd_v2f16((InGlobal*)word, Pair{1, 1});
}
#define KERNEL(name) extern "C" __global__ void name(int* x, int stores)
KERNEL(scalar_load) {
  if (blockIdx.x % 2 == 0) add_to_a_half(x);
  asm volatile("" : "+s"(stores));
  if (blockIdx.x % 2 == 1) add_to_both(x, stores);
}
// For gfx90a, Clang ends this one with a branch back that is no loop.
KERNEL(one_word) { blockIdx.x % 2 == 0 ? add_to_a_half(x) : add_to_both(x, stores); }
KERNEL(two_words) {
  x += threadIdx.x % 2;
  blockIdx.x % 2 == 0 ? add_to_a_half(x) : add_to_both(x, stores);
}
"""


@pytest.mark.parametrize("chip", [*CDNA, "gfx1201"])  # gfx1100 has no packed add
def test_the_load_before_a_swap_races_with_a_store_and_not_with_a_packed_add(chip):
    code = compile_hip(SWAPS, chip)
    for kernel in ["scalar_load", "one_word", "two_words"]:
        x, shape = np.zeros(4, np.float16), {"kernel": kernel, "grid": 4, "block": 4}
        code.launch(x, np.int32(0), **shape)
        assert x.tolist() == ([8, 4, 8, 4] if kernel == "two_words" else [16, 8, 0, 0])
        assert code.run(x, np.int32(1), **shape).kinds == ["race"]
