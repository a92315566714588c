"""Triton's spare waves read what the first wave updates. It is a race only if they use it."""

import numpy as np
import pytest

from amdgpu.driver import assemble, lanes_of, needs_llvm
from amdgpu.memory_kernels import TRITONS_MARKS, wait

pytestmark = needs_llvm

STORE = "global_store_dword v1, v3, s[10:11]"
SELECT = f"s_cselect_b32 s21, 1, 2\nv_mov_b32 v3, s21\n{STORE}"
# Every wave runs one of these, with what it has read in v2 and s20.
HARMLESS = {
    "nothing": "",
    "another_value": STORE,
    "another_value_to_lds": "ds_write_b32 v1, v3",
    "overwritten": f"v_mov_b32 v3, v2\nv_mov_b32 v3, 1\n{STORE}",
    "compared_again": f"s_cmp_eq_u32 s20, 9\ns_cmp_eq_u32 s2, 9\n{SELECT}",
    "stored_before_a_branch": f"{STORE}\ns_cmp_eq_u32 s20, 9\ns_cbranch_scc1 0",
}
RACING = {
    "data": f"v_xor_b32 v3, 1, v2\n{STORE}",
    "address": f"v_lshl_add_u32 v1, v2, 10, v1\n{STORE}",
    "lds": "ds_write_b32 v1, v2",
    "atomic": "global_atomic_add v1, v2, s[10:11]",
    "selection": f"s_cmp_eq_u32 s20, 9\n{SELECT}",
    "branch": f"s_cmp_eq_u32 s20, 9\ns_cbranch_scc1 1f\n{STORE}\n1:",
    "one_lane_overwritten": f"v_mov_b32 v3, v2\nv_writelane_b32 v3, 0, 1\n{STORE}",
    "next_iteration": f"""s_mov_b32 s21, 0
        1: {STORE}
        v_mov_b32 v3, v2
        s_add_u32 s21, s21, 1
        s_cmp_lt_u32 s21, 2
        s_cbranch_scc1 1b""",
}


def updates_in_place(chip, then):
    return f"""{TRITONS_MARKS["linker"]}
        v_lshlrev_b32 v1, 2, v0
        v_mov_b32 v3, 0
        global_load_dword v2, v3, s[8:9]
        {wait(chip)}
        v_readfirstlane_b32 s20, v2
        v_readfirstlane_b32 s22, v0
        s_cmp_eq_u32 s22, 0
        s_cbranch_scc0 2f
        v_xor_b32 v4, 1, v2
        global_store_dword v3, v4, s[8:9]
        2: {then}"""


@pytest.mark.parametrize("chip", ["gfx942", "gfx1201"])
def test_a_racing_read_counts_only_if_a_write_depends_on_it(chip):
    bodies = {name: updates_in_place(chip, then) for name, then in (HARMLESS | RACING).items()}
    code = assemble(bodies, chip, pointers=2, lds=1024)
    for name in bodies:
        for seed in range(4):
            arrays = np.zeros(1, np.uint32), np.zeros(512, np.uint32)
            outcome = code.run(*arrays, kernel=name, block=4 * lanes_of(chip), seed=seed)
            assert outcome.kinds == (["race"] if name in RACING else []), name
