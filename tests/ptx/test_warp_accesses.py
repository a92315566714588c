"""A warp's loads and stores are checked at once, and a finding still names each side's thread."""

import os
import re
import sys

import pytest

from exec.running import needs_cuda, run
from harness import ROOT

pytestmark = needs_cuda

KERNEL = """.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 memory) {{
  .reg .b64 %x, %y; .reg .b32 %t, %v; .reg .pred %p;
  ld.param.u64 %x, [memory]; mov.u32 %t, %tid.x; mad.wide.u32 %y, %t, {stride}, %x;
  {first}
  setp.eq.u32 %p, %t, 0; @%p {second}
}}"""
PROGRAM = """import sys, numpy as np
from ptx.driver import Driver
Driver.emulated().load(sys.stdin.read()).launch("k", np.zeros(1000, np.uint8), block=32)"""
READ = "ld.global.u32 %v, [%y + 96];"


def findings_of(stride, first, second, status):
    text = KERNEL.format(stride=stride, first=first, second=second)
    environment = os.environ | {"PYTHONPATH": ROOT / "tests"}
    return run(sys.executable, "-c", PROGRAM, status=status, input=text, env=environment).stderr


@pytest.mark.parametrize(
    ("stride", "first", "second", "other"),
    [
        (4, READ, "st.global.u8 [%x + 119], %t;", 5),
        (4, READ, "st.global.u32 [%x + 220], %t;", 31),  # in the next line of the check's records
        (8, READ, "st.global.u32 [%x + 248], %t;", 19),  # a line with many gaps
        (1, "st.global.u8 [%y + 3], %t;", "ld.global.u64 %y, [%x + 32];", 29),
    ],
)
def test_a_race_names_the_lane_that_had_those_bytes(stride, first, second, other):
    found = findings_of(stride, first, second, status=1)
    assert re.search(rf"kcts: race (.*\n)+the other is at .* thread \({other},0,0\)", found)


def test_the_bytes_between_lanes_are_free():
    assert "race" not in findings_of(8, READ, "st.global.u32 [%x + 108], %t;", status=0)


def test_an_overrun_names_the_first_lane_past_the_end():
    found = findings_of(4, "st.global.u32 [%y + 920], %t;", "ret;", status=1)
    assert re.search(r"kcts: out-of-bounds (.*\n)*.*thread \(20,0,0\)", found)
