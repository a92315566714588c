"""Random formulas, and honest ways to evaluate them. `python -m peers.matching.expressions COUNT`
judges every way for each, and prints what was rejected and how many were weak."""

import argparse
import collections
import math
import random

import torch
import torch.nn.functional as F

import kcts

TYPES = (torch.float32, torch.bfloat16, torch.float16)
UNARY = "neg abs exp tanh sigmoid silu gelu relu sqrt rsqrt log sin square scale shift clamp cast"
ALONG_ROWS = (
    "sum mean amax var softmax log_softmax logsumexp layer_norm rms_norm cumsum sort product flip"
)
BINARY = "add add sub mul mul div maximum minimum where add_three"
COLS = (1, 2, 3, 8, 17, 33, 64, 100, 257, 1024, 4096)


def formula(draw, depth):
    """A tree of (name, number, operands...). Its leaves are the inputs 0, 1 and 2."""
    if depth == 0:
        return draw.randrange(3)
    names = draw.choices([UNARY, ALONG_ROWS, BINARY], [4, 3, 4])[0]
    name = draw.choice(names.split())
    count = 1 if names != BINARY else 3 if name in ("where", "add_three") else 2
    depths = [depth - 1, *(draw.randrange(depth) for _ in range(count - 1))]
    draw.shuffle(depths)
    return (
        name,
        draw.choice([0.1, 0.5, 1.702, 3.0, -0.7]),
        *(formula(draw, one) for one in depths),
    )


def plainly(tree, inputs):
    """The reference, as a user would write it."""
    if isinstance(tree, int):
        return inputs[tree]
    name, c, *rest = tree
    x, *others = (plainly(one, inputs) for one in rest)
    y = others[0].to(x.dtype) if others else None
    own = {
        "exp": lambda: x.clamp(max=8).exp(),
        "sqrt": lambda: x.abs().sqrt(),
        "rsqrt": lambda: (x.abs() + 0.01).rsqrt(),
        "log": lambda: (x.abs() + 0.01).log(),
        "scale": lambda: x * c,
        "shift": lambda: x + c,
        "clamp": lambda: x.clamp(-abs(c), 2),
        "cast": lambda: x.to(TYPES[int(c * 7) % 3]),
        "sum": lambda: x * 0.5 + x.sum(-1, keepdim=True),
        "mean": lambda: x * x.mean(-1, keepdim=True),
        "amax": lambda: x / (x.abs().amax(-1, keepdim=True) + 0.5),
        "var": lambda: x + x.var(-1, correction=0, keepdim=True),
        "softmax": lambda: x.softmax(-1),
        "log_softmax": lambda: x.log_softmax(-1),
        "logsumexp": lambda: x * x.float().logsumexp(-1, keepdim=True).to(x.dtype),
        "layer_norm": lambda: F.layer_norm(x, x.shape[-1:]),
        "rms_norm": lambda: x * (x.square().mean(-1, keepdim=True) + 1e-3).rsqrt(),
        "cumsum": lambda: x.float().cumsum(-1).to(x.dtype),
        "sort": lambda: x.sort(-1).values,
        "product": lambda: (x @ inputs[3].to(x.dtype)).repeat(1, math.ceil(x.size(1) / 8))[
            :, : x.size(1)
        ],
        "flip": lambda: x.flip(-1),
        "div": lambda: x / (y.abs() + 0.25),
        "where": lambda: torch.where(x > c, y, others[1].to(x.dtype)),
        "add_three": lambda: x + y + others[1].to(x.dtype),
    }
    if name in own:
        return own[name]()
    return (
        getattr(F, name)(x)
        if name in ("silu", "gelu")
        else getattr(torch, name)(x, *([y] if others else []))
    )


class Kernel:
    """Computes each step in f64 and rounds it, with choices that a compiler could make."""

    def __init__(self, draw, inputs):
        self.draw = draw
        self.inputs = inputs
        self.keeps_bits = draw.choice([0, 0.5, 1])  # how often it skips a rounding to 16 bits
        self.fuses = draw.random() < 0.5
        self.approximates = draw.random() < 0.5

    def f32(self, x):
        return x.float().double()

    def narrow(self, x, dtype):
        return x if self.draw.random() < self.keeps_bits else x.float().to(dtype).double()

    def number(self, c, dtype):
        return float(self.narrow(self.f32(torch.tensor(c, dtype=torch.float64)), dtype))

    def off(self, x, ulps=1):
        """An approximate instruction."""
        error = self.draw.choice([-1, 1]) * ulps * 2**-23 if self.approximates else 0
        return self.f32(x * (1 + error))

    def mul(self, a, b):
        return a * b if self.fuses else self.f32(a * b)

    def div(self, a, b):
        return self.f32(a * self.off(1 / b) if self.approximates else a / b)

    def exp(self, x):
        return self.off(
            torch.exp2(self.f32(x * self.number(math.log2(math.e), torch.float32)))
            if self.approximates
            else x.exp()
        )

    def sum(self, x):
        """In f32: in order, backwards, shuffled, by lanes, or as a tree."""
        how = self.draw.choice(["order", "back", "shuffle", 4, 32, 256, "tree"])
        terms = x.float().numpy()
        if how == "back":
            terms = terms[..., ::-1]
        if how == "shuffle":
            terms = terms[..., self.draw.sample(range(x.size(-1)), x.size(-1))]
        if isinstance(how, int):
            terms = (
                F.pad(x.float(), (0, -x.size(-1) % how))
                .unflatten(-1, (-1, how))
                .numpy()
                .cumsum(-2)[..., -1, :]
            )
        total = terms.sum(-1) if how == "tree" else terms.cumsum(-1)[..., -1]
        return torch.from_numpy(total.copy()).double().unsqueeze(-1)

    def mean(self, x):
        count = torch.tensor(float(x.size(-1)), dtype=torch.float64)
        return (
            self.div(self.sum(x), count)
            if self.draw.random() < 0.7
            else self.sum(self.div(x, count))
        )

    def variance(self, x):
        centre = self.mean(x)
        gaps = self.f32(x - centre)
        return gaps, self.mean(self.mul(gaps, gaps))

    def exponentials(self, x):
        top = x.amax(-1, keepdim=True)
        terms = self.exp(self.f32(x - top))
        half = x.size(-1) // 2
        if half == 0 or self.draw.random() < 0.5:
            return top, terms, self.sum(terms)
        first = x[..., :half].amax(-1, keepdim=True)  # in one pass, with a rescaling
        early = self.mul(
            self.sum(self.exp(self.f32(x[..., :half] - first))), self.exp(self.f32(first - top))
        )
        return top, terms, self.f32(early + self.sum(terms[..., half:]))

    def run(self, tree):
        """The value, and the type that the reference gives it."""
        if isinstance(tree, int):
            return self.inputs[tree].double(), self.inputs[tree].dtype
        name, c, *rest = tree
        (x, dtype), *others = (self.run(one) for one in rest)
        others = [value if own == dtype else self.narrow(value, dtype) for value, own in others]
        if name == "cast":
            dtype = TYPES[int(c * 7) % 3]
        result = self.step(name, c, x, others, dtype)
        return self.narrow(result, dtype), dtype

    def step(self, name, c, x, others, dtype):
        f32, y = self.f32, others[0] if others else None

        def n(value):
            return self.narrow(value, dtype)

        def k(number):
            return self.number(number, dtype)

        def logsumexp():
            top, _, total = self.exponentials(x)
            return f32(top + f32(total.log()))

        def softmax():
            _, terms, total = self.exponentials(x)
            return self.div(terms, total)

        def layer_norm():
            gaps, variance = self.variance(x)
            return f32(gaps * self.off(f32(variance + 1e-5).rsqrt()))

        def product():
            weights = self.inputs[3].double()
            weights = weights if self.inputs[3].dtype == dtype else n(weights)
            sums = self.sum(x.unsqueeze(1) * weights.T).squeeze(-1)
            return sums.repeat(1, math.ceil(x.size(1) / 8))[:, : x.size(1)]

        def add_three():
            if dtype != torch.float32:
                return f32(n(f32(x + y)) + others[1])
            a, b, last = self.draw.sample([x, *others], 3)
            return f32(f32(a + b) + last)

        steps = {
            "neg": lambda: -x,
            "abs": x.abs,
            "exp": lambda: self.exp(x.clamp(max=8)),
            "tanh": lambda: (
                f32(1 - self.div(2, f32(self.exp(2 * x.clamp(-20, 20)) + 1)))
                if self.approximates
                else f32(x.tanh())
            ),
            "sigmoid": lambda: self.div(1, f32(1 + self.exp(-x))),
            "silu": lambda: self.div(x, f32(1 + self.exp(-x))),
            "gelu": lambda: f32(0.5 * x * f32(1 + self.off(f32(x * 0.5**0.5).erf()))),
            "relu": x.relu,
            "sqrt": lambda: self.off(x.abs().sqrt()),
            "rsqrt": lambda: self.off(n(f32(x.abs() + k(0.01))).rsqrt()),
            "log": lambda: self.off(n(f32(x.abs() + k(0.01))).log()),
            "sin": lambda: self.off(x.sin()),
            "square": lambda: self.mul(x, x),
            "scale": lambda: self.mul(x, k(c)),
            "shift": lambda: f32(x + k(c)),
            "clamp": lambda: x.clamp(k(-abs(c)), 2),
            "cast": lambda: x,
            "sum": lambda: f32(n(x * 0.5) + n(self.sum(x))),
            "mean": lambda: self.mul(x, n(self.mean(x))),
            "amax": lambda: self.div(x, n(f32(x.abs().amax(-1, keepdim=True) + 0.5))),
            "var": lambda: f32(x + n(self.variance(x)[1])),
            "softmax": softmax,
            "log_softmax": lambda: f32(x - logsumexp()),
            "logsumexp": lambda: self.mul(x, n(logsumexp())),
            "layer_norm": layer_norm,
            "rms_norm": lambda: self.mul(
                x, n(self.off(n(f32(n(self.mean(n(self.mul(x, x)))) + k(1e-3))).rsqrt()))
            ),
            "cumsum": lambda: torch.from_numpy(x.float().numpy().cumsum(-1)).double(),
            "sort": lambda: x.sort(-1).values,
            "product": product,
            "flip": lambda: x.flip(-1),
            "add": lambda: f32(x + y),
            "sub": lambda: f32(x - y),
            "mul": lambda: self.mul(x, y),
            "div": lambda: self.div(x, n(f32(y.abs() + 0.25))),
            "maximum": lambda: x.maximum(y),
            "minimum": lambda: x.minimum(y),
            "where": lambda: torch.where(x > k(c), y, others[1]),
            "add_three": add_three,
        }
        return steps[name]()


def inputs_for(draw):
    generator = torch.Generator().manual_seed(draw.getrandbits(32))
    rows, cols = draw.choice([1, 3, 8]), draw.choices(COLS, [1, 1, 1, 4, 4, 4, 4, 4, 2, 1, 1])[0]
    dtype = draw.choice(TYPES)

    def tensor(*shape):
        kind = draw.choices(["normal", "positive", "small", "equal", "whole"], [12, 3, 2, 1, 1])[0]
        normal = torch.randn(shape, generator=generator)
        values = {
            "normal": normal,
            "positive": torch.rand(shape, generator=generator),
            "small": normal / 50,
            "equal": torch.full(shape, draw.uniform(-2, 2)),
            "whole": (normal * 2).round(),
        }
        return values[kind].to(dtype)

    return [
        tensor(rows, cols),
        tensor(rows, cols),
        tensor(rows, cols),
        tensor(cols, 8) * cols**-0.5,
    ]


def verdicts(seed):
    """For PyTorch's own result and for three kernels: `pass`, `weak`, or the failure's text."""
    draw = random.Random(seed)
    tree, inputs = formula(draw, draw.randint(1, 4)), inputs_for(draw)
    eager = plainly(tree, inputs)
    results = [
        eager,
        *(Kernel(draw, inputs).run(tree)[0].float().to(eager.dtype) for _ in range(3)),
    ]
    outcomes = []
    for got in results:
        try:
            kcts.assert_matches(got, lambda *given: plainly(tree, given), *inputs, arch="cpu")
            outcomes.append("pass")
        except kcts.Weak:
            outcomes.append("weak")
        except AssertionError as failure:
            outcomes.append(f"seed {seed}, evaluation {len(outcomes)}, {tree}: {failure}")
    return outcomes


def sweep(seeds):
    counts = collections.Counter()
    for seed in seeds:
        outcomes = verdicts(seed)
        failures = [outcome for outcome in outcomes if outcome not in ("pass", "weak")]
        for failure in failures[:1]:
            print(failure, flush=True)
        counts["rejected" if failures else "weak" if "weak" in outcomes else "passed"] += 1
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    torch.set_num_threads(1)
    with torch.multiprocessing.get_context("fork").Pool(options.jobs) as pool:
        counts = sum(
            pool.map(sweep, [seeds[i :: options.jobs] for i in range(options.jobs)]),
            collections.Counter(),
        )
    print(
        f"{options.count} formulas:",
        ", ".join(f"{counts[kind]} {kind}" for kind in ("passed", "weak", "rejected")),
    )
    raise SystemExit(counts["rejected"] > 0 or counts["weak"] > options.count / 20)
