"""An implementation and a test, as the first release's manual describes them."""

import ml_dtypes
import numpy as np

import kcts


@kcts.implements("cast", constraints="saturation=none")
def cast(call):
    if call.attrs["saturation"] != "none":
        raise kcts.Unsupported("overflow always gives NaN or infinity")
    assert (list(call.inputs), list(call.outputs), call.target) == (["x"], ["y"], "cpu")
    assert call.dtype("y") == call.attrs["to"]
    x, y = call.numpy("x"), call.numpy("y")
    with call.timed():
        y[...] = x.astype(np.float32).astype(y.dtype)


@kcts.implements("quantize_mx")
def quantize_mx(call):
    if call.attrs["format"] == "e2m1":
        raise kcts.Unsupported("it does not pack")
    named = {key: call.attrs[key] for key in ("format", "scale_rounding")}
    for name, value in kcts.reference("quantize_mx", x=call.numpy("x"), **named).items():
        call.numpy(name)[...] = value


if __name__ == "__main__":
    x = np.linspace(-200, 200, 99, dtype=np.float32)
    kcts.assert_conforms("cast", {"x": x}, {"y": x.astype(ml_dtypes.float8_e5m2)}, to="e5m2")
    want = kcts.reference("quantize_blockwise", x=x[None], format="e4m3fnuz", block="128x128")
    kcts.assert_conforms(
        "quantize_blockwise",
        {"x": x[None]},
        want,
        format="e4m3fnuz",
        block="128x128",
        arch="gfx942",
    )
