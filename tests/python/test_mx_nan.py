"""Implementations of quantize_mx that leave NaN out of amax, and those that keep it."""

import sys

from harness import kcts, records

# The steps of TransformerEngine's MXFP8 kernel, with the maximum left open.
QUANTIZER = """
import ml_dtypes
import numpy as np
import kcts

@kcts.implements("quantize_mx", constraints="format=e4m3fn|e5m2,scale_rounding=ceil{declared}")
def quantize(call):
    if call.attrs["scale_rounding"] != "ceil" or call.attrs["format"] not in ("e4m3fn", "e5m2"):
        raise kcts.Unsupported("only MXFP8, with scales rounded up")
    {guard}
    x, q = call.numpy("x").astype(np.float32), call.numpy("q")
    if x.size == 0:
        return
    largest = np.float32(ml_dtypes.finfo(q.dtype).max)
    with np.errstate(all="ignore"):
        amax = np.{maximum}.reduceat(np.abs(x) * 1, range(0, x.shape[1], 32), axis=1)
        ratio = (np.{maximum}(amax, 0) * (1 / largest)).astype(float)
        exponent = np.clip(np.ceil(np.log2(ratio)), -127, 127)
        scaled = x * np.exp2(-exponent).repeat(32, axis=1)[:, : x.shape[1]]
        q[...] = np.clip(scaled, -largest, largest).astype(np.float32).astype(q.dtype)
        call.numpy("scale").view(np.uint8)[...] = np.nan_to_num(exponent + 127, nan=255)
"""


def run(folder, maximum, declared="", guard="", status=0):
    path = folder / "quantizer.py"
    path.write_text(QUANTIZER.format(maximum=maximum, declared=declared, guard=guard))
    options = ["--impl", path, "--python", sys.executable, "--target", "cpu", "--cases", 80]
    return kcts("run", *options, "--shrink-time", 0, "--out", folder, status=status)


def test_one_that_drops_nan_passes_once_it_says_so(tmp_path):
    run(tmp_path, "fmax", ",amax_nan=drop")
    assert "wrong-value" in run(tmp_path, "maximum", ",amax_nan=drop", status=1)


def test_one_that_does_not_name_the_convention_never_meets_it(tmp_path):
    run(tmp_path, "maximum", guard='assert call.attrs.keys() == {"format", "scale_rounding"}')
    assert not any("amax_nan" in record["case"] for record in records(tmp_path)[1])


def test_the_suites_kernel_has_both_conventions(tmp_path):
    cases = [
        f"quantize_mx:v1:rows=40,cols=99,fill=bits,dtype=f16,{format},{rounding},amax_nan={nan}"
        for format in ("format=e4m3fn", "format=e5m2fnuz", "format=e2m1")
        for rounding in ("scale_rounding=floor", "scale_rounding=ceil")
        for nan in ("keep", "drop")
    ]
    (tmp_path / "cases.txt").write_text("\n".join(cases))
    report = kcts("replay", tmp_path / "cases.txt", "--target", "emu:gfx942")
    assert "UNSUPPORTED" not in report
    kcts("run", "--op", "quantize_mx", "--target", "emu:gfx942", "--out", tmp_path)
    dropping = [r["status"] for r in records(tmp_path)[1] if "amax_nan=drop" in r["case"]]
    assert "pass" in dropping
