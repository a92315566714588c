"""Buffers' addresses and ranges, and loads straight to LDS."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, RDNA, lanes_of, needs_llvm
from amdgpu.memory_kernels import Space, each_lane, launch, resource, set_exec, wait

pytestmark = needs_llvm

FORMAT = 0x27000
ADD_TID = 1 << 23


def numbered(count):
    """No word is 0, which is what a load out of range gives."""
    return np.arange(1, count + 1, dtype=np.uint32)


@pytest.mark.parametrize("chip", CHIPS)
def test_each_word_of_a_raw_buffer_is_clipped_alone(chip):
    start = f"{resource(chip, 42)}\nv_lshlrev_b32 v2, 4, v0"
    bodies = {
        "load": f"{start}\nbuffer_load_dwordx4 v[16:19], v2, s[16:19], s20 offen",
        "store": f"{start}\nbuffer_store_dwordx4 v[16:19], v2, s[16:19], s20 offen",
        "moved": f"""{start}
            s_mov_b32 s20, 8
            buffer_load_dwordx4 v[16:19], v2, s[16:19], s20 offen offset:4""",
        "short": f"""{start}
            v_lshlrev_b32 v2, 1, v0
            buffer_load_ushort v16, v2, s[16:19], s20 offen""",
    }
    code, lanes = each_lane(chip, bodies), lanes_of(chip)

    def loaded(kernel):
        return launch(code, chip, numbered(11), kernel=kernel)[:, :4].ravel().tolist()

    assert loaded("load") == [*range(1, 11)] + [0] * (4 * lanes - 10)
    assert loaded("moved") == [*range(4, 11)] + [0] * (4 * lanes - 7)
    assert loaded("short")[4 * 20 :: 4] == [11] + [0] * (lanes - 21)
    memory = numbered(12)
    launch(code, chip, memory, kernel="store")
    assert memory.tolist() == [0] * 10 + [11, 12]


@pytest.mark.parametrize("chip", CHIPS)
def test_lanes_are_masked_as_triton_does(chip):
    body = f"""{resource(chip, 0x7FFFFFFE)}
        v_mov_b32 v16, 9
        buffer_load_dword v16, v8, s[16:19], s20 offen
        buffer_store_dword v0, v8, s[16:19], s20 offen offset:8"""
    offsets = np.full(lanes_of(chip), 0x80000000, np.uint32)
    offsets[[3, 5]] = 4, 0
    memory = numbered(4)
    results = launch(each_lane(chip, body), chip, memory, offsets)
    assert results[:6, 0].tolist() == [0, 0, 0, 2, 0, 1]
    assert not results[6:].any()
    assert memory.tolist() == [1, 2, 5, 3]


@pytest.mark.parametrize("chip", CHIPS)
def test_tritons_range_hides_no_bad_offset(chip):
    accesses = {
        "load": "buffer_load_dword v16, v8, s[16:19], s20 offen",
        "store": "buffer_store_dword v0, v8, s[16:19], s20 offen",
        "atomic": "buffer_atomic_add v0, v8, s[16:19], s20 offen",
    }
    bodies = {name: f"{resource(chip, 0x7FFFFFFE)}\n{body}" for name, body in accesses.items()}
    bodies["clipped"] = f"{resource(chip, 16)}\n{accesses['load']}"
    code, lanes = each_lane(chip, bodies), lanes_of(chip)

    def run(kernel, offset):
        given = np.zeros((lanes, 8), np.uint32)
        given[1:, 0] = 0x80000000
        given[0, 0] = offset % 2**32
        return code.run(numbered(4), given, given.copy(), kernel=kernel, block=lanes)

    for kernel in accesses:
        assert run(kernel, 12).kinds == []
        assert run(kernel, 16).kinds == ["out-of-bounds"]
        assert run(kernel, 3 << 30).kinds == ["out-of-bounds"]
        before = run(kernel, -4)
        assert (before.kinds, before.error) == (["out-of-bounds"], "")
        assert "at offset -4 from byte 0 of" in before.evidence
    assert run("clipped", -4).kinds == []


@pytest.mark.parametrize("chip", CHIPS)
def test_an_atomic_out_of_range_gives_zero(chip):
    body = f"{resource(chip, 36)}\n{Space('buffer', chip).atomic('add_x2', 2, 2)}"
    memory = numbered(10)
    results = launch(each_lane(chip, body), chip, memory, np.full(lanes_of(chip), 100, np.uint64))
    assert results[0, :2].tolist() == [1, 2]
    assert not results[1:].any()
    assert memory.tolist() == [101, *range(2, 11)]


@pytest.mark.parametrize("chip", CHIPS)
def test_a_structured_buffer_counts_records(chip):
    load = """v_mov_b32 v2, v0
        v_mov_b32 v3, 4
        buffer_load_dword v16, v2, s[16:19], s20 idxen
        buffer_load_dword v17, v[2:3], s[16:19], s20 idxen offen offset:8"""
    # On RDNA, rule 0 also keeps an access within its record, 1 does not, and 2 checks nothing.
    rules = [0, 1, 2] if chip in RDNA else [1]
    bodies = {
        f"k{rule}": f"{resource(chip, 5, 12 << 16, FORMAT | (rule << 28) * (chip in RDNA))}\n{load}"
        for rule in rules
    }
    code, lane = each_lane(chip, bodies), np.arange(lanes_of(chip))
    for rule in rules:
        results = launch(code, chip, numbered(256), kernel=f"k{rule}")
        in_range = (lane < 5) | (rule == 2)
        assert (results[:, 0] == (3 * lane + 1) * in_range).all()
        assert (results[:, 1] == (3 * lane + 4) * in_range * (rule != 0)).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_a_buffer_may_add_the_lane_and_swizzle(chip):
    word3 = ADD_TID | (0 if chip in CDNA else FORMAT | 2 << 28)
    swizzle = 1 << 31 if chip in CDNA else 1 << 30
    load = "buffer_load_dwordx2 v[16:17], off, s[16:19], s20 offset:4"
    bodies = {
        "linear": f"{resource(chip, 1, 12 << 16, word3)}\n{load}",
        "swizzled": f"{resource(chip, 1, 12 << 16 | swizzle, word3 | 1 << 21)}\n{load}",
    }
    code, lane = each_lane(chip, bodies), np.arange(lanes_of(chip))
    results = launch(code, chip, numbered(192), kernel="linear")
    assert (results[:, :2] == np.c_[3 * lane + 2, 3 * lane + 3]).all()
    # Each 16 lanes have their first words together, then their second, then their third.
    first = lane // 16 * 48 + lane % 16 + 1
    results = launch(code, chip, numbered(192), kernel="swizzled")
    assert (results[:, :2] == np.c_[first + 16, first + 32]).all()


@pytest.mark.parametrize("chip", CHIPS)
def test_a_resource_with_no_format_is_unbound_except_to_scalar_loads(chip):
    moves = "".join(f"\nv_mov_b32 v{20 + i}, s{24 + i}" for i in range(4))
    body = f"""{resource(chip, 12, word3=0 if chip in CDNA else 3 << 28)}
        buffer_load_dword v16, off, s[16:19], s20
        s_buffer_load_dwordx4 s[24:27], s[16:19], 4
        {wait(chip)}{moves}"""
    assert launch(each_lane(chip, body), chip, numbered(8))[0].tolist() == [0] * 4 + [2, 3, 0, 0]


@pytest.mark.parametrize("chip", CDNA)
def test_loads_to_lds_lie_side_by_side(chip):
    def global_load(form):
        if chip == "gfx90a":
            return f"global_load_{form} v1, s[8:9] offset:4 lds"
        return f"global_load_lds_{form} v1, s[8:9] offset:4"

    def body(load, stride=4):
        read = "ds_read_b32 v16, v2" if stride == 4 else "ds_read_b128 v[16:19], v2"
        return f"""{resource(chip, 64)}
            v_mul_u32_u24 v2, {stride}, v0
            {"ds_write_b32 v2, v0 offset:48" if stride == 16 else ""}
            s_mov_b32 m0, 32
            {load}
            s_waitcnt vmcnt(0)
            {read} offset:36"""

    bodies = {
        "word": body(global_load("dword")),
        "byte": body(global_load("sbyte")),
        "clipped": body("buffer_load_dword v1, s[16:19], 0 offen offset:4 lds"),
    }
    if chip == "gfx950":
        bodies["three"] = body(global_load("dwordx3"), 16)
        bodies["four"] = body("buffer_load_dwordx4 v1, s[16:19], 0 offen offset:4 lds", 16)
    code, memory = each_lane(chip, bodies, lds=1060), numbered(512).reshape(64, 8)

    def run(kernel):
        return launch(code, chip, memory, kernel=kernel)

    assert (run("word")[:, 0] == memory[:, 1]).all()
    assert (run("byte")[:, 0] == memory[:, 1].astype(np.int8).astype(np.uint32)).all()
    assert run("clipped")[:, 0].tolist() == [2, 10] + [0] * 62
    if chip == "gfx950":
        assert (run("three")[:, :4] == np.c_[memory[:, 1:4], np.arange(64)]).all()
        assert (run("four")[:, :4] == memory[:, 1:5] * (np.arange(64) < 2)[:, None]).all()


def test_stores_to_lds_are_masked_as_triton_does():
    body = f"""{resource("gfx950", 4096)}
        v_lshlrev_b32 v2, 2, v0
        ds_write_b32 v2, v0
        s_mov_b32 m0, 0x7fffffff
        buffer_load_dword v1, s[16:19], 0 offen lds
        {set_exec("gfx950", 0xFFFFFFFF)}
        v_mov_b32 v3, 0x7fffffff
        ds_write_b32 v3, v1
        {wait("gfx950")}
        ds_read_b32 v16, v2"""
    results = launch(each_lane("gfx950", body, lds=256), "gfx950", numbered(1))
    assert results[:32, 0].tolist() == list(range(32))
