"""Triton 3.9 takes the address of a kernel's argument in 32 bits."""

import numpy as np

from exec.running import needs_cuda
from ptx.driver import Driver

PTX = """.version 8.7
.target sm_90
.address_size 64
.entry k(.param .u64 out, .param .align 8 .b8 table[16]) {
  .reg .b64 %out, %long; .reg .b32 %short, %a, %b, %c, %d;
  mov.b32 %short, table; ld.param.u32 %a, [%short + 4];
  cvt.u64.u32 %long, %short; cvta.param.u64 %long, %long; ld.u32 %b, [%long + 12];
  cvta.to.param.u64 %long, %long; cvt.u32.u64 %short, %long; ld.param.u32 %c, [%short];
  mov.b64 %long, table; cvta.param.u64 %long, %long; ld.u32 %d, [%long + 8];
  ld.param.u64 %out, [out]; st.global.v4.u32 [%out], {%a, %b, %c, %d};
}"""


@needs_cuda
def test_each_kind_of_address_reaches_the_argument():
    out = np.zeros(4, np.uint32)
    Driver.emulated().load(PTX).launch("k", out, np.arange(10, 14, dtype=np.uint32).tobytes())
    assert list(out) == [11, 13, 10, 12]
