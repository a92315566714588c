"""Memory instructions that move data between lanes: permutes, swizzles and transposing loads."""

import numpy as np
import pytest

from amdgpu.driver import CHIPS, lanes_of, needs_llvm
from amdgpu.memory_kernels import each_lane, launch, random_bytes, registers, set_exec

pytestmark = needs_llvm


@pytest.mark.parametrize("chip", CHIPS)
def test_permutes(chip):
    lanes = lanes_of(chip)
    body = "ds_bpermute_b32 v16, v8, v9 offset:8\nds_permute_b32 v17, v8, v9 offset:8"
    given = random_bytes(lanes, 8).view(np.uint32)
    results = launch(each_lane(chip, body), chip, np.zeros(1), given)
    named = (given[:, 0] + 8) // 4 % lanes
    received = np.zeros(lanes, np.uint32)
    for lane in range(lanes):
        received[named[lane]] = given[lane, 1]
    assert (results[:, 0] == given[named, 1]).all()
    assert (results[:, 1] == received).all()


def test_a_permute_may_fetch_from_inactive_lanes():
    body = f"{set_exec('gfx1201', 1)}\nv_mov_b32 v2, 20\nds_bpermute_fi_b32 v16, v2, v1"
    assert launch(each_lane("gfx1201", body), "gfx1201", np.zeros(1))[0, 0] == 5 * 32


# The sources of the first lanes. Those of the FFT and the rotations are the manuals' examples.
SWIZZLES = {
    "swizzle(QUAD_PERM,2,0,3,3)": [2, 0, 3, 3, 6, 4, 7, 7],
    "swizzle(SWAP,4)": [4, 5, 6, 7, 0, 1, 2, 3, 12],
    "swizzle(REVERSE,4)": [3, 2, 1, 0, 7, 6, 5, 4],
    "swizzle(BROADCAST,4,1)": [1, 1, 1, 1, 5, 5, 5, 5],
    'swizzle(BITMASK_PERM,"1p0ip")': [18, 19, 16, 17, 18, 19, 16, 17, 26],
    "0xe000": [0, 16, 8, 24, 4, 20, 12, 28, 2],
    "0xe010": [0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15, 16, 24],
    "0xc020": [1, 2, 3, 4],
    "0xc420": [31, 0, 1, 2],
    "0xc038": [1, 2, 3, 4, 5, 6, 7, 0, 9],
}


@pytest.mark.parametrize("chip", CHIPS)
def test_swizzles_stay_within_32_lanes(chip):
    bodies = {f"k{i}": f"ds_swizzle_b32 v16, v0 offset:{how}" for i, how in enumerate(SWIZZLES)}
    bodies["absent"] = f"{set_exec(chip, 7)}\nds_swizzle_b32 v16, v1 offset:swizzle(SWAP,1)"
    code = each_lane(chip, bodies)
    for i, (how, sources) in enumerate(SWIZZLES.items()):
        halves = launch(code, chip, np.zeros(1), kernel=f"k{i}")[:, 0].reshape(-1, 32)
        for half, got in enumerate(halves):
            assert (got[: len(sources)] - 32 * half).tolist() == sources, how
    assert launch(code, chip, np.zeros(1), kernel="absent")[:3, 0].tolist() == [32, 0, 0]


def unpacked(rows, bits):
    """Rows of bytes, as rows of elements, each an array of its bits."""
    flat = np.unpackbits(np.ascontiguousarray(rows).view(np.uint8), axis=1, bitorder="little")
    return flat.reshape(len(rows), -1, bits)


@pytest.mark.parametrize("bits", [4, 6, 8, 16])
def test_each_16_lanes_transpose_what_they_read_from_lds(bits):
    words = 3 if bits == 6 else 2
    body = f"""ds_write_b128 v1, v[8:11]
        ds_read_b{32 * words}_tr_b{bits} {registers(16, words)}, v1"""
    given = random_bytes(64, 4 * words)
    results = launch(each_lane("gfx950", body, lds=2048), "gfx950", np.zeros(1), given)
    matrices = unpacked(given, bits).reshape(4, -1, 16, bits)
    columns = matrices.transpose(0, 2, 1, 3).reshape(64, -1, bits)
    assert (unpacked(results[:, :words], bits) == columns).all()


@pytest.mark.parametrize("size", [1, 2])
def test_each_8_lanes_transpose_what_they_read_from_global_memory(size):
    body = f"global_load_tr_b{64 * size} {registers(16, 2 * size)}, v1, s[8:9]"
    memory = random_bytes(32, 32)
    results = launch(each_lane("gfx1201", body), "gfx1201", memory)
    columns = memory.view(f"u{size}")[:, :8].reshape(4, 8, 8).transpose(0, 2, 1).reshape(32, 8)
    assert (results.view(f"u{size}")[:, :8] == columns).all()
