"""cast by ml_dtypes:  kcts run --target cpu --impl examples/python/casts.py"""

import numpy as np

import kcts


@kcts.implements("cast", constraints="saturation=none")
def cast(call: kcts.Call) -> None:
    if call.attrs["saturation"] != "none":
        raise kcts.Unsupported("overflow always gives NaN or infinity")
    x, y = call.numpy("x"), call.numpy("y")
    with np.errstate(all="ignore"):
        y[...] = x.astype(np.float32).astype(y.dtype)
