"""kcts.assert_matches: what it accepts, what it rejects, and what it says."""

import functools
import math

import pytest
import torch
import torch.nn.functional as F
from torch.utils._pytree import tree_leaves

import kcts
from peers.matching import expressions, faults
from peers.matching.references import REFERENCES, inputs


def rejects(got, reference, *args, **options):
    with pytest.raises(AssertionError) as failure:
        kcts.assert_matches(got, reference, *args, **options)
    assert not isinstance(failure.value, kcts.Weak)
    return str(failure.value)


def normal(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).to(dtype)


def damaged(tensor):
    """Its last third is wrong by more than any of the references' rounding."""
    flat = tensor.flatten().clone()
    part = flat[-math.ceil(len(flat) / 3) :]
    wide = part.float().nan_to_num(0, 0, 0)
    part.copy_(
        ~part
        if tensor.dtype == torch.bool
        else wide + 1 + wide.abs() // 2
        if tensor.itemsize > 1
        else (wide.abs() < 1) * 4 + (wide >= 1) * wide / 4
    )
    return flat.view(tensor.shape)


@pytest.mark.parametrize("name", REFERENCES)
def test_each_rule_accepts_pytorch_and_rejects_damage(name):
    reference = REFERENCES[name]
    for dtype in (torch.bfloat16, torch.float32):
        given = inputs(dtype)
        got = tree_leaves(reference(*given))
        kcts.assert_matches(got, reference, *given)
    for i, tensor in enumerate(got):
        rejects([*got[:i], damaged(tensor), *got[i + 1 :]], reference, *given)


def test_random_formulas():
    counts = expressions.sweep(range(300))
    assert counts["rejected"] == 0
    assert counts["weak"] <= 15


@pytest.mark.parametrize("name", [name for name in faults.OPS if name != "fused_attention"])
def test_power(name):
    assert faults.verdicts(name, None) == ("passed", True)
    # With rows of unit variance, that epsilon moves a sum by less than another order would.
    tried = [fault for fault in faults.FAULTS if fault != "epsilon" and faults.applies(name, fault)]
    for fault in tried:
        assert any(faults.verdicts(name, fault, seed)[0] == "rejected" for seed in range(2)), fault


def test_a_failure_says_where_how_far_and_which_step_dominates():
    def reference(x, w):
        unit = (x.float() * x.float().square().mean(-1, keepdim=True).rsqrt()).bfloat16()
        return (unit.float() * w).half()

    x, w = normal(4, 64, dtype=torch.bfloat16), normal(64)
    got = reference(x, w)
    got.view(torch.int16)[2, 7] += 40
    message = rejects(got, reference, x, w)
    line = reference.__code__.co_firstlineno + 1
    assert "out[2,7]   got " in message
    assert " ulps off\n" in message
    assert f"aten._to_copy at test_matching.py:{line} dominates the bound" in message
    assert "out: 1 of 256 elements judged are wrong" in message
    assert "weak" not in message


def test_a_narrow_result_is_a_code_that_the_interval_rounds_to_and_no_other():
    x = torch.tensor([1.0, 1.0078125], dtype=torch.bfloat16)
    half_step = torch.full((2,), 2**-8, dtype=torch.bfloat16)
    kcts.assert_matches(torch.tensor([1, 1.015625]).bfloat16(), torch.add, x, half_step)
    rejects(torch.tensor([1.0078125, 1.015625]).bfloat16(), torch.add, x, half_step)
    rejects(torch.tensor([1, 1.0078125]).bfloat16(), torch.add, x, half_step)


def test_a_kernel_may_skip_a_rounding_to_16_bits_but_not_one_to_fp8():
    x = normal(99)
    kcts.assert_matches(x * 3, lambda x: x.bfloat16().float() * 3, x)
    rejects(x * 3, lambda x: x.to(torch.float8_e4m3fn).float() * 3, x)
    rejects(x.bfloat16().float() * 3, lambda x: x * 3, x)


def test_nan_and_infinity_go_where_the_reference_has_them():
    def reference(x):
        return x.relu() / x.sum(-1, keepdim=True).abs()

    x = normal(8, 40)
    x[0, 3], x[1, 4] = math.nan, math.inf
    got = reference(x)
    kcts.assert_matches(got, reference, x)
    rejects(got.nan_to_num(0), reference, x)
    rejects(got.index_fill(0, torch.tensor(5), math.nan), reference, x)


@pytest.mark.parametrize("value", [0.1, 1.7, -3.3e-3])
def test_equal_terms_may_all_round_the_same_way(value):
    x = torch.full((2, 20000), value)
    in_order = torch.from_numpy(x.numpy().cumsum(-1)[:, -1].copy())
    kcts.assert_matches(in_order, lambda x: x.sum(-1), x)
    rejects(in_order * 1.002, lambda x: x.sum(-1), x)


def test_a_product_has_its_architectures_accumulator():
    def reference(a, b):
        return a.float() @ b.float()

    a, b = (normal(*shape).abs().to(torch.float8_e4m3fn) for shape in ((8, 512), (512, 16)))
    truncated = reference(a, b) * (1 - 2**-12)
    kcts.assert_matches(truncated, reference, a, b, arch="sm_90")
    kcts.assert_matches(truncated, reference, a, b)
    rejects(truncated, reference, a, b, arch="cpu")
    rejects(truncated, reference, a.float(), b.float(), arch="sm_90")
    with pytest.raises(ValueError, match="sm90x"):
        kcts.assert_matches(truncated, reference, a, b, arch="sm90x")


class TestChoices:
    scores = torch.tensor([[3.0, 7, 7, 1, 7, 5]])

    @staticmethod
    def route(scores, table):
        ids = scores.topk(2).indices
        return ids, table[ids]

    @pytest.mark.parametrize("ids", [[1, 2], [4, 1], [2, 4]])
    def test_any_of_a_tie_will_do(self, ids):
        table, ids = normal(6), torch.tensor([ids])
        kcts.assert_matches((ids, table[ids]), self.route, self.scores, table)

    @pytest.mark.parametrize("ids", [[1, 1], [1, 3], [5, 4], [1, 6], [-1, 2]])
    def test_no_other_will(self, ids):
        table, ids = normal(6), torch.tensor([ids])
        rejects((ids, table[ids % 6]), self.route, self.scores, table)

    def test_what_follows_is_held_to_the_kernels_own_choice(self):
        table = normal(6)
        rejects((torch.tensor([[1, 2]]), table[None, [1, 4]]), self.route, self.scores, table)

    def test_a_choice_that_is_not_returned_may_be_any_of_its_candidates(self):
        def last_digit(scores):
            return scores.argmax(-1) * 3 % 10

        for digit in (3, 6, 2):
            kcts.assert_matches(torch.tensor([digit]), last_digit, self.scores)
        rejects(torch.tensor([5]), last_digit, self.scores)

    @pytest.mark.parametrize(
        "best",
        [lambda x: x.argsort(descending=True)[:, :2].short(), lambda x: x.argsort()[:, -2:]],
    )
    def test_part_of_a_sort_is_checked_as_a_whole(self, best):
        dtype = best(self.scores).dtype
        kcts.assert_matches(torch.tensor([[4, 1]], dtype=dtype), best, self.scores)
        rejects(torch.tensor([[4, 4]], dtype=dtype), best, self.scores)

    def test_a_stable_sort_has_one_answer(self):
        def order(scores):
            return scores.sort(stable=True).indices

        swapped = torch.tensor([[3, 0, 5, 2, 1, 4]])
        kcts.assert_matches(swapped, lambda scores: scores.sort().indices, self.scores)
        rejects(swapped, order, self.scores)

    def test_an_unsorted_top_k_comes_in_any_order(self):
        got = torch.tensor([[5.0, 7, 7, 7]]), torch.tensor([[5, 4, 1, 2]])
        kcts.assert_matches(got, lambda x: x.topk(4, sorted=False), self.scores)
        rejects(got, lambda x: x.topk(4), self.scores)

    def test_a_comparison_is_open_only_within_the_error(self):
        x = torch.tensor([1.0, 1.001])
        for first in (False, True):
            kcts.assert_matches(torch.tensor([first, True]), lambda x: x / 3 * 3 > 1, x)
        rejects(torch.tensor([True, False]), lambda x: x / 3 * 3 > 1, x)


class TestWeak:
    def test_a_formula_that_cancels(self):
        x = normal(64)
        with pytest.raises(kcts.Weak, match=r"^weak: .* 64 of 64 elements .*aten\.sub at"):
            kcts.assert_matches(x, lambda x: (x + 1e9) - 1e9, x)

    def test_a_row_that_is_far_off_among_many_that_are_right(self):
        x, offsets = normal(200, 16), torch.zeros(200, 1).index_fill(0, torch.tensor(7), 1e9)
        kcts.assert_matches(x, lambda x, c: (x + c) - c, x, offsets)
        with pytest.raises(kcts.Weak):
            kcts.assert_matches(x + offsets / 1e8, lambda x, c: (x + c) - c, x, offsets)

    def test_one_nan_in_such_a_row(self):
        x, mask = normal(64, 16), torch.zeros(64, 1).index_fill(0, torch.tensor(0), -3.4028234e38)
        got = (x + mask).softmax(-1)
        kcts.assert_matches(got, lambda x, mask: (x + mask).softmax(-1), x, mask)
        got[0, 3] = math.nan
        with pytest.raises(kcts.Weak):
            kcts.assert_matches(got, lambda x, mask: (x + mask).softmax(-1), x, mask)

    def test_an_order_that_ties_leave_open(self):
        ids, x = torch.arange(60) % 4, normal(60, 4)
        with pytest.raises(kcts.Weak, match="stable=True"):
            kcts.assert_matches(x[ids.argsort()], lambda ids, x: x[ids.argsort()], ids, x)

    def test_it_can_still_fail(self):
        rejects(normal(64) + 1e6, lambda x: (x + 1e9) - 1e9, normal(64))

    def test_a_value_that_python_needs_and_kernels_round(self):
        with pytest.raises(kcts.Weak, match="needs the value"):
            kcts.assert_matches(normal(9), lambda x: x * x.mean().item(), normal(9))

    def test_two_products_in_bf16_are_not(self):
        def mlp(x, up, down):
            return F.linear(F.gelu(F.linear(x, up)), down)

        given = [
            (normal(*shape) / 32).bfloat16() for shape in ((4, 1024), (2048, 1024), (64, 2048))
        ]
        kcts.assert_matches(mlp(*given), mlp, *given)


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        (lambda x: x.missing, "the reference raised AttributeError.*\n.*test_matching.py"),
        (lambda x: x @ x[:2], "the reference raised RuntimeError"),
        (lambda x: x[torch.tensor([0, 1, 9, 3])], "the reference fails: aten.index .* the index 9"),
        (torch.lgamma, "no rule for aten.lgamma"),
        (lambda x: x + torch.rand(4), "no rule for aten.rand"),
        (lambda x: torch.fft.fft(x).real, "no rule for aten._fft_r2c"),
        (lambda x: torch.from_numpy(x.numpy()), "no rule for Tensor.numpy"),
        (lambda x: x.scatter_reduce(0, x.long() * 0, x, "prod"), "scatter_reduce .* reduce=prod"),
        (lambda x: x[:3], r"the reference gives out the shape \[3\], but the kernel gives \[4\]"),
        (
            lambda x: x.half(),
            r"the reference gives out the type torch.float16.*\.to\(torch.float32",
        ),
        (lambda x: x.double(), "the reference returns out as float64"),
        (lambda x: (x, x), "the reference returns 2 tensors"),
        (lambda x: None, "the reference must return tensors"),
    ],
)
def test_a_bad_reference_gets_no_verdict(reference, words):
    with pytest.raises(kcts.BadReference, match=words) as error:
        kcts.assert_matches(normal(4), reference, normal(4))
    assert not isinstance(error.value, AssertionError)


def test_modules_closures_nested_arguments_and_named_results():
    layer, shift = torch.nn.Linear(8, 5), normal(5)

    def reference(parts, factor):
        parts["x"][0].mul_(factor)
        return {"y": layer(parts["x"][0]) + shift, "x": parts["x"][0]}

    x = normal(8, 3).T
    got = reference({"x": [x.clone()]}, 2)
    kcts.assert_matches({"x": got["x"], "y": got["y"]}, reference, {"x": [x]}, 2)
    assert torch.equal(x, normal(8, 3).T)
    assert "y[0,0]" in rejects((got["y"] + 1, got["x"]), reference, {"x": [x]}, 2)
    with torch.inference_mode():
        kcts.assert_matches(layer(x), layer, x)


@pytest.mark.parametrize("shape", [(0, 5), (5, 0)])
def test_empty_tensors(shape):
    def reference(x):
        return x.sum(0), x.sum(1), x.T @ x, x.softmax(-1), torch.cat([x, x]), *kcts.quantized(x)

    kcts.assert_matches(reference(torch.ones(shape)), reference, torch.ones(shape))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"group": 32},
        {"group": (4, 16)},
        {"group": "tensor"},
        {"group": 48, "pow2": True, "dtype": torch.float8_e4m3fnuz},
    ],
)
def test_quantized(options):
    def reference(x, w):
        return kcts.quantized(x @ w, **options)

    x, w = normal(10, 40).index_fill(0, torch.tensor(3), 0), normal(40, 100)
    q, scale = reference(x, w)
    kcts.assert_matches((q, scale), reference, x, w)
    assert "dominates" in rejects((q, scale * 2 ** (scale > 1e-6)), reference, x, w)
    rejects(((q.view(torch.uint8) & 254).view(q.dtype), scale), reference, x, w)


def test_quantized_takes_another_librarys_formula():
    x = normal(6, 64).index_fill(0, torch.tensor(3), 0)
    multiplier = (448 / x.abs().amax(-1, keepdim=True)).nan_to_num(posinf=1)
    got = (x * multiplier).clamp(-448, 448).to(torch.float8_e4m3fn), 1 / multiplier
    kcts.assert_matches(got, kcts.quantized, x)


def test_a_table_that_the_reference_caches_serves_later_runs():
    table = functools.cache(lambda count: (torch.arange(count) / 7).cos()[None])
    x = normal(3, 8)
    got = x * (torch.arange(8) / 7).cos()
    kcts.assert_matches(got, lambda x: x * table(8), x)
    assert type(table(8)) is torch.Tensor
    torch.testing.assert_close(x * table(8), got)
    kcts.assert_matches((x + 1).abs() * table(8), lambda x: (x + 1).abs() * table(8), x)


def test_an_argument_keeps_its_order_of_axes_its_gradient_and_its_attributes():
    weight = torch.nn.Parameter(normal(4, 6).T)
    weight.grad, weight.rate = normal(6, 4), 0.5

    def step(weight):
        return weight.T.view(-1), weight - weight.rate * weight.grad

    kcts.assert_matches(step(weight), step, weight)


@pytest.mark.parametrize(
    ("reference", "wrong"),
    [
        (lambda x: (x / 16).ceil(), lambda x: (x / 16).floor() + 1),
        (lambda x: x.log2().floor(), lambda x: (x - 0.5).log2().floor()),
        (lambda x: (x * 2 ** -x.clamp(max=1)).round(), lambda x: (x / 2 + 0.5).floor()),
    ],
)
def test_steps_on_powers_of_two_are_exact(reference, wrong):
    x = torch.arange(1.0, 70)
    kcts.assert_matches(reference(x), reference, x)
    rejects(wrong(x), reference, x)
