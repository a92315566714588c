"""A pass is evidence about every element and part, and a failure says only what it knows."""

import numpy as np
import pytest

from harness import NUMPY, bits, check, evaluate, kcts, load, save

BF16 = NUMPY["bf16"]


def normal(*shape, dtype=BF16, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32).astype(dtype)


def product(m, k, n):
    return {
        "a": normal(m, k, dtype=NUMPY["e4m3fn"]),
        "b": normal(1, k, n, dtype=NUMPY["e4m3fn"], seed=1),
        "scale_a": np.ones(m, np.float32),
        "scale_b": np.ones((1, n), np.float32),
        "offsets": np.array([m], np.int32),
    }


def model(folder, op, inputs, arch, *attributes):
    given = save(folder / "in", inputs)
    kcts("eval", op, *attributes, "--arch", arch, "--in", given, "--out", folder / "out")
    return load(folder / "out")["out"]


@pytest.fixture(scope="module")
def hopper(tmp_path_factory):
    inputs = product(256, 4096, 256)
    folder = tmp_path_factory.mktemp("hopper")
    return inputs, model(folder, "scaled_grouped_mm", inputs, "sm_90", "accumulate=fast")


def check_fast(inputs, out, status):
    return check("scaled_grouped_mm", inputs, {"out": out}, "sm_90", status, accumulate="fast")


@pytest.mark.parametrize(
    ("where", "value"), [(np.s_[-16:, -16:], 1000), (np.s_[-1], 0), (np.s_[77, 130], 300)]
)
def test_a_local_error_in_a_fast_product_fails(hopper, where, value):
    inputs, out = hopper
    assert check_fast(inputs, out, 0).startswith("PASS")
    out = out.copy()
    out[where] = value
    assert "noise explains" in check_fast(inputs, out, 1)


def test_a_local_error_does_not_hide_among_larger_honest_ones(tmp_path):
    inputs = product(64, 4096, 64)
    for name, half in (("a", np.s_[:32]), ("b", np.s_[:])):
        inputs[name][half] = np.abs(inputs[name][half])  # these rows drift by tens
    out = model(tmp_path, "scaled_grouped_mm", inputs, "sm_90", "accumulate=fast")
    check_fast(inputs, out, 0)
    out[50, 9] += 20
    assert "out[50,9]" in check_fast(inputs, out, 1)


def softmax(*lengths):
    return {"values": normal(sum(lengths), 8), "x_offsets": np.cumsum([0, *lengths])}


def test_a_doubled_softmax_fails():
    inputs = softmax(128)
    doubled = evaluate("jagged_softmax", inputs)["output"] * BF16.type(2)
    check("jagged_softmax", inputs, {"output": doubled}, status=1)


def test_a_softmax_that_is_never_divided_fails():
    inputs = softmax(256)
    x = inputs["values"].astype(np.float32)
    check("jagged_softmax", inputs, {"output": np.exp(x - x.max(0)).astype(BF16)}, status=1)


def test_one_long_segment_makes_a_softmax_weak():
    inputs = softmax(4, 4096, 9)
    right = evaluate("jagged_softmax", inputs)
    report = check("jagged_softmax", inputs, right, status=3)
    assert report.startswith("WEAK")
    assert "segment 1" in report
    assert "accumulate=f32" in report
    check("jagged_softmax", inputs, right, accumulate="f32")


def test_a_softmax_gradient_that_is_zeroed_in_a_long_segment_fails():
    forward = softmax(4, 2048)
    inputs = {
        "grad_output": normal(2052, 8, seed=1),
        "output": evaluate("jagged_softmax", forward)["output"],
        "x_offsets": forward["x_offsets"],
    }
    got = evaluate("jagged_softmax_backward", inputs)
    check("jagged_softmax_backward", inputs, got)
    got["grad_input"][4:] = 0
    check("jagged_softmax_backward", inputs, got, status=1)


def test_a_long_sum_in_16_bits_is_weak_and_names_the_remedy():
    index = np.arange(4096) % 4
    inputs = {"dst": np.zeros((4, 64), BF16), "index": index, "src": normal(4096, 64)}
    half = evaluate("index_add", {**inputs, "index": index[:2048], "src": inputs["src"][:2048]})
    check("index_add", inputs, half, status=1)
    right = evaluate("index_add", inputs)
    report = check("index_add", inputs, right, status=3)
    assert report.startswith("WEAK")
    assert "accumulate=f32" in report
    check("index_add", inputs, right, accumulate="f32")


def test_additions_that_rounding_could_swallow_are_weak():
    inputs = {
        "dst": np.full((1, 8), 256, BF16),
        "index": np.zeros(4, np.int64),
        "src": np.full((4, 8), 0.75, BF16),
    }
    report = check("index_add", inputs, evaluate("index_add", inputs), status=3)
    assert "row 0 of out would also pass if it were left as it started" in report


def test_periodic_terms_whose_ties_all_round_up_pass():
    src = np.tile(np.array([2, 1], np.float32), 2000)
    inputs = {"dst": np.array([2**24], np.float32), "index": np.zeros(4000, np.int64), "src": src}
    in_order = np.cumsum(np.concatenate([inputs["dst"], src]), dtype=np.float32)[-1:]
    assert in_order == 2**24 + 8000
    check("index_add", inputs, {"out": in_order})


def test_a_unit_that_flushes_subnormals_passes_only_where_it_is_listed(tmp_path):
    a = np.array([[2.0**-15, 1]], np.float16)
    b = np.array([[[2.0**14], [8]]], np.float16)
    inputs = {"a": a, "b": b, "offsets": np.array([1], np.int32)}
    out = model(tmp_path, "grouped_mm", inputs, "gfx90a")
    assert out[0, 0] == 8
    check("grouped_mm", inputs, {"out": out}, "gfx90a")
    check("grouped_mm", inputs, {"out": out}, "gfx942", status=1)


def with_subnormal_row(depth, size):
    a = normal(64, depth, dtype=np.float32)
    a[5] *= size
    b = 10 * normal(1, depth, 16, dtype=np.float16, seed=1)
    return {"a": a.astype(np.float16), "b": b, "offsets": np.array([64], np.int32)}


@pytest.mark.parametrize(("depth", "size"), [(1024, 1e-5), (8, 1e-6)])
def test_a_row_that_flushing_could_lose_is_weak(tmp_path, depth, size):
    inputs = with_subnormal_row(depth, size)
    got = evaluate("grouped_mm", inputs)
    check("grouped_mm", inputs, got, "gfx942")
    assert "flush" in check("grouped_mm", inputs, got, "gfx90a", 3)
    got["out"][5] = 0
    check("grouped_mm", inputs, got, "gfx942", 1)
    assert "--arch" not in check("grouped_mm", inputs, got, "gfx950", 3)
    files = ["--in", save(tmp_path / "in", inputs), "--got", save(tmp_path / "got", got)]
    assert "subnormal operands; --arch" in kcts("check", "grouped_mm", *files, status=3)


def test_a_flushed_row_does_not_hide_behind_another_faint_one():
    inputs = with_subnormal_row(64, 1e-5)
    inputs["a"][3] = 2.0**-14  # the least normal number, as which subnormals count
    got = evaluate("grouped_mm", inputs)
    got["out"][5] = 0
    assert "out[5," in check("grouped_mm", inputs, got, "gfx90a", 3)


def test_a_zeroed_row_of_sorted_terms_is_weak():
    inputs = product(64, 4096, 32)
    inputs["a"][37] = np.sort(inputs["a"][37].astype(np.float32))
    inputs["b"] = np.abs(inputs["b"])
    got = evaluate("scaled_grouped_mm", inputs)
    got["out"][37, np.abs(got["out"][37]) < 80] = 0  # the largest would fail
    assert "out[37," in check_fast(inputs, got["out"], 3)


def adding_rows(src):
    """index_add of src[i] into row i, in f16."""
    rows, count, cols = src.shape
    return {
        "dst": np.zeros((rows, cols), np.float16),
        "index": np.repeat(np.arange(rows), count),
        "src": src.reshape(-1, cols).astype(np.float16),
    }


def test_a_zeroed_element_whose_terms_have_a_trend_is_weak():
    src = normal(16, 500, 16, dtype=np.float32)
    src[9, :, 5] = np.linspace(-2, 2, 500) + 0.03
    inputs = adding_rows(src)
    got = evaluate("index_add", inputs)
    check("index_add", inputs, got)
    got["out"][9, 5] = 0
    assert "out[9,5]" in check("index_add", inputs, got, status=3)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize(("count", "size", "status"), [(2000, 30, 1), (200, 1200, 3)])
def test_a_finite_sum_never_passes_as_nan_or_infinity(value, count, size, status):
    inputs = adding_rows(size * normal(1, count, 8, dtype=np.float32))
    report = check("index_add", inputs, {"out": np.full((1, 8), value, np.float16)}, status=status)
    assert ("could overflow; accumulate=f32" in report) == (status == 3)


def test_a_sum_that_does_overflow_passes_as_infinity():
    inputs = adding_rows(np.full((1, 3, 8), 30000))
    check("index_add", inputs, {"out": np.full((1, 8), np.inf, np.float16)})


def test_an_exact_sum_may_be_a_unit_off_only_on_an_inexact_unit():
    a = np.array([[1, -1, 1], [1, 1, 1]], BF16)
    b = np.array([[[1], [1], [0]]], BF16)
    inputs = {"a": a, "b": b, "offsets": np.array([2], np.int32)}
    out = np.array([[-(2.0**-24)], [2]], BF16)
    for arch, status in (("gfx1100", 0), ("gfx950", 0), ("gfx942", 1)):
        check("grouped_mm", inputs, {"out": out}, arch, status)


def test_differences_are_given_in_ulps():
    inputs = {"amax": np.array([3, 5], np.float32)}
    got = evaluate("compute_scale", inputs)
    bits(got["scale"])[:] += np.array([1, 7], np.uint32)
    report = check("compute_scale", inputs, got, status=1)
    assert "1 ulp off" in report
    assert "7 ulps off" in report


def test_a_clamped_nan_is_not_taken_for_another_format():
    inputs = {"x": np.array([np.nan], np.float32)}
    got = {"y": np.array([448], NUMPY["e4m3fn"])}
    assert "matches" not in check("cast", inputs, got, status=1, to="e4m3fn")


def test_only_the_fast_accumulators_own_bits_match_it(tmp_path):
    inputs = product(16, 4096, 16)
    inputs["a"], inputs["b"] = np.abs(inputs["a"]), np.abs(inputs["b"])
    fast = model(tmp_path, "scaled_grouped_mm", inputs, "sm_90", "accumulate=fast")
    hint = "matches accumulate=fast"
    assert hint in check("scaled_grouped_mm", inputs, {"out": fast}, "sm_90", 1)
    short = {**inputs, "a": inputs["a"][:, :-128], "b": inputs["b"][:, :-128]}
    assert hint not in check(
        "scaled_grouped_mm", inputs, evaluate("scaled_grouped_mm", short), "sm_90", 1
    )


@pytest.mark.parametrize("arch", ["gfx942", "sm_90"])
def test_truncation_is_named(arch):
    inputs = product(32, 512, 32)
    exact = inputs["a"].astype(np.float64) @ inputs["b"][0].astype(np.float64)
    cut = (bits(exact.astype(np.float32)) >> 16).astype(np.uint16).view(BF16)
    assert "truncation to bf16" in check("scaled_grouped_mm", inputs, {"out": cut}, arch, 1)
    low = (exact * 0.99).astype(BF16)
    assert "truncation" not in check("scaled_grouped_mm", inputs, {"out": low}, arch, 1)
