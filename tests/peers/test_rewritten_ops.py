"""Built-in ops, written again as users would, judge the suite's own faulty kernels alike."""

import itertools
import subprocess

import pytest
import torch
from safetensors.torch import load_file

import kcts
from harness import KCTS

MATRIX = {"rows": kcts.size(), "cols": kcts.size()}
FNUZ = torch.float8_e4m3fnuz


@kcts.op(sizes=MATRIX, x=kcts.tensor("rows, cols", ["f32", "bf16"], fills="all"))
def saturating_cast(x):
    return {"y": x.float().clamp(-240, 240).to(FNUZ)}


@kcts.op(sizes=MATRIX, x=kcts.tensor("rows, cols", ["f32", "bf16"]))
def quantize_rows(x):
    q, scale = kcts.quantized(x)
    return {"q": q, "scale_inv": scale.squeeze(-1)}


@kcts.op(sizes=MATRIX, x=kcts.tensor("rows, cols", "bf16"), weight=kcts.tensor("cols", "bf16"))
def norm_and_quantize(x, weight):
    wide = x.float()
    unit = (wide * (wide.square().mean(-1, keepdim=True) + 1e-6).rsqrt()).to(x.dtype)
    return kcts.quantized((unit.float() * weight).to(x.dtype), group=128)._asdict()


@kcts.op(
    sizes={name: kcts.size() for name in "GMNK"}, a=kcts.tensor("G, M, K"), b=kcts.tensor("G, K, N")
)
def batched_product(a, b):
    return {"out": a @ b}


FILLS = ["zeros", "ramp", "normal", "sparse", "tiny"]
SHAPES = ["rows=1,cols=1", "rows=5,cols=300,x=padded"]
OPS = {
    "cast": (
        saturating_cast,
        ["ties-away", "overflow-gives-nan", "conversion-not-clamped", "ocp-bytes-for-fnuz"],
        [["to=e4m3fnuz"], SHAPES, ["zeros", "normal", "ties", "huge"]],
    ),
    "quantize_rowwise": (
        quantize_rows,
        ["max-224-on-ocp", "multiplier-in-f16"],
        [["dtype=f16"], SHAPES, ["ramp", "tiny", "tiny", "normal"]],
    ),
    "rms_norm_quantize": (
        norm_and_quantize,
        ["epsilon-outside-the-root"],
        [["dtype=bf16,weights=normal", "dtype=f16,weights=normal"], SHAPES, FILLS],
    ),
    "grouped_mm": (
        batched_product,
        ["operands-cut-to-tf32"],
        [["groups=1x2,layout=3d3d"], ["m=1,n=1,k=1", "m=5,n=7,k=300"], ["integers", *FILLS[1:]]],
    ),
}


def verdict_of(op, folder):
    got = load_file(folder / "actual.safetensors")
    inputs = load_file(folder / "inputs.safetensors")
    try:
        kcts.assert_matches(got, lambda inputs: op(**inputs), inputs, arch="gfx942")
    except kcts.Weak:
        return 3
    except AssertionError:
        return 1
    return 0


@pytest.mark.parametrize(
    ("name", "kernel"),
    [(name, kernel) for name, entry in OPS.items() for kernel in ("builtin", *entry[1])],
)
def test_the_same_verdicts(name, kernel, tmp_path):
    op, _, fields = OPS[name]
    implementation = kernel if kernel == "builtin" else f"faulty:{kernel}"
    built_in, rewritten = {}, {}
    for number, (fixed, shape, fill) in enumerate(itertools.product(*fields)):
        case, folder = (
            f"{name}:v1:{shape},{fixed},fill={fill},seed={number}",
            tmp_path / str(number),
        )
        target = "emu:sm_90" if kernel in ("ties-away", "overflow-gives-nan") else "emu:gfx942"
        command = [
            KCTS,
            "replay",
            case,
            "--target",
            target,
            "--impl",
            implementation,
            "--dump",
            folder,
        ]
        built_in[case] = subprocess.run(command, capture_output=True).returncode
        rewritten[case] = verdict_of(op, folder)
    assert rewritten == built_in
    assert (1 in built_in.values()) == (kernel != "builtin")
