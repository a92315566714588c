"""A result is marked approximate where ptxas may fuse a product and a sum."""

import sys
from pathlib import Path

from exec.running import needs_cuda, run
from harness import records

# ptxas makes one FFMA, DFMA or HFMA2 of each.
FUSED = [
    "mul.f32 t, a, b; add.f32 r, t, c;",
    "mul.ftz.f32 t, a, b; sub.ftz.f32 r, c, t;",
    "mul.f32 t, a, b; neg.f32 u, t; mov.b32 a, u; add.f32 r, a, c;",
    "div.full.f32 t, a, b; add.f32 r, t, c;",
    "div.approx.f32 t, a, b; add.f32 r, t, c;",
    "rcp.approx.f32 t, a; add.f32 r, t, c;",
    "mul.f16x2 t, a, b; add.f16x2 r, t, c;",
    "mul.bf16x2 t, a, b; add.bf16x2 r, t, c;",
    "mov.b64 x, {a, b}; mov.b64 y, {b, c}; mul.f64 x, x, x; add.f64 x, x, y; mov.b64 {r, t}, x;",
]
EXACT = [
    "mul.rn.f32 t, a, b; add.f32 r, t, c;",
    "mul.f32 t, a, b; add.rn.f32 r, t, c;",
    "div.rn.f32 t, a, b; add.f32 r, t, c;",
    "rcp.approx.ftz.f32 t, a; add.f32 r, t, c;",
    "add.f32 t, a, b; mul.f32 r, t, c;",
    "mul.f32 t, a, b; fma.rn.f32 r, t, a, c;",
    "mul.f32 t, a, b; add.s32 r, t, c;",
    "mul.lo.s32 t, a, b; add.f32 r, t, c;",
    "mul.f32 r, a, b; setp.eq.b32 q, c, 0; @q bra END; add.f32 r, r, c; END:",
]
LAUNCH = """
import sys, numpy
from ptx.driver import Driver
module = Driver.real().load(sys.stdin.read())
for name in sys.argv[1:]:
    module.launch(name, numpy.zeros(4, numpy.uint32))
"""


def kernel(name, body):
    return f""".visible .entry {name}(.param .u64 address) {{
      .reg .b32 a, b, c, r, t, u; .reg .b64 p, x, y; .reg .pred q;
      ld.param.u64 p, [address]; ld.global.v4.b32 {{a, b, c, r}}, [p];
      {body} st.global.b32 [p], r; ret; }}"""


@needs_cuda
def test_only_a_sum_that_may_be_fused_is_marked(tmp_path, monkeypatch):
    bodies = {f"kernel{i}": body for i, body in enumerate(FUSED + EXACT)}
    text = ".version 8.0\n.target sm_90\n.address_size 64\n"
    text += "\n".join(map(kernel, bodies, bodies.values()))
    monkeypatch.chdir(Path(__file__).parents[1])
    run(sys.executable, "-c", LAUNCH, *bodies, options=["--out", tmp_path], input=text)
    marked = {r["case"]: "approximate" in r for r in records(tmp_path)[1]}
    assert [body for name, body in bodies.items() if marked[f"exec:kernel:name={name}"]] == FUSED
