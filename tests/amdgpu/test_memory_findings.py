"""Each kind of bad access, beside the twin that is right."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, assemble, compile_hip, lanes_of, needs_llvm
from amdgpu.memory_kernels import TRITONS_MARKS, resource, set_exec, wait

pytestmark = needs_llvm

STORE_V2 = "global_store_dword v1, v2, s[10:11]"
USE_V2 = f"v_mul_f32 v2, v2, v2\n{STORE_V2}"


def twins(chip):
    """Names each with the finding, part of its words, a body, and its wrong and right arguments.

    The first argument has 260 bytes, LDS 256 and 16 dynamic ones, and a lane's private memory 16.
    A lane's v1 is 4 times its number.
    """
    last, done = 4 * lanes_of(chip) - 4, wait(chip)
    wait_for_lds = "s_wait_dscnt 0" if chip == "gfx1201" else "s_waitcnt lgkmcnt(0)"
    wait_for_memory = "s_wait_loadcnt 0" if chip == "gfx1201" else "s_waitcnt vmcnt(0)"
    in_lds = "s_mov_b64 s[20:21], src_shared_base\nv_mov_b32 v4, v1\nv_mov_b32 v5, s21"
    beyond = "out-of-bounds"
    all_chips = {
        "load": (
            beyond,
            "at byte 260",
            "global_load_dword v2, v1, s[8:9] offset:{}",
            260 - last,
            4,
        ),
        "store": (
            beyond,
            "2-byte write",
            "global_store_short v1, v0, s[8:9] offset:{}",
            259 - last,
            6,
        ),
        "before": (beyond, "at byte -4", "global_load_dword v2, v1, s[8:9] offset:{}", -4, 0),
        "vector_tail": (
            beyond,
            "16-byte read",
            f"{set_exec(chip, 3)}\nglobal_load_dwordx4 v[2:5], v1, s[8:9] offset:{{}}",
            244,
            240,
        ),
        "buffer_too_long": (
            beyond,
            "at byte 260",
            resource(chip, "{}") + "\nbuffer_load_dword v2, v1, s[16:19], s20 offen offset:200",
            264,
            260,
        ),
        "scalar": (beyond, "at byte 260", "s_load_dword s20, s[8:9], {}", 260, 256),
        "scalar_for_no_lane": (
            beyond,
            "at byte 260",
            "{}\ns_load_dword s20, s[8:9], 260",
            "",
            set_exec(chip, 0),
        ),
        "widened_scalar": (
            beyond,
            "16-byte read",
            f"s_load_dwordx4 s[20:23], s[8:9], 248\n{done}\nv_mov_b32 v2, s{{}}\n{STORE_V2}",
            23,
            22,
        ),
        "widened_argument": (
            beyond,
            "arguments",
            f"s_load_dwordx8 s[24:31], s[0:1], 0\n{done}\nv_mov_b32 v2, s{{}}\n{STORE_V2}",
            28,
            27,
        ),
        "widened_vector": (
            beyond,
            "16-byte read",
            f"""v_mov_b32 v3, 248
            global_load_dwordx4 v[4:7], v3, s[8:9]
            {done}
            global_store_dword v1, v{{}}, s[10:11]""",
            7,
            6,
        ),
        "lds": (
            beyond,
            "which has 272 bytes",
            "ds_write_b32 v1, v0 offset:{}",
            269 - last,
            268 - last,
        ),
        "lds_wrapped": (
            beyond,
            "at byte -4",
            "v_mov_b32 v3, -8\nds_read_b32 v2, v3 offset:{}",
            4,
            8,
        ),
        "lds_second": (
            beyond,
            "which has 272 bytes",
            "v_mov_b32 v3, 0\nds_read2_b32 v[4:5], v3 offset1:{}",
            68,
            67,
        ),
        "lds_across": (
            beyond,
            "16-byte write",
            "v_mov_b32 v3, {}\nv_mov_b32 v2, 0\n"
            + set_exec(chip, 1)
            + "\nds_write_b128 v3, v[0:3]",
            260,
            248,
        ),
        "private": (
            beyond,
            "local memory at byte 12, which has 16 bytes",
            "v_mov_b32 v3, {}\nscratch_store_dwordx2 v3, v[0:1], off",
            12,
            8,
        ),
        "atomic": (
            "misaligned",
            "8-byte",
            "v_mov_b32 v3, {}\nglobal_atomic_add_x2 v3, v[0:1], s[8:9]",
            4,
            8,
        ),
        "scalar_alignment": ("misaligned", "low bits", "s_load_dword s20, s[8:9], {}", 2, 4),
        "lds_atomic": (
            "misaligned",
            "shared memory",
            "ds_write_b32 v1, v0\nds_add_u32 v1, v0 offset:{}",
            2,
            0,
        ),
        "unwritten_lds": (
            "uninitialised-shared",
            "has not written",
            f"{{}}\nds_read_b32 v2, v1\n{done}\n{USE_V2}",
            "",
            "ds_write_b32 v1, v0",
        ),
        "unwritten_counter": (
            "uninitialised-shared",
            "has not written",
            f"{{}}\nds_add_u32 v1, v0\nds_read_b32 v2, v1\n{done}\n{STORE_V2}",
            "",
            "ds_write_b32 v1, v0",
        ),
        "unwritten_private": (
            "undefined-value",
            "local memory",
            f"""v_mov_b32 v3, 0
            scratch_store_dword v3, v0, off offset:4
            scratch_load_dword v2, v3, off offset:{{}}
            {done}
            {USE_V2}""",
            8,
            4,
        ),
        "spilled_junk": (
            "undefined-value",
            "nothing set",
            f"""v_mov_b32 v3, 0
            v_mov_b32 v6, 1
            scratch_store_dwordx2 v3, v[6:7], off
            scratch_load_dword v2, v3, off offset:{{}}
            {done}
            {USE_V2}""",
            4,
            0,
        ),
        "absent_lane": (
            "wave-source",
            "lane 0 reads lane 2",
            f"{set_exec(chip, 3)}\nds_bpermute_b32 v2, v0, v0 offset:{{}}\n{done}\n{STORE_V2}",
            8,
            4,
        ),
        "early_use": (
            "missing-wait",
            "v2 is used",
            f"global_load_dword v2, v1, s[8:9]\n{{}}\n{STORE_V2}",
            wait_for_lds,
            wait_for_memory,
        ),
        "early_use_of_flat": (
            "missing-wait",
            "v2 is used",
            f"{in_lds}\nds_write_b32 v1, v0\nflat_load_dword v2, v[4:5]\n{{}}\n{STORE_V2}",
            wait_for_memory,
            wait_for_lds,
        ),
        "early_address": (
            "missing-wait",
            "s20 is used",
            "s_load_dwordx2 s[20:21], s[0:1], 0\n{}\nglobal_load_dword v2, v1, s[20:21]",
            "",
            done,
        ),
    }
    to_lds = f"""{resource(chip, 256)}
        s_mov_b32 m0, {{}}
        buffer_load_dword v1, s[16:19], 0 offen lds
        buffer_load_dword v3, v1, s[16:19], 0 offen"""
    cdna = {
        "early_lds": (
            "missing-wait",
            "before the wait for asynchronous work",
            to_lds.format(0) + "\ns_waitcnt vmcnt({})\nds_read_b32 v2, v1",
            2,
            1,
        ),
        "past_lds": (beyond, "which has 272 bytes", to_lds, 20, 16),
    }
    return all_chips | (cdna if chip in CDNA else {})


@pytest.mark.parametrize("chip", CHIPS)
def test_each_bad_access_is_found_and_its_twin_is_not(chip):
    bodies = {}
    for name, (_, _, body, wrong, right) in twins(chip).items():
        bodies[f"bad_{name}"] = "v_lshlrev_b32 v1, 2, v0\n" + body.format(wrong)
        bodies[f"good_{name}"] = "v_lshlrev_b32 v1, 2, v0\n" + body.format(right)
    code = assemble(bodies, chip, pointers=2, lds=256, scratch=16)
    for name, (kind, words, *_) in twins(chip).items():
        arrays = np.zeros(65, np.uint32), np.zeros(64, np.uint32)
        good = code.run(*arrays, kernel=f"good_{name}", block=lanes_of(chip), shared=16)
        assert not good.findings, f"{name}: {good.evidence}"
        assert not good.error, f"{name}: {good.evidence}"
        bad = code.run(*arrays, kernel=f"bad_{name}", block=lanes_of(chip), shared=16)
        assert bad.kinds == [kind], f"{name}: {bad.evidence}"
        assert words in bad.evidence, f"{name}: {bad.evidence}"


@pytest.mark.parametrize("waits_first", [False, True])
def test_a_load_to_lds_must_land_before_the_barrier(waits_first):
    order = ["s_waitcnt vmcnt(0)", "s_barrier"][:: 1 if waits_first else -1]
    body = f"""v_lshlrev_b32 v1, 2, v0
        v_readfirstlane_b32 s20, v1
        s_mov_b32 m0, s20
        global_load_lds_dword v1, s[8:9]
        {order[0]}
        {order[1]}
        v_xor_b32 v1, 256, v1
        ds_read_b32 v2, v1"""
    outcome = assemble(body, "gfx942", lds=512).run(np.zeros(128, np.uint32), block=128)
    assert set(outcome.kinds) == (set() if waits_first else {"missing-wait", "race"})


def test_lanes_that_a_wave_lacks_may_be_enabled():
    body = f"""s_mov_b64 exec, -1
        v_mbcnt_lo_u32_b32 v2, -1, 0
        v_mbcnt_hi_u32_b32 v2, -1, v2
        v_lshlrev_b32 v1, 2, v2
        global_atomic_add v3, v1, v2, s[8:9] sc0
        {wait("gfx942")}
        buffer_wbl2 sc1
        global_store_dword v1, v2, s[10:11] sc1"""
    x, y = np.ones(64, np.int32), np.zeros(64, np.int32)
    assemble(body, "gfx942", pointers=2).launch(x, y, block=1)
    assert (x - 1).tolist() == y.tolist() == list(range(64))


def test_a_copy_of_padding_is_poison_and_no_finding():
    body = f"""v_lshlrev_b32 v1, 3, v0
        ds_write_b32 v1, v0
        ds_read_b64 v[2:3], v1
        {wait("gfx942")}
        global_store_dwordx2 v1, v[2:3], s[8:9]"""
    x = np.zeros(4, np.int32)
    assemble(body, "gfx942", lds=16).launch(x, block=2)
    assert x.tolist() == [0, -1, 1, -1]


WIDENED = """
struct alignas(4) Aligned { char byte; };
typedef short Three __attribute__((ext_vector_type(3)));
extern "C" __global__ void k(int* out, const Three* __restrict__ three,
                             const Aligned __attribute__((address_space(4)))* word) {
  __shared__ short own[3];
  own[threadIdx.x] = threadIdx.x + 1;
  __syncthreads();
  const Three product = *three * *reinterpret_cast<const Three*>(own);
  out[threadIdx.x] = product.x + product.y + product.z + word->byte;
}
"""


@pytest.mark.parametrize("chip", CHIPS)
def test_loads_that_llvm_widens_are_no_bug(chip):
    out = np.zeros(3, np.int32)
    arguments = np.int16([2, 3, 4]), np.int8([-5])
    compile_hip(WIDENED, chip).launch(out, *arguments, block=3)
    assert out.tolist() == [15] * 3


@pytest.mark.parametrize(
    "statement",
    [
        "buffer_load_format_x v2, v1, s[8:11], 0 offen",
        "tbuffer_store_format_x v2, v1, s[8:11], 0 offen",
        "s_scratch_load_dword s20, s[8:9], 0",
    ],
)
def test_what_is_not_modelled_is_named(statement):
    outcome = assemble(statement, "gfx942").run(np.zeros(1))
    assert outcome.kinds == ["not-modelled"]
    assert statement.split()[0] in outcome.evidence


@pytest.mark.parametrize("chip", ["gfx942", "gfx1100"])
@pytest.mark.parametrize("mark", [*TRITONS_MARKS, "none"])
def test_only_triton_may_store_unequal_copies_to_lds(chip, mark):
    lanes = lanes_of(chip)
    shift = lanes.bit_length() - 1
    start = f"v_and_b32 v1, {lanes - 1}, v0\nv_mov_b32 v2, 0"
    bodies = {
        "copies": f"""{TRITONS_MARKS.get(mark, "")}
            {start}
            ds_write_b32 v2, v1
            {wait(chip)}
            s_barrier
            ds_read_b32 v3, v2
            {wait(chip)}
            global_store_dword v2, v3, s[8:9]""",
        "waves_differ": f"{start}\nv_lshrrev_b32 v1, {shift}, v0\nds_write_b32 v2, v1",
        "in_global": f"{start}\nglobal_store_dword v2, v1, s[8:9]",
    }
    code, out = assemble(bodies, chip, lds=4), np.zeros(1, np.uint32)
    kinds = code.run(out, kernel="copies", block=2 * lanes).kinds
    assert (kinds, out[0]) == (["race"] if mark == "none" else [], lanes - 1)
    for kernel in ("waves_differ", "in_global"):
        assert code.run(out, kernel=kernel, block=2 * lanes).kinds == ["race"]


def test_spare_waves_do_not_displace_a_read_that_counts():
    body = f"""v_mov_b32 v3, 0
        global_load_dword v2, v3, s[8:9]
        {wait("gfx942")}
        v_add_u32 v2, 1, v2
        v_lshrrev_b32 v1, 4, v0
        v_and_b32 v1, 12, v1
        v_cmpx_gt_u32 vcc, 8, v1
        global_store_dword v1, v2, s[8:9]"""
    code = assemble(body, "gfx942")
    for seed in range(0, 32, 2):
        assert code.run(np.zeros(2, np.uint32), block=256, seed=seed).kinds == ["race"]
