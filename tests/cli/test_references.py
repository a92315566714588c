"""The references against ml_dtypes and NumPy."""

import itertools

import ml_dtypes
import numpy as np
import pytest

from harness import FP8, NUMPY, assert_same_bits, check, evaluate

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

CAST_TYPES = ["f32", "f16", "bf16", *FP8]


def inputs_of(name):
    """Every bit pattern. For f32: every value and tie of the narrower types, and its neighbours."""
    if name == "f32":
        ties = np.arange(1 << 20, dtype=np.uint32) << 12
        return np.concatenate([ties - 1, ties, ties + 1]).view(np.float32)
    size = NUMPY[name].itemsize
    return np.arange(1 << 8 * size).astype(f"u{size}").view(NUMPY[name])


def saturated(values, name):
    largest = float(ml_dtypes.finfo(NUMPY[name]).max)
    return np.clip(values, -largest, largest).astype(NUMPY[name])


@pytest.mark.parametrize(("source", "to"), list(itertools.permutations(CAST_TYPES, 2)))
def test_cast_agrees_with_ml_dtypes(source, to):
    x = inputs_of(source)
    exact = x.astype(np.float32)
    unsaturated = exact.astype(NUMPY[to])
    wanted = {"none": unsaturated}
    if to in FP8:
        wanted["all"] = saturated(exact, to)
        wanted["finite"] = np.where(np.isinf(exact), unsaturated, wanted["all"])
    for saturation, want in wanted.items():
        assert_same_bits(evaluate("cast", {"x": x}, to=to, saturation=saturation)["y"], want)


def numpy_scale(amax, format, epsilon=0.0, pow2=False, input_dtype="f32"):
    amax = np.maximum(amax, np.float32(epsilon))
    scale = np.float32(ml_dtypes.finfo(NUMPY[format]).max) / amax
    scale[np.isinf(scale)] = ml_dtypes.finfo(NUMPY[input_dtype]).max
    if pow2:
        scale = np.ldexp(np.float32(0.5), np.frexp(scale)[1])
    return np.where((amax == 0) | ~np.isfinite(amax), np.float32(1), scale)


@pytest.mark.parametrize("format", FP8)
@pytest.mark.parametrize(
    "recipe", [{}, {"epsilon": 1e-4}, {"pow2": True}, {"pow2": True, "input_dtype": "f16"}]
)
def test_compute_scale_agrees_with_numpy(format, recipe):
    amax = np.random.default_rng(0).integers(0, 1 << 31, 50000, np.uint32).view(np.float32)
    amax[:4] = [0, np.inf, 1, 1e-37]
    got = evaluate("compute_scale", {"amax": amax}, format=format, **recipe)
    scale = numpy_scale(amax, format, **recipe)
    assert_same_bits(got["scale"], scale)
    assert_same_bits(got["scale_inv"], 1 / scale)


@pytest.mark.parametrize("height", [1, 128])
def test_quantize_blockwise_agrees_with_numpy(height):
    x = np.random.default_rng(0).normal(size=(130, 257)).astype(np.float32)
    x[128:, 128:] = 0
    got = evaluate("quantize_blockwise", {"x": x}, block=f"{height}x128", format="e4m3fnuz")
    for suffix, matrix in [("", x), ("_t", x.T)]:
        rows, cols = matrix.shape
        amax = np.maximum.reduceat(np.abs(matrix), range(0, rows, height), axis=0)
        scale = numpy_scale(np.maximum.reduceat(amax, range(0, cols, 128), axis=1), "e4m3fnuz")
        spread = scale.repeat(height, 0).repeat(128, 1)[:rows, :cols]
        assert_same_bits(got["scale_inv" + suffix], 1 / scale)
        assert_same_bits(got["q" + suffix], saturated(matrix * spread, "e4m3fnuz"))


def nearest_bf16(exact):
    fraction, exponent = np.frexp(exact)  # astype would round twice, through f32
    return np.ldexp(np.rint(fraction * 256), exponent - 8).astype(NUMPY["bf16"])


def grouped_problem(layout, format):
    """Inputs of scaled_grouped_mm, and its answer in f64 by NumPy."""
    random = np.random.default_rng(0)
    split = {"2d3d": "m", "2d2d": "k", "3d2d": "n", "3d3d": None}[layout]
    sizes = [0, 140, 0, 17]
    a, b, scale_a, scale_b, out = [], [], [], [], []
    for size in sizes:
        shape = {"m": 9, "n": 131, "k": 300} | {split: size}
        a.append(random.normal(size=(shape["m"], shape["k"])).astype(NUMPY[format]))
        b.append(random.normal(size=(shape["k"], shape["n"])).astype(NUMPY[format]))
        scale_a.append(random.uniform(0.5, 2, shape["m"]).astype(np.float32))
        scale_b.append(random.uniform(0.5, 2, shape["n"]).astype(np.float32))
        out.append(a[-1].astype(float) @ b[-1].astype(float) * scale_a[-1][:, None] * scale_b[-1])

    def joined(parts, axes):
        return np.concatenate(parts, axes[split]) if split in axes else np.stack(parts)

    inputs = {
        "a": joined(a, {"m": 0, "k": 1}),
        "b": joined(b, {"k": 0, "n": 1}),
        "scale_a": joined(scale_a, {"m": 0, "k": 0}),
        "scale_b": joined(scale_b, {"n": 0, "k": 0}),
    }
    if split:
        inputs["offsets"] = np.cumsum(sizes, dtype=np.int32)
    return inputs, joined(out, {"m": 0, "n": 1})


@pytest.mark.parametrize("format", ["e4m3fn", "e4m3fnuz"])
@pytest.mark.parametrize("layout", ["2d3d", "2d2d", "3d2d", "3d3d"])
def test_scaled_grouped_mm_agrees_with_numpy(layout, format):
    inputs, exact = grouped_problem(layout, format)
    want = nearest_bf16(exact)
    assert_same_bits(evaluate("scaled_grouped_mm", inputs)["out"], want)
    assert "PASS" in check("scaled_grouped_mm", inputs, {"out": want})
    want[-1, -1] *= 1.25
    assert "wrong-value" in check("scaled_grouped_mm", inputs, {"out": want}, status=1)


@pytest.mark.parametrize("layout", ["2d3d", "2d2d", "3d2d", "3d3d"])
def test_blockwise_scales_agree_with_numpy(layout):
    """No scale is a power of two, and groups start and end inside blocks."""
    random = np.random.default_rng(0)
    ends = [0, 140, 140, 290]
    a_groups, b_groups = [(4,) * (part == "3d") for part in (layout[:2], layout[2:])]
    a = random.normal(size=(*a_groups, 290, 290)).astype(NUMPY["e4m3fn"])
    b = random.normal(size=(*b_groups, 290, 290)).astype(NUMPY["e5m2"])
    scale_a = random.uniform(0.1, 3, (*a_groups, 290, 3)).astype(np.float32)
    scale_b = random.uniform(0.1, 3, (*b_groups, 3, 3)).astype(np.float32)
    block = np.arange(290) // 128
    x = a.astype(float) * scale_a[..., block]
    y = b.astype(float) * scale_b[..., block, :][..., block]
    parts = list(enumerate(map(slice, [0, *ends], ends)))
    exact = {
        "2d3d": lambda: np.concatenate([x[part] @ y[g] for g, part in parts]),
        "2d2d": lambda: np.stack([x[:, part] @ y[part] for _, part in parts]),
        "3d2d": lambda: np.concatenate([x[g] @ y[:, part] for g, part in parts], axis=1),
        "3d3d": lambda: x @ y,
    }[layout]()
    inputs = {"a": a, "b": b, "scale_a": scale_a, "scale_b": scale_b}
    if layout != "3d3d":
        inputs["offsets"] = np.array(ends)
    assert_same_bits(evaluate("scaled_grouped_mm", inputs)["out"], nearest_bf16(exact))
    check("scaled_grouped_mm", inputs, {"out": nearest_bf16(exact)})
    inputs["scale_b"] = scale_b * np.float32(1.02)
    check("scaled_grouped_mm", inputs, {"out": nearest_bf16(exact)}, status=1)


def test_check_names_the_variant_that_a_wrong_answer_matches():
    x = np.array([1, 300], np.float32)
    ocp_bytes = x.astype(NUMPY["e4m3fn"]).view(NUMPY["e4m3fnuz"])
    assert "matches to=e4m3fn" in check("cast", {"x": x}, {"y": ocp_bytes}, to="e4m3fnuz", status=1)
