"""The line of source that a finding in PTX names."""

import os
import sys

from exec.running import needs_cuda, run
from harness import ROOT

# As Triton 3.8 writes a load.
MODULE = """.version 8.0
.target sm_90
.address_size 64
.entry overrun(.param .u64 memory) {{
  .reg .b64 %x; .reg .b32 %v;
  .loc 1 10 5
  ld.param.u64 %x, [memory];
  .loc 1 20 5
  // begin inline asm
  .loc 1 20 5 // kernel.py:20:5
  mov.u32 %v, 0;
  .loc 1 21 5 // kernel.py:21:5
  ld.global.u32 %v, [%x + {inside}];
  // end inline asm
  .loc 1 30 5
  st.global.u32 [%x + 4], %v;
}}
.file 1 "kernel.py"
"""
PROGRAM = """import sys, numpy as np
from ptx.driver import Driver
Driver.emulated().load(sys.stdin.read()).launch("overrun", np.zeros(1, np.uint32))"""


@needs_cuda
def test_inline_assembly_is_all_on_the_line_that_has_it():
    for offset, line in [(4, 20), (0, 30)]:
        text = MODULE.format(inside=offset)
        env = os.environ | {"PYTHONPATH": ROOT / "tests"}
        done = run(sys.executable, "-c", PROGRAM, status=1, input=text, env=env)
        assert f"in overrun at kernel.py:{line}," in done.stderr
