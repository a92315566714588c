"""Races in kernels like Triton's, whose spare threads hold copies of the elements."""

import os
import sys

import pytest

from exec.running import needs_cuda, run
from harness import ROOT

pytestmark = needs_cuda

# 128 threads hold 8 elements. %x is the place of a thread's copy, and %y a place of its own.
KERNEL = """.entry {name}(.param .u64 memory) {directive} 128 {{
  .reg .b64 %x, %y; .reg .b32 %t, %i, %v, %w; .reg .pred %owns, %p;
  .shared .align 4 .b32 total;
  ld.param.u64 %x, [memory]; mov.u32 %t, %tid.x; setp.lt.u32 %owns, %t, 8;
  mad.wide.u32 %y, %t, 4, %x; add.u64 %y, %y, 32;
  and.b32 %i, %t, 7; mad.wide.u32 %x, %i, 4, %x;
  {body}
}}"""
UPDATE = "ld.global.u32 %v, [%x]; add.u32 %v, %v, 1; @%owns st.global.u32 [%x], %v;"
REREAD = "@%owns st.global.u32 [%x], %t; ld.global.u32 %v, [%x];"
SHUFFLE = "shfl.sync.bfly.b32 %w, %v, 1, 31, -1;"
# As in tanh, the value chooses between two ways to compute %w.
CHOOSE = "setp.eq.u32 %p, %v, 77; mov.u32 %w, 1; @%p bra MET; mov.u32 %w, 2; MET:"
HARMLESS = {
    "after_its_branch_has_met": UPDATE + CHOOSE + "st.global.u32 [%y], %t;",
    "chosen_for_the_owners": UPDATE + CHOOSE + "@%owns st.global.u32 [%y], %w;",
    "copies_of_a_sum": "setp.lt.u32 %p, %t, 32; @%p st.shared.u32 [total], %t;",
    "in_place": UPDATE,
    "beside_another_store": UPDATE + "st.global.u32 [%y], %t;",
    "reread": REREAD + "@%owns st.global.u32 [%y], %v;",
    "shuffled": REREAD + SHUFFLE + "@%owns st.global.u32 [%y], %w;",
    "used_by_the_writers_warp": UPDATE + "setp.lt.u32 %p, %t, 32; @%p st.global.u32 [%y], %v;",
}
RACING = {
    "sums_of_two_warps": "st.shared.u32 [total], %t;",
    "stored_by_all": UPDATE + "st.global.u32 [%y], %v;",
    "reread_by_a_lane": REREAD + "setp.lt.u32 %p, %t, 32; @%p st.global.u32 [%y], %v;",
    "decides_a_branch": UPDATE + "setp.eq.u32 %p, %v, 77; @%p ret; st.global.u32 [%y], %t;",
    "chosen_for_all": UPDATE + CHOOSE + "st.global.u32 [%y], %w;",
    "stored_in_its_branch": UPDATE
    + "setp.eq.u32 %p, %v, 77; @%p bra MET; st.global.u32 [%y], %t; MET: ret;",
    "decides_a_guard": UPDATE + "setp.ne.u32 %p, %v, 77; @%p st.global.u32 [%y], %t;",
    "shuffled_in_a_spare_warp": UPDATE
    + SHUFFLE
    + "setp.ge.u32 %p, %t, 32; @%p red.global.add.u32 [%y], %w;",
}
PROGRAM = """import sys, numpy as np
from ptx.driver import Driver
module = Driver.emulated().load(sys.stdin.read())
for name in sys.argv[1:]:
    module.launch(name, np.zeros(136, np.uint32), block=128)"""


@pytest.mark.parametrize("seed", range(3))
def test_a_race_counts_if_the_value_is_used(seed):
    kernels = {name: (".reqntid", body) for name, body in (HARMLESS | RACING).items()}
    kernels["from_nvcc"] = (".maxntid", UPDATE)
    text = ".version 8.0\n.target sm_90\n.address_size 64\n" + "\n".join(
        KERNEL.format(name=name, directive=directive, body=body)
        for name, (directive, body) in kernels.items()
    )
    given = {"input": text, "env": os.environ | {"PYTHONPATH": ROOT / "tests"}}
    done = run(sys.executable, "-c", PROGRAM, *kernels, status=1, options=("--seed", seed), **given)
    assert [name for name in kernels if f"\nin {name} at" in done.stderr] == [*RACING, "from_nvcc"]
    assert done.stderr.count("kcts: race") == len(RACING) + 1


def test_spare_reads_do_not_displace_one_that_counts():
    used = UPDATE + "shr.u32 %i, %t, 5; setp.eq.u32 %p, %i, 1; @%p st.global.u32 [%y], %v;"
    names = [f"launch_{number}" for number in range(16)]  # each has an order of its own
    kernels = (KERNEL.format(name=name, directive=".reqntid", body=used) for name in names)
    text = ".version 8.0\n.target sm_90\n.address_size 64\n" + "\n".join(kernels)
    given = {"input": text, "env": os.environ | {"PYTHONPATH": ROOT / "tests"}}
    done = run(sys.executable, "-c", PROGRAM, *names, status=1, **given)
    assert done.stderr.count("kcts: race") == len(names)
