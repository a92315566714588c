"""Judges PyTorch's eager kernels, torch.compile's and Liger-Kernel's by plain references, on a GPU.
Run it as `python -m peers.matching.libraries [OP...]`."""

import collections
import sys

import liger_kernel.transformers.functional as L
import torch
import torch.nn.functional as F

import kcts

M, N = 256, 4096


def rms_norm(x, w):
    h = x.float()
    return w * (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)


def gemma_rms_norm(x, w):
    h = x.float()
    return (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 1e-6) * (1 + w.float())).to(x.dtype)


def rope(q, k, cos, sin):
    def turned(x):
        first, second = x.chunk(2, -1)
        return x * cos[:, None] + torch.cat([-second, first], -1) * sin[:, None]

    return turned(q), turned(k)


def poly_norm(x, w, b):
    def norm(u):
        return u * torch.rsqrt(u.pow(2).mean(-1, keepdim=True) + 1e-6)

    h = x.float()
    return (w[0] * norm(h**3) + w[1] * norm(h**2) + w[2] * norm(h) + b).to(x.dtype)


def sparsemax(x):
    z = x.float().sort(-1, descending=True).values
    counts = torch.arange(1, x.size(-1) + 1, device=x.device)
    return (x.float() - ((z.cumsum(-1) - 1) / counts).amax(-1, keepdim=True)).relu().to(x.dtype)


def router(x):
    weights, ids = x[:, :256].float().softmax(-1).topk(8)
    return weights / weights.sum(-1, keepdim=True), ids


def gradient(forward):
    def backward(dy, x, *rest):
        x = x.detach().requires_grad_()
        return torch.autograd.grad(forward(x, *rest), x, dy.clone())

    return backward


def ops(dtype):
    """For each: the reference, its inputs, and Liger's kernel if there is one."""

    def normal(*shape):
        return torch.randn(shape, device="cuda").to(dtype)

    def fp8(*shape):
        return normal(*shape).to(torch.float8_e4m3fn)

    x, y, w, b = normal(M, N), normal(M, N), normal(N), normal(N)
    labels = torch.randint(N, (M,), device="cuda")
    angles = torch.randn(1, 64, 64, device="cuda").repeat(1, 1, 2)
    logs = x.float().log_softmax(-1), y.float().log_softmax(-1)
    scales = torch.rand(M, 1, device="cuda"), torch.rand(1, 512, device="cuda")
    return {
        "rms_norm": (rms_norm, (x, w), lambda x, w: L.liger_rms_norm(x, w, 1e-6)),
        "gemma_rms_norm": (
            gemma_rms_norm,
            (x, w),
            lambda x, w: L.liger_rms_norm(x, w, 1e-6, 1.0, "gemma"),
        ),
        "add_rms_norm": (
            lambda x, r, w: (rms_norm(x + r, w), x + r),
            (x, y, w),
            lambda x, r, w: L.liger_fused_add_rms_norm(x, r, w, 1e-6),
        ),
        "layer_norm": (
            lambda x, w, b: F.layer_norm(x, (N,), w, b, 1e-5),
            (x, w, b),
            lambda x, w, b: L.liger_layer_norm(x, w, b, 1e-5),
        ),
        "group_norm": (
            lambda x, w, b: F.group_norm(x, 8, w, b, 1e-5),
            (x.view(16, 64, -1), w[:64], b[:64]),
            lambda x, w, b: L.liger_group_norm(x, w, b, 64, 8, 1e-5),
        ),
        "poly_norm": (poly_norm, (x, w[:3], b[:1]), L.liger_poly_norm),
        "dyt": (lambda x, a, w, b: w * torch.tanh(a * x) + b, (x, w[:1], w, b), L.liger_dyt),
        "swiglu": (lambda a, b: F.silu(a) * b, (x, y), L.liger_swiglu),
        "geglu": (lambda a, b: F.gelu(a, approximate="tanh") * b, (x, y), L.liger_geglu),
        "relu_squared": (lambda x: x.relu().square(), (x,), L.liger_relu_squared),
        "softmax": (lambda x: x.softmax(-1), (x,), L.liger_softmax),
        "sparsemax": (sparsemax, (x,), L.liger_sparsemax),
        "rope": (
            rope,
            (
                normal(1, 8, 64, 128),
                normal(1, 2, 64, 128),
                angles.cos().to(dtype),
                angles.sin().to(dtype),
            ),
            L.liger_rope,
        ),
        "cross_entropy": (
            lambda x, t: F.cross_entropy(x, t, reduction="none"),
            (x, labels),
            lambda x, t: L.liger_cross_entropy(x, t, reduction="none"),
        ),
        "linear_cross_entropy": (
            lambda x, w, t: F.cross_entropy(F.linear(x, w).float(), t),
            (x[:, :512].contiguous(), normal(N, 512) / 16, labels),
            L.liger_fused_linear_cross_entropy,
        ),
        "kl_div": (
            lambda p, q: F.kl_div(p, q, reduction="batchmean", log_target=True),
            logs,
            lambda p, q: L.liger_kl_div(p, q, reduction="batchmean", log_target=True),
        ),
        "tvd": (
            lambda p, q: (p - q).abs().sum() / 2 / M,
            [one.exp() for one in logs],
            lambda p, q: L.liger_tvd(p, q, reduction="batchmean"),
        ),
        "swiglu backward": (
            gradient(lambda a, b: F.silu(a) * b),
            (normal(M, N), x, y),
            gradient(L.liger_swiglu),
        ),
        "rms_norm backward": (
            gradient(rms_norm),
            (y, x, w),
            gradient(lambda x, w: L.liger_rms_norm(x, w, 1e-6)),
        ),
        "linear_gelu": (
            lambda x, w, b: F.gelu(F.linear(x, w, b)),
            (x, normal(512, N) / 64, b[:512]),
            None,
        ),
        "mlp": (
            lambda x, u, d: F.linear(F.silu(F.linear(x, u)), d),
            (x, normal(2048, N) / 64, normal(512, 2048) / 45),
            None,
        ),
        "fp8_product": (
            lambda a, b, s, t: torch._scaled_mm(a, b.T, s, t, out_dtype=torch.bfloat16),
            (fp8(M, N), fp8(512, N), *scales),
            None,
        ),
        "attention": (
            lambda q, k, v: F.scaled_dot_product_attention(q, k, v, is_causal=True),
            [normal(2, 4, 512, 64) for _ in "qkv"],
            None,
        ),
        "silu_quantize": (
            lambda a, b: kcts.quantized(F.silu(a.float()) * b, group=128),
            (x, y),
            None,
        ),
        "router": (router, (x,), None),
        "index_add": (
            lambda x, i: x.new_zeros(16, N).float().index_add(0, i % 16, x.float()).to(x.dtype),
            (x, labels),
            None,
        ),
    }


def verdict(kernel, reference, inputs):
    try:
        got = kernel(*(one.clone() for one in inputs))
    except Exception as error:
        return "error", repr(error)[:200]
    try:
        kcts.assert_matches(got, reference, *inputs)
    except (AssertionError, kcts.BadReference) as error:
        kinds = {kcts.Weak: "weak", kcts.BadReference: "refused"}
        lines = str(error).splitlines()
        return kinds.get(type(error), "fail"), "\n".join([*lines[:3], *lines[3:][-1:]])
    return "pass", ""


if __name__ == "__main__":
    torch.manual_seed(0)
    print(torch.cuda.get_device_name(), torch.__version__)
    counts = collections.Counter()
    for dtype in (torch.bfloat16, torch.float16, torch.float32):
        for name, (reference, inputs, liger) in ops(dtype).items():
            if sys.argv[1:] and name not in sys.argv[1:]:
                continue
            torch.compiler.reset()
            for library, kernel in (
                ("eager", reference),
                ("compile", torch.compile(reference)),
                ("liger", liger),
            ):
                if kernel:
                    outcome, details = verdict(kernel, reference, inputs)
                    counts[library, outcome] += 1
                    if outcome != "pass":
                        print(f"{name} {dtype} {library}: {outcome}\n{details}", flush=True)
    print(sorted(counts.items()))
