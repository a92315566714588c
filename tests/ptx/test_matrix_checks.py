"""Small kernels around the matrix instructions: other chips' sums, findings and bad input."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = """.version 8.7
.target {target}
.address_size 64
.visible .entry k(.param .u64 result) {directive} {{
.reg .b32 a, b, c, d<4>, thread, at; .reg .b64 to, matrix; .reg .pred p;
.shared .align 1024 .b8 tile[2048];
mov.u32 thread, %tid.x; mov.u32 at, tile; ld.param.u64 to, [result];
mad.wide.u32 to, thread, 4, to;
{body}
}}"""
PROGRAM = """import sys, numpy
from ptx.driver import Driver
result = numpy.zeros(128, numpy.float32)
Driver.emulated(sys.argv[1]).load(sys.argv[2]).launch("k", result, block=128)
print(result[0].item())"""
D = "{d0, d1, d2, d3}"
STORE = "st.global.b32 [to], d0;"


def run(body, chip="sm_90", directive=""):
    """Thread 0's result, and the errors. Each chip needs a process of its own."""
    text = KERNEL.format(target=chip + "a" * (chip == "sm_90"), body=body, directive=directive)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, f"emu:{chip}", text],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
        check=False,
    )
    return float(done.stdout or "nan"), done.stderr


def findings(body):
    result, errors = run(body)
    kinds = re.findall(r"^kcts: (\S+) on emu:", errors, re.MULTILINE)
    assert kinds or (errors == "" and result >= 0)
    return kinds


def mma(depth, kind, a, b):
    """Adds products that are all alike to 1."""
    name = f"mma.sync.aligned.m16n8k{depth}.row.col.f32.{kind}.{kind}.f32"
    return f"""{a}; mov.b32 b, {b}; mov.b32 c, 1.0;
    {name} {D}, {{a, a, a, a}}, {{b, b}}, {{c, c, c, c}};"""


F16_2_TO_MINUS_25 = mma(16, "f16", "mov.b32 a, 0x0C000C00", "0x08000800")
FP8_2_TO_MINUS_14 = mma(32, "e5m2", "mov.b32 a, 0x20202020", "0x20202020")
FP8_2_TO_MINUS_26 = mma(32, "e5m2", "mov.b32 a, 0x08080808", "0x08080808")
TF32_AT_0_AND_4 = mma(8, "tf32", "setp.eq.u32 p, thread, 0; selp.b32 a, 0x33800000, 0, p", "1.0")


@pytest.mark.parametrize(
    ("product", "sums"),
    [
        (F16_2_TO_MINUS_25, {"sm_80": 1, "sm_90": 1 + 2**-21}),
        (FP8_2_TO_MINUS_14, {"sm_89": 1, "sm_120": 1 + 2**-9}),
        (FP8_2_TO_MINUS_26, {"sm_100": 1 + 2**-21, "sm_120": 1}),
        (TF32_AT_0_AND_4, {"sm_80": 1, "sm_90": 1 + 2**-23}),
    ],
    ids=["f16's alignment", "FP8's alignment", "FP8 by way of f16", "tf32's block"],
)
def test_each_chip_adds_as_its_accumulator_does(product, sums):
    assert {chip: run(product + STORE, chip) for chip in sums} == {
        chip: (total, "") for chip, total in sums.items()
    }


def filled(threads):
    """Each thread writes one row of 16 bytes."""
    return f"""mad.lo.u32 c, thread, 16, at; mov.b32 b, 0; setp.lt.u32 p, thread, {threads};
    @p st.shared.v4.b32 [c], {{b, b, b, b}}; fence.proxy.async; bar.sync 0;"""


def wgmma(start=0):
    """Its B is 16 rows of the tile from `start`. The last 8 have the later half of k."""
    return f"""mov.b32 a, 0; shr.u32 c, at, 4; add.u32 c, c, {0x80000 + start};
    cvt.u64.u32 matrix, c; wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {D}, {{a, a, a, a}}, matrix, 0, 1, 1, 0;
    wgmma.commit_group.sync.aligned;"""


WAIT = "wgmma.wait_group.sync.aligned 0;"
OVERWRITE = "setp.eq.u32 p, thread, 0; @p st.shared.b32 [at], a;"
FIRST_COLUMNS = "and.b32 c, thread, 3; setp.lt.u32 p, c, {}; @p " + STORE
LOAD_ROWS = "and.b32 c, thread, 7; mad.lo.u32 c, c, 16, at;"
LOAD_ROWS += "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{a}}, [c+{}];"
FIRST_ROWS = "and.b32 c, thread, 31; setp.lt.u32 p, c, 4 * {}; @p " + STORE
REUSE = "setp.ge.u32 p, thread, 32; @!p ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{a}}, [at];"
REUSE += "setp.eq.u32 p, thread, {}; @p st.shared.b32 [at], thread;"
SIX_ROWS = filled(6) + mma(16, "f16", LOAD_ROWS.format(0)[:-1], 0)

KERNELS = {
    "a whole wgmma": (filled(16) + wgmma() + WAIT + STORE, []),
    "sums stored before the wait": (filled(16) + wgmma() + STORE + WAIT, ["missing-wait"]),
    "B written before the wait": (
        filled(16) + wgmma() + OVERWRITE + WAIT,
        ["missing-wait", "race"],
    ),
    "B beyond its variable": (filled(128) + wgmma(120) + WAIT, ["out-of-bounds"]),
    "junk columns, masked": (filled(14) + wgmma() + WAIT + FIRST_COLUMNS.format(3), []),
    "junk columns, stored": (
        filled(14) + wgmma() + WAIT + FIRST_COLUMNS.format(4),
        ["uninitialised-shared"],
    ),
    "junk rows, masked": (SIX_ROWS + FIRST_ROWS.format(6), []),
    "junk rows, stored": (SIX_ROWS + FIRST_ROWS.format(7), ["uninitialised-shared"]),
    "rows reused by their warp": (REUSE.format(31), []),
    "rows reused by another": (REUSE.format(32), ["race"]),
    "misaligned rows": (filled(16) + LOAD_ROWS.format(8), ["misaligned"]),
    "wmma beyond its variable": (
        filled(128) + "wmma.load.a.sync.aligned.row.m16n16k16.shared.s8 {a, b}, [at], 144;",
        ["out-of-bounds"],
    ),
    "lanes that have exited": (
        "setp.eq.u32 p, thread, 5; @p exit;" + F16_2_TO_MINUS_25,
        ["not-modelled"],
    ),
    "falling sparse indices": (
        f"""mov.b32 a, 0; mov.b32 c, 0x11111111;
        mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
        {D}, {{a, a}}, {{a, a}}, {{a, a, a, a}}, c, 0;""",
        ["not-modelled"],
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_findings(name):
    body, expected = KERNELS[name]
    assert findings(body) == expected


def test_triton_may_use_sums_that_it_has_not_committed():
    commit = "wgmma.commit_group.sync.aligned;"
    early = filled(16) + wgmma().replace(commit, STORE + commit) + WAIT
    assert run(early, directive=".reqntid 128") == (0, "")
    assert "missing-wait" in run(early)[1]
    assert "missing-wait" in run(filled(16) + wgmma() + STORE + WAIT, directive=".reqntid 128")[1]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (F16_2_TO_MINUS_25.replace("{b, b}", "{b}"), "operand 3 has 1 elements"),
        (wgmma().replace("n8k16", "n264k16"), "its shape and types do not go together"),
        (wgmma().replace("1, 1, 0;", "2, 1, 0;"), "it has 2 where it needs 1 or -1"),
        ("wmma.load.a.sync.aligned.row.m8n8k4.f16 {a}, [to];", "shape and type do not go together"),
    ],
    ids=["registers", "shape", "scale", "type"],
)
def test_a_malformed_instruction_is_refused(statement, message):
    assert message in run(statement)[1]
