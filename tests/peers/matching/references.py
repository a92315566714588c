"""A reference for each rule, written as users write them. x and y are [M, N], and w is [N]."""

import itertools
import math

import torch
import torch.nn.functional as F


def rope(x, y, w):
    angles = torch.arange(len(x), device=x.device)[:, None] * 10000.0 ** (
        -torch.arange(0, x.size(1), 2, device=x.device) / x.size(1)
    )
    a, b = x.float()[:, 0::2], x.float()[:, 1::2]
    turned = [a * angles.cos() - b * angles.sin(), a * angles.sin() + b * angles.cos()]
    return torch.stack(turned, -1).flatten(1).to(x.dtype)


def written_in_parts(x, y, w):
    out = torch.empty_like(x)
    out[:, :5] = y[:, :5].exp()
    out[:, 5:] = x[:, 5:]
    out[1].mul_(w)
    out.t()[::3] += 1
    torch.add(x[2], y[2], out=out[2])
    return out


def recurrence(x, y, w):
    state, states = torch.zeros_like(x[:, 0]).float(), []
    for _ in range(6):
        for t in range(x.size(1)):
            state = state * y[:, t].float().sigmoid() + x[:, t]
            states.append(state)
    return torch.stack(states, 1).to(x.dtype)


def hadamard(x, y, w):
    x = x.float()[:, :32]
    for half in (1, 2, 4, 8, 16):
        a, b = x.reshape(len(x), -1, 2, half).unbind(2)
        x = torch.stack([a + b, a - b], 2).flatten(1)
    return x.to(w.dtype)


def ragged_sums(x, y, w):
    ends = [0, *(w[:4] > 0).long().add(1).cumsum(0).tolist()]
    return torch.stack([x[a:b].sum(0) for a, b in itertools.pairwise(ends)])


def experts(x, y, w):
    out, ids = torch.zeros_like(x), torch.arange(len(x), device=x.device) % 3
    for expert in range(3):
        out[ids == expert] += x[ids == expert] * y[expert]
    return out


def router(x, y, w):
    weights, ids = x.float().softmax(-1).topk(4)
    return weights / weights.sum(-1, keepdim=True), ids.int()


def dense_router(x, y, w):
    weights, ids = x.topk(3)
    return torch.zeros_like(x).scatter(1, ids, weights.softmax(-1))


def int8_rows(x, y, w):
    scale = x.float().abs().amax(-1, keepdim=True) / 127
    return (x / scale).round().clamp(-127, 127).to(torch.int8), scale


def fp8_tensor(x, y, w):
    scale = x.abs().max().float() / 448
    return (x.float() / scale).clamp(-448, 448).to(torch.float8_e4m3fn), scale


def mx_exponents(x, y, w):
    largest = x.float()[:, :32].abs().amax(-1)
    return ((largest.view(torch.int32) >> 23) & 255).to(torch.uint8).view(torch.float8_e8m0fnu)


def packed_int4(x, y, w):
    q = (x.float() * 3).round().clamp(-8, 7).to(torch.int32) & 15
    packed = (q[:, 0::2] | q[:, 1::2] << 4).to(torch.uint8)
    return packed, ((packed >> 4).to(torch.int8) - 8).to(x.dtype) * w[0::2]


def gradients(forward):
    def reference(x, y, w):
        wide = [one.detach().float().requires_grad_() for one in (x, w)]
        both = torch.autograd.grad(forward(*wide), wide, y.float())
        return [gradient.to(x.dtype) for gradient in both]

    return reference


def rows(x, count=20):
    return (torch.arange(count, device=x.device) * 7 + 3) % len(x)


def cols(x):
    return (torch.arange(x.numel(), device=x.device).view_as(x) * 5) % x.size(1)


def in_f32(reference):
    """For the operators that PyTorch accumulates in their own type."""
    return lambda x, y, w: reference(x.float(), y.float(), w.float()).to(x.dtype)


def heads(x):
    return x[:, :32].reshape(1, len(x), 2, 16).transpose(1, 2)


def fp8(x):
    return x.to(torch.float8_e4m3fn)


UNARY = """abs neg exp exp2 expm1 tanh erf erfc sin cos tan atan sinh cosh floor ceil trunc round
frac sign sigmoid reciprocal square isnan isinf isfinite signbit logical_not nan_to_num"""
OF_POSITIVES = "log log2 log10 log1p sqrt rsqrt"
ACTIVATIONS = """relu relu6 silu gelu elu selu celu mish softplus leaky_relu hardtanh hardsigmoid
hardswish logsigmoid softsign tanhshrink softshrink hardshrink glu normalize"""
BINARY = """add sub mul div maximum minimum fmax fmin eq ne lt le gt ge logical_and logical_or
logical_xor copysign logaddexp"""
REDUCTIONS = "sum mean amax amin var std logsumexp argmax argmin max min any all nansum aminmax"


def _of(function, *more, **named):
    return lambda x, y, w: function(x, *more, **named)


REFERENCES = {
    **{name: _of(getattr(torch, name)) for name in UNARY.split()},
    **{name: lambda x, y, w, name=name: getattr(x.abs(), name)() for name in OF_POSITIVES.split()},
    **{f"F.{name}": _of(getattr(F, name)) for name in ACTIVATIONS.split()},
    **{name: lambda x, y, w, name=name: getattr(x, name)(w) for name in BINARY.split()},
    **{
        f"{name} {dim}": _of(getattr(torch, name), dim=dim)
        for name in REDUCTIONS.split()
        for dim in (0, -1)
    },
    **{f"pow {n}": _of(torch.pow, n) for n in (0, 1, 2, 3, -1, -2, 11, 0.5, 1.7)},
    **{f"norm {n}": _of(torch.linalg.vector_norm, n, -1) for n in (0, 1, 2, 3, math.inf)},
    **{f.__name__: f for f in (rope, written_in_parts, recurrence, hadamard, ragged_sums, experts)},
    **{
        f.__name__: f
        for f in (router, dense_router, int8_rows, fp8_tensor, mx_exponents, packed_int4)
    },
    "scalars": lambda x, y, w: (0.1 - x) * 0.3 + 2 / (y.abs() + 1.5) - torch.add(x, y, alpha=0.7),
    "pow of tensors": lambda x, y, w: (x.abs() ** y, 2**x),
    "rounded division": lambda x, y, w: (
        x // 0.3,
        torch.div(x, 0.25, rounding_mode="trunc"),
        x % 0.5,
        x.fmod(2),
    ),
    "integers": lambda x, y, w: (
        cols(x) // -3,
        cols(x) % -4,
        ~cols(x) ^ 5,
        (cols(x).int() * 0x7654321) >> 3,
        cols(x) ** 2,
    ),
    "clamps": lambda x, y, w: (x.clamp(-0.3, 0.7), x.clamp_min(w), x.clamp(max=0.1)),
    "where": lambda x, y, w: (torch.where(x > y, x, 0.5), x.masked_fill(w < 0, -math.inf)),
    "lerp": lambda x, y, w: (x.lerp(y, 0.25), x.lerp(y, w.sigmoid())),
    "addcmul": lambda x, y, w: (x.addcmul(y, w, value=0.5), x.addcdiv(y, w.abs() + 1)),
    "frexp": lambda x, y, w: (*x.frexp(), *(x.float().round() * 1e-30).frexp()),
    "other widths": lambda x, y, w: (
        x.view(torch.uint8)[:, 1::2],
        fp8(x).view(torch.int32),
        x.half().view(torch.int32).view(torch.float16),
    ),
    "cumprod": in_f32(lambda x, y, w: (x / 4 + 1).cumprod(-1)),
    "median": lambda x, y, w: (*x.median(-1), y.median()),
    "masked_scatter": lambda x, y, w: x.masked_scatter(w > 0, y),
    "split by a tensor": lambda x, y, w: torch.tensor(
        [part.amax() for part in x.tensor_split(torch.tensor([2, 5]))]
    ),
    "histogram": lambda x, y, w: rows(x).float().histc(12, 0, 12),
    "entropy": in_f32(lambda x, y, w: torch.special.entr(x.sigmoid()) + x.logaddexp2(y)),
    "gelu tanh": _of(F.gelu, approximate="tanh"),
    "casts": lambda x, y, w: (
        x.half(),
        x.bfloat16().float(),
        (x * 9).int(),
        x.bool(),
        fp8(x),
        x.to(torch.float8_e5m2fnuz),
    ),
    "in f64": lambda x, y, w: (
        (x.double() * torch.tensor(0.1, dtype=torch.float64)).exp().to(x.dtype)
    ),
    "whole reductions": lambda x, y, w: (
        x.sum(),
        x.abs().mean(),
        x.max(),
        x.argmin(),
        (x > 0).sum(),
        x.norm(),
    ),
    "several axes": lambda x, y, w: (
        x.view(4, 3, 8, 6).sum((0, 2)) + x.view(4, 3, 8, 6).amax((2, 3))[0, :, None]
    ),
    "prod": in_f32(lambda x, y, w: (x / 8 + 1).prod(-1)),
    "var_mean": lambda x, y, w: torch.var_mean(x + 3, -1, correction=0),
    "cumsum": in_f32(lambda x, y, w: x.cumsum(-1) + y.cumsum(0)),
    "softmax": lambda x, y, w: (
        (x * 9).softmax(-1),
        x.softmax(0),
        x.softmax(-1, dtype=torch.float32),
    ),
    "log_softmax": _of(torch.log_softmax, -1),
    "masked softmax": lambda x, y, w: x.masked_fill(
        ~torch.ones_like(x).bool().tril(), -math.inf
    ).softmax(-1),
    "layer_norm": lambda x, y, w: F.layer_norm(x, w.shape, w, y[0]),
    "rms_norm": lambda x, y, w: F.rms_norm(x, w.shape, w, 1e-6),
    "group_norm": lambda x, y, w: F.group_norm(x.view(3, 4, -1), 2, w[:4], w[4:8]),
    "batch_norm": lambda x, y, w: F.batch_norm(x, y[0], y[1].abs() + 1, w, y[2]),
    "cross_entropy": in_f32(
        lambda x, y, w: F.cross_entropy(
            x, rows(x, len(x)) - 1, ignore_index=-1, label_smoothing=0.1
        )
    ),
    "losses": in_f32(
        lambda x, y, w: (
            F.mse_loss(x, y)
            + F.kl_div(x.log_softmax(-1), y.softmax(-1), reduction="batchmean")
            + F.binary_cross_entropy_with_logits(x, y.sigmoid())
        )
    ),
    "products": lambda x, y, w: (x @ y.T, x.T @ y, x @ w, w @ w, w @ y.T, torch.outer(w, w)),
    "linear": lambda x, y, w: (F.linear(x, y, w[:12]), F.linear(x.view(3, 4, -1), y, w[:12])),
    "addmm": lambda x, y, w: torch.addmm(x[:, :12], x, y.T, beta=0.5, alpha=0.3),
    "einsum": lambda x, y, w: torch.einsum("bik,bjk->bij", x.view(3, 4, -1), y.view(3, 4, -1)),
    "scaled product": lambda x, y, w: (fp8(x).float() * 0.3) @ (fp8(y).float() * w).T,
    "attention": lambda x, y, w: F.scaled_dot_product_attention(
        heads(x), heads(y), heads(x + y), is_causal=True
    ),
    "views": lambda x, y, w: (
        x.T.reshape(-1)[3::5],
        x.unfold(1, 4, 3),
        x.diagonal(),
        x[None].expand(2, -1, -1).squeeze(0),
        *x.split(20, 1),
    ),
    "copies": lambda x, y, w: (
        x.flip(0, 1),
        x.roll(3, 1),
        x.repeat(2, 1),
        x.repeat_interleave(2, 0),
        x.triu(2),
        torch.cat([x, y[:, :3]], 1),
    ),
    "pads": lambda x, y, w: (F.pad(x, (1, -2, 0, 3), value=2), F.pad(x[None], (2, 2), "reflect")),
    "indexing": lambda x, y, w: (
        x[rows(x)],
        x[:, [3, -1]],
        x[rows(x), rows(x)],
        x[x > 0],
        x[w[:12] > 0, 2:],
        x.view(3, 4, 6, 8)[[0, 2], :, [1, 5]],
        x.view(3, 4, 6, 8)[:, [[0], [3]], [1, 5]],
    ),
    "gathers": lambda x, y, w: (
        x.gather(1, cols(x)),
        x.index_select(1, rows(x)),
        F.embedding(rows(x).view(4, 5), x),
        x.take(rows(x)),
    ),
    "puts": lambda x, y, w: (
        x.index_put((rows(x, 5),), y[:5]),
        x.index_copy(1, rows(x, 3), y[:, :3]),
        x.index_fill(0, rows(x, 2), 4),
        x.index_put((y > 0,), w[0]),
    ),
    "scatter": lambda x, y, w: (x.scatter(1, cols(x) // 2, y), x.scatter(1, cols(x)[:5, :3], 2.5)),
    "index_add": in_f32(lambda x, y, w: x.index_add(0, rows(x), y[rows(x)], alpha=0.3)),
    "scatter_add": in_f32(lambda x, y, w: x.scatter_add(1, cols(x) // 7, y)),
    **{
        f"scatter_reduce {how} {own}": in_f32(
            lambda x, y, w, how=how, own=own: x.scatter_reduce(
                1, cols(x) // 3, y, how, include_self=own
            )
        )
        for how in ("sum", "mean", "amax", "amin")
        for own in (False, True)
    },
    **{
        f"embedding_bag {mode}": in_f32(
            lambda x, y, w, mode=mode: F.embedding_bag(
                rows(x), x, torch.tensor([0, 4, 4, 9], device=x.device), mode=mode
            )
        )
        for mode in ("sum", "mean", "max")
    },
    "segment_reduce": in_f32(
        lambda x, y, w: torch.segment_reduce(
            x, "max", lengths=torch.tensor([5, 0, 7], device=x.device)
        )
    ),
    "counts": lambda x, y, w: (
        rows(x).bincount(minlength=12),
        F.one_hot(x.argmax(-1), 48),
        rows(x).unique(),
        torch.bucketize(x, w[:7].sort()[0]),
    ),
    "topk": lambda x, y, w: (
        *x.topk(5),
        *x.topk(3, 0, largest=False),
        *y.topk(6, sorted=False),
        x.kthvalue(4)[0],
    ),
    "sort": lambda x, y, w: (
        *x.sort(),
        *x.round().sort(dim=0, descending=True, stable=True),
        y.round().argsort()[:, :4],
    ),
    "gradient of rms_norm": gradients(lambda x, w: F.rms_norm(x, w.shape, w, 1e-6)),
    "gradient of layer_norm": gradients(lambda x, w: F.layer_norm(x, w.shape, w)),
    "gradient of activations": gradients(lambda x, w: F.silu(x) * w + F.gelu(x) + x.tanh().relu()),
    "gradient of softmax": gradients(lambda x, w: (x * w).softmax(-1) + x.log_softmax(-1)),
    "gradient of indexing": gradients(lambda x, w: x[rows(x, len(x)) // 2] * w[3] + x[:, :1]),
}


def inputs(dtype, device="cpu", seed=0):
    generator = torch.Generator().manual_seed(seed)
    shapes = (12, 48), (12, 48), (48,)
    return [torch.randn(shape, generator=generator).to(dtype).to(device) for shape in shapes]
