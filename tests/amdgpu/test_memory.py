"""Loads and stores, in every space and addressing mode. The answers follow from AMD's manuals."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, compile_hip, lanes_of, needs_llvm
from amdgpu.memory_kernels import (
    CELL,
    SPACES,
    Space,
    each_lane,
    launch,
    random_bytes,
    registers,
    set_exec,
    wait,
)

pytestmark = needs_llvm

WORDS = {"dword": 1, "dwordx2": 2, "dwordx3": 3, "dwordx4": 4}
PARTS = {"ubyte": np.uint8, "sbyte": np.int8, "ushort": np.uint16, "sshort": np.int16}
HALVES = {"ubyte": np.uint8, "sbyte": np.int8, "short": np.uint16}
# The first byte of the register that is stored, and how many.
STORES = {"byte": (0, 1), "short": (0, 2), "byte_d16_hi": (2, 1), "short_d16_hi": (2, 2)}
STORES |= {form: (0, 4 * words) for form, words in WORDS.items()}


def elements(cells, offset, dtype, count=1):
    size = np.dtype(dtype).itemsize * count
    return cells[:, offset : offset + size].copy().view(dtype)


@pytest.mark.parametrize("name", SPACES)
@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", *RDNA])
def test_loads_and_stores_of_every_size_need_no_alignment(chip, name):
    space, offset = Space(name, chip), 7
    bodies = {form: space.load(form, registers(16, n), offset) for form, n in WORDS.items()}
    bodies |= {form: space.load(form, "v16", offset) for form in PARTS}
    for form in HALVES:
        bodies[f"{form}_d16"] = f"""v_mov_b32 v16, v8
            v_mov_b32 v17, v8
            {space.load(f"{form}_d16", "v16", offset)}
            {space.load(f"{form}_d16_hi", "v17", offset)}"""
    for form, (_, size) in STORES.items():
        bodies[f"store_{form}"] = space.store(form, registers(8, (size + 3) // 4), offset)
    code = space.kernels(bodies)
    cells, given = random_bytes(lanes_of(chip), CELL), random_bytes(lanes_of(chip), 16)

    def run(kernel):
        memory = cells.copy()
        return launch(code, chip, memory, given, kernel=kernel), memory

    for form, words in WORDS.items():
        assert (run(form)[0][:, :words] == elements(cells, offset, np.uint32, words)).all(), form
    for form, dtype in PARTS.items():
        assert (run(form)[0][:, :1] == elements(cells, offset, dtype).astype(np.uint32)).all(), form
    for form, dtype in HALVES.items():
        half = elements(cells, offset, dtype).astype(np.uint16).astype(np.uint32)
        other = elements(given, 0, np.uint32) * (chip in RDNA)
        wanted = np.hstack([other & 0xFFFF0000 | half, other & 0xFFFF | half << 16])
        assert (run(f"{form}_d16")[0][:, :2] == wanted).all(), form
    for form, (first, size) in STORES.items():
        wanted = cells.copy()
        wanted[:, offset : offset + size] = given[:, first : first + size]
        assert (run(f"store_{form}")[1] == wanted).all(), form


@pytest.mark.parametrize("chip", CHIPS)
def test_inactive_lanes_keep_their_registers_and_memory(chip):
    body = f"""{set_exec(chip, 0x5555555555555555)}
        global_load_dword v16, v1, s[8:9]
        global_store_dword v1, v0, s[8:9] offset:4"""
    lanes = lanes_of(chip)
    memory = np.full((lanes, 8), 77, np.uint32)
    results = launch(each_lane(chip, body), chip, memory)
    assert results[:, 0].tolist() == [77, 0] * (lanes // 2)
    assert memory[:, 1].tolist() == [77 if lane % 2 else lane for lane in range(lanes)]


@pytest.mark.parametrize("chip", CHIPS)
def test_global_addresses(chip):
    carry = "vcc" if chip in CDNA else "vcc_lo"
    body = f"""v_mad_u64_u32 v[2:3], {carry}, v0, 4, s[8:9]
        global_load_dword v16, v[2:3], off offset:8
        s_add_u32 s20, s8, 64
        s_addc_u32 s21, s9, 0
        global_load_dword v17, v1, s[20:21] offset:-60
        s_sub_u32 s20, s8, 0x80000000
        s_subb_u32 s21, s9, 0
        v_or_b32 v2, 0x80000000, v1
        global_load_dword v18, v2, s[20:21]"""
    if chip in RDNA:
        body += """
            global_load_addtid_b32 v19, s[8:9] offset:12
            global_store_addtid_b32 v1, s[8:9] offset:2048"""
    lane, memory = np.arange(lanes_of(chip)), np.arange(1024, dtype=np.uint32)
    results = launch(each_lane(chip, body), chip, memory)
    assert (results[:, :3] == np.c_[lane + 2, 8 * lane + 1, 8 * lane]).all()
    if chip in RDNA:
        assert (results[:, 3] == lane + 3).all()
        assert (memory[512:544] == 32 * lane).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_one_flat_load_reaches_three_spaces(chip):
    carry = "vcc" if chip in CDNA else "vcc_lo"
    body = f"""ds_write_b32 v1, v8
        v_mov_b32 v4, 0
        scratch_store_dword v4, v9, off
        v_mad_u64_u32 v[2:3], {carry}, v0, 4, s[8:9]
        s_mov_b64 s[20:21], src_shared_base
        s_mov_b64 s[22:23], src_private_base
        {set_exec(chip, 2)}
        v_mov_b32 v2, v1
        v_mov_b32 v3, s21
        {set_exec(chip, 4)}
        v_mov_b32 v2, 0
        v_mov_b32 v3, s23
        {set_exec(chip, 15)}
        flat_load_dword v16, v[2:3]"""
    given = np.tile(np.uint32([500, 600]), (lanes_of(chip), 1))
    code = each_lane(chip, body, lds=2048, scratch=4)
    results = launch(code, chip, np.arange(10, 14, dtype=np.uint32), given)
    assert results[:4, 0].tolist() == [10, 500, 600, 13]


@pytest.mark.parametrize("chip", CHIPS)
def test_scratch_addresses_are_sums(chip):
    # gfx90a has its private buffer, whose scalar offset counts the bytes of the whole wave.
    old = """s_movk_i32 s20, 8 * 64
        v_mov_b32 v2, 4
        buffer_store_dword v8, off, s[96:99], 0 offset:12
        buffer_store_dword v9, off, s[96:99], s20 offset:8
        buffer_load_dword v16, v2, s[96:99], s20 offen
        buffer_load_ushort v17, v2, s[96:99], 0 offen offset:14
        s_mov_b32 s20, 12
        scratch_load_dword v18, off, s20"""
    new = """s_mov_b32 s20, 24
        v_mov_b32 v2, 4
        scratch_store_dword off, v8, off offset:12
        scratch_store_dword off, v9, s20 offset:-8
        scratch_load_dword v16, v2, s20 offset:-16
        scratch_load_ushort v17, v2, off offset:14
        scratch_load_dword v18, off, off offset:12"""
    given = random_bytes(lanes_of(chip), 8).view(np.uint32)
    code = each_lane(chip, old if chip == "gfx90a" else new, scratch=20)
    results = launch(code, chip, np.zeros(1), given)
    assert (results[:, :3] == np.c_[given[:, 0], given[:, 1] >> 16, given[:, 0]]).all()


def test_blocks_of_registers_skip_those_that_m0_leaves_out():
    body = """s_mov_b32 m0, 0b1011
        s_mov_b32 s20, 0
        scratch_store_block off, v[8:39], s20
        s_mov_b32 m0, 0b1010
        scratch_load_block v[16:47], off, s20
        s_wait_loadcnt 0
        global_store_block v1, v[8:39], s[8:9]"""
    given, memory = random_bytes(32, 16).view(np.uint32), np.zeros((32, 8), np.uint32)
    results = launch(each_lane("gfx1201", body, scratch=16), "gfx1201", memory, given)
    assert (results[:, :4] == given * [0, 1, 0, 1]).all()
    assert (memory == results).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_lds_addresses(chip):
    bodies = {
        "pairs": """ds_write2_b32 v1, v8, v9 offset0:3 offset1:1
            ds_write2_b64 v1, v[10:11], v[12:13] offset0:2 offset1:3
            ds_read_b32 v16, v1 offset:12
            ds_read2_b32 v[18:19], v1 offset0:4 offset1:1
            v_mov_b32 v20, v1
            ds_read2_b64 v[20:23], v20 offset0:3 offset1:2""",
        "strides": """v_lshlrev_b32 v2, 2, v0
            v_lshlrev_b32 v3, 3, v0
            ds_write2st64_b32 v2, v8, v9 offset1:1
            ds_write2st64_b64 v3, v[10:11], v[12:13] offset0:1 offset1:3
            ds_read_b32 v16, v2 offset:256
            ds_read2st64_b32 v[18:19], v2 offset0:1
            ds_read_b64 v[20:21], v3 offset:1536
            ds_read_b64 v[22:23], v3 offset:512""",
        "others": """s_mov_b32 m0, 0x70010
            ds_write_addtid_b32 v8 offset:16
            v_lshlrev_b32 v2, 2, v0
            ds_read_b32 v16, v2 offset:32
            s_mov_b32 m0, 0
            ds_read_addtid_b32 v17 offset:32
            v_subrev_u32 v3, 1000, v2
            ds_read_b32 v18, v3 offset:1032""",
    }
    code = each_lane(chip, bodies, lds=2048)
    given = random_bytes(lanes_of(chip), 24).view(np.uint32)

    def run(kernel, columns):
        return launch(code, chip, np.zeros(1), given, kernel=kernel)[:, columns]

    some = [0, 2, 3, 4, 5, 6, 7]
    assert (run("pairs", some) == given[:, [0, 2, 1, 4, 5, 2, 3]]).all()
    assert (run("strides", some) == given[:, [1, 1, 0, 4, 5, 2, 3]]).all()
    assert (run("others", [0, 1, 2]) == given[:, :1]).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_scalar_loads_ignore_the_low_bits_of_each_term(chip):
    moves = "".join(f"\nv_mov_b32 v{16 + i}, s{n}" for i, n in enumerate([24, 25, 27, 31, 39, 63]))
    body = f"""s_add_u32 s20, s8, 3
        s_addc_u32 s21, s9, 0
        s_mov_b32 s22, 11
        s_load_dword s24, s[20:21], 5
        s_load_dword s25, s[8:9], s22 offset:-3
        s_load_dwordx2 s[26:27], s[8:9], s22 offset:1
        s_load_dwordx4 s[28:31], s[8:9], 4
        s_load_dwordx8 s[32:39], s[8:9], 8
        s_load_dwordx16 s[48:63], s[8:9], 12
        {wait(chip)}{moves}"""
    results = launch(each_lane(chip, body), chip, np.arange(100, 119, dtype=np.uint32))
    assert results[0, :6].tolist() == [101, 101, 103, 104, 109, 118]


def test_narrow_scalar_loads():
    moves = "".join(f"\nv_mov_b32 v{16 + i}, s{24 + i}" for i in range(7))
    body = f"""s_prefetch_data s[8:9], 4096, null, 0
        s_load_u8 s24, s[8:9], 1
        s_load_i8 s25, s[8:9], 3
        s_mov_b32 s22, 1
        s_load_u16 s26, s[8:9], s22 offset:3
        s_load_i16 s27, s[8:9], 2
        s_load_b96 s[28:30], s[8:9], 0
        s_wait_kmcnt 0{moves}"""
    results = launch(each_lane("gfx1201", body), "gfx1201", np.uint32([0x8182F384, 5, 6]))
    assert results[0, :7].tolist() == [0xF3, 0xFFFFFF81, 0x8182, 0xFFFF8182, 0x8182F384, 5, 6]


def test_scalar_stores_and_atomics():
    body = f"""s_mov_b32 s20, 5
        s_mov_b32 s21, 6
        s_store_dwordx2 s[20:21], s[8:9], 4
        s_atomic_add s20, s[8:9], 0 glc
        {wait("gfx942")}
        v_mov_b32 v16, s20"""
    memory = np.uint32([100, 0, 0, 0])
    assert launch(each_lane("gfx942", body), "gfx942", memory)[0, 0] == 100
    assert memory.tolist() == [105, 5, 6, 0]


CALLS = """
struct Tail { char bytes[3]; short half; };
__device__ __attribute__((noinline)) int visit(int* into, const Tail& tail, int depth) {
  int own[5];
  for (int i = 0; i < 5; ++i) own[i] = into[i] + tail.bytes[i % 3] + tail.half;
  return depth == 0 ? own[tail.half % 5] : visit(own, tail, depth - 1) + own[depth];
}
extern "C" __global__ void k(int* x) {
  int t = threadIdx.x, first[5] = {t, 1, 2, 3, 4};
  x[t] = visit(first, Tail{{1, 2, 3}, short(t)}, t % 3);
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", "gfx1201"])
def test_calls_keep_their_frames_apart(chip, level):
    def visit(into, half, depth):
        own = [value + i % 3 + 1 + half for i, value in enumerate(into)]
        return own[half % 5] if depth == 0 else visit(own, half, depth - 1) + own[depth]

    x = np.zeros(70, np.int32)
    compile_hip(CALLS, chip, level).launch(x, block=70)
    assert x.tolist() == [visit([t, 1, 2, 3, 4], t, t % 3) for t in range(70)]
