"""Atomics on 16 bits that are made by a compare-and-swap of their word."""

import os
import sys

import pytest

from exec.running import headings, needs_cuda, run
from harness import ROOT

pytestmark = needs_cuda

# Thread 0 adds 1 to the element at `added`. Thread 32 stores 7 to the one at `stored`.
PTX = """.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 x, .param .u64 added, .param .u64 stored) {
  .reg .b64 %x, %a, %s; .reg .b32 %t, %one, %old, %new, %seen; .reg .pred %p;
  ld.param.u64 %x, [x]; ld.param.u64 %a, [added]; ld.param.u64 %s, [stored];
  mov.u32 %t, %tid.x;
  add.u64 %s, %x, %s; setp.eq.u32 %p, %t, 32; @%p st.global.u16 [%s], 7;
  setp.ne.u32 %p, %t, 0; @%p ret;
  cvt.u32.u64 %one, %a; and.b32 %one, %one, 2; shl.b32 %one, %one, 3; shl.b32 %one, 1, %one;
  and.b64 %a, %a, -4; add.u64 %a, %x, %a;
  ld.global.u32 %seen, [%a];
again:
  mov.u32 %old, %seen; add.u32 %new, %old, %one;
  atom.global.cas.b32 %seen, [%a], %old, %new;
  setp.ne.u32 %p, %seen, %old; @%p bra again;
}"""
PROGRAM = """import sys, numpy as np
from ptx.driver import Driver
x = np.zeros(3, np.uint16)
offsets = [np.uint64(2 * int(index)) for index in sys.argv[1:]]
Driver.emulated().load(sys.stdin.read()).launch("k", x, *offsets, block=64)
print(*x)"""


@pytest.mark.parametrize(
    ("added", "stored", "kind", "status", "printed"),
    [
        (0, 1, None, 0, "1 7 0\n"),
        (1, 1, "race", 1, None),
        (2, 0, "widened-atomic", 0, "7 0 1\n"),
        (3, 0, "out-of-bounds", 1, None),
    ],
)
def test_it_owns_only_the_bytes_that_it_changes(added, stored, kind, status, printed):
    given = {"input": PTX, "env": os.environ | {"PYTHONPATH": ROOT / "tests"}}
    done = run(sys.executable, "-c", PROGRAM, added, stored, status=status, **given)
    assert [line.split()[1] for line in headings(done)] == ([kind] if kind else [])
    assert printed in (None, done.stdout)
