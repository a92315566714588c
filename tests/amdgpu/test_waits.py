"""A register that is used before its wait, and RDNA4's barrier in two halves."""

import numpy as np
import pytest

from amdgpu.driver import CDNA, CHIPS, assemble, needs_llvm

pytestmark = needs_llvm


def twins(chip):
    """Each has its loads, a wait that is too weak, one that is enough, and a use."""
    word = "dword" if chip in CDNA else "b32"
    read = "ds_read_b32" if chip in CDNA else "ds_load_b32"
    is_rdna4 = chip == "gfx1201"

    def wait(old, new):
        return lambda n: f"s_wait_{new} {n}" if is_rdna4 else f"s_waitcnt {old}({n})"

    loads, lds, scalars = (
        wait("vmcnt", "loadcnt"),
        wait("lgkmcnt", "dscnt"),
        wait("lgkmcnt", "kmcnt"),
    )
    load = f"global_load_{word} v{{}}, v0, s[8:9]\n".format
    load_scalar = f"s_load_{word} s{{}}, s[8:9], 0\n".format
    store = f"global_store_{word} v0, v0, s[8:9] offset:4\n"
    flat = f"""s_mov_b64 s[20:21], src_shared_base
        v_mov_b32 v4, 0
        v_mov_b32 v5, s21
        flat_load_{word} v1, v[4:5]\n"""
    use, use_scalar = "v_add_f32 v9, v1, v1", "s_add_u32 s30, s20, s20"
    two_reads = f"{read} v1, v0\n{read} v2, v0\n"
    cases = {
        "no_wait": (load(1), "", loads(0), use),
        "loads_return_in_order": (load(1) + load(2) + load(3), loads(3), loads(2), use),
        "the_last_load": (load(2) + load(1), loads(1), loads(0), use),
        "overwritten": (load(1), "", loads(0), "v_mov_b32 v1, 0"),
        "stored": (load(1), "", loads(0), f"global_store_{word} v0, v1, s[8:9]"),
        "an_address": (load(1), "", loads(0), f"global_load_{word} v2, v1, s[8:9]"),
        "lds_returns_in_order": (two_reads, lds(2), lds(1), use),
        "scalars_return_in_any_order": (
            load_scalar(20) + load_scalar(21),
            scalars(1),
            scalars(0),
            use_scalar,
        ),
        "a_scalar_in_a_vector_instruction": (load_scalar(20), "", scalars(0), "v_mov_b32 v1, s20"),
        "a_scalar_load_may_be_the_one_done": (
            f"{read} v1, v0\n" + load_scalar(20),
            lds(1),
            lds(0),
            use,
        ),
        "flat_reaches_lds": (flat, loads(0), f"{loads(0)}\n{lds(0)}", use),
        # Only CDNA counts stores with loads.
        "a_later_store": (
            load(1) + store,
            loads(2 if chip in CDNA else 1),
            loads(1 if chip in CDNA else 0),
            use,
        ),
    }
    if is_rdna4:
        both = "s_wait_loadcnt_dscnt"
        cases |= {
            "scalars_have_their_own_counter": (load_scalar(20), lds(0), scalars(0), use_scalar),
            "lds_has_its_own_counter": (two_reads, scalars(0), lds(0), use),
            "both_for_a_load": (load(1) + load(2), f"{both} 0x200", f"{both} 0x100", use),
            "both_for_lds": (two_reads, f"{both} 2", "s_wait_storecnt_dscnt 1", use),
        }
    return cases


@pytest.mark.parametrize("chip", CHIPS)
def test_a_wait_that_is_too_weak_is_found(chip):
    cases = twins(chip)
    bodies = {}
    for name, (begin, weak, enough, use) in cases.items():
        bodies |= {f"{name}_bad": f"{begin}{weak}\n{use}", name: f"{begin}{enough}\n{use}"}
    code = assemble(bodies, chip, lds=4)
    found = {name: code.run(np.zeros(2, np.uint32), kernel=name).kinds for name in bodies}
    assert found == {name: [] if name in cases else ["missing-wait"] for name in bodies}


def test_the_halves_of_a_barrier():
    write = "v_lshlrev_b32 v1, 2, v0\nds_store_b32 v1, v0\ns_wait_dscnt 0\n"
    signal, wait = "s_barrier_signal -1\n", "s_barrier_wait -1\n"
    read = "v_xor_b32 v2, 128, v1\nds_load_b32 v2, v2\ns_wait_dscnt 0\n"
    cases = {
        "whole": (write + signal + wait + read, []),
        "reads_between": (write + signal + read + wait, ["race"]),
        "no_signal": (write + wait + read, ["barrier-divergence"]),
        "signals_twice": (signal + signal + wait, ["not-modelled"]),
    }
    code = assemble({name: body for name, (body, _) in cases.items()}, "gfx1201", lds=256)
    for name, (_, kinds) in cases.items():
        assert code.run(np.zeros(1, np.uint32), kernel=name, block=64).kinds == kinds, name
