"""PyTorch's own ops."""

from itertools import pairwise
from typing import Any

import torch

from kcts.torch_ops.mapping import Outputs, adds_in_storage, any_rank, in_storage, maps, only

SATURATES_E4M3FN = torch.__version__ >= "2.12"
UNSATURATED = "e5m2|e4m3fnuz|e5m2fnuz"
STRIDE_REFUSALS = [
    "strides should be multiple of 16 bytes",
    "Invalid strides/sizes",
    "expected data_ptr to be aligned to 16 bytes",
    "batch stride must yield 16-byte-aligned",
    "Offsets have to be int32",
    "Offsets must have stride",
    "Can't process more than 1024 groups",
]


def _other_saturation(given: Any) -> str | None:
    theirs = "all" if SATURATES_E4M3FN and given.to == torch.float8_e4m3fn else "none"
    if given.to.itemsize == 1 and given.saturation != theirs:
        return f"this PyTorch casts to {given.to} with saturation={theirs}"
    return None


@maps(
    "cast",
    any_rank(
        f"to=f32|f16|bf16;to={UNSATURATED},saturation=none;"
        f"to=e4m3fn,saturation={'all' if SATURATES_E4M3FN else 'none'}"
    ),
    declines=[_other_saturation],
)
def cast(x: Any, y: Any) -> Outputs:
    return {"y": y.copy_(x)}


@maps("group_index_select")
def group_index_select(input: Any, indices: Any) -> Outputs:
    return {"output": [t.index_select(0, i) for t, i in zip(input, indices, strict=True)]}


@maps("group_index_select_backward", in_storage("rank=*"), declines=[adds_in_storage("grad")])
def group_index_select_backward(grad: Any, indices: Any, rows: Any) -> Outputs:
    backward = torch.ops.aten.index_select_backward
    members = zip(grad, indices, rows.tolist(), strict=True)
    return {"grad_input": [backward(g, [r, *g.shape[1:]], 0, i) for g, i, r in members]}


@maps("index_add", in_storage("index_rank=*"), declines=[adds_in_storage("dst")])
def index_add(dst: Any, dim: int, index: Any, src: Any, out: Any) -> Outputs:
    return {"out": torch.index_add(dst, dim, index, src, out=out)}


@maps(
    "scatter_add",
    in_storage(),
    declines=[adds_in_storage("dst")],
    refusals=["Expected dtype int64 for index"],
)
def scatter_add(dst: Any, dim: int, index: Any, src: Any, out: Any) -> Outputs:
    return {"out": torch.scatter_add(dst, dim, index, src, out=out)}


@maps("moe_topk", "expert_groups=1,topk_groups=1", declines=[only("expert_groups", 1)])
def moe_topk(
    logits: Any, bias: Any, topk: int, scoring: str, renormalize: bool, routed_scale: float
) -> Outputs:
    scores = logits.float().softmax(-1) if scoring == "softmax" else logits.float().sigmoid()
    ids = torch.topk(scores if bias is None else scores + bias, topk, sorted=False).indices
    weights = scores.gather(-1, ids)
    if renormalize:
        weights = weights / weights.sum(-1, keepdim=True)
    return {"ids": ids.int(), "weights": weights * routed_scale}


def _unsafe_for_cutlass(given: Any) -> str | None:
    """PyTorch checks the groups on the device, where a failed check costs the process."""
    a, b = given.a, given.b
    if hasattr(given, "offsets") and not given.offsets.is_contiguous():
        return "PyTorch's offsets must have stride 1, which older releases do not check"
    if torch.version.hip or a.dtype in (torch.float32, torch.float16):
        return None
    if torch.cuda.get_device_capability()[0] < 9:
        return None
    ends = given.offsets.tolist() if hasattr(given, "offsets") else [1]
    sizes = [end - start for start, end in pairwise([0, *ends])]
    if a.numel() == 0 or b.numel() == 0 or not any(sizes):
        return "empty products are not sent to PyTorch's CUTLASS kernel"
    a_by_rows, b_by_rows = a.stride(-1) == 1, b.stride(-1) == 1
    if a.dim() == b.dim() == 2:
        splits_lines = a_by_rows or not b_by_rows
        if splits_lines and not all(sizes):
            return "some releases assert that no group has K=0, as CUTLASS cannot handle it"
        unit = 16 // a.element_size() if splits_lines else 1
    elif b.dim() == 2:
        unit = 8  # of the bf16 output
    else:
        unit = 1 if a_by_rows or a.dim() == 3 else 16 // a.element_size()
    if any(size % unit for size in sizes):
        return "PyTorch asserts on the device that groups start at multiples of 16 bytes"
    return None


@maps(
    "grouped_mm",
    "a=padded,b=padded;layout=2d3d|3d3d,k%8,a=dense|padded,b=transposed|padded;"
    "groups%8,m%8,n%8,k%8,a=dense|transposed|padded,b=dense|transposed|padded",
    on="cpu",
    refusals=STRIDE_REFUSALS,
)
@maps(
    "grouped_mm",
    "dtype=f32|f16,a=padded,b=padded;"
    "layout=2d3d|3d3d,k%8,k>=8,a=dense|padded,b=transposed|padded;"
    "layout=2d2d,m%8,n%8,a=transposed,b=dense|padded;"
    "layout=2d3d|3d2d|3d3d,groups%8,m%8,n%8,k%8,a=dense|transposed|padded,b=dense|transposed|padded;"
    "layout=2d2d,groups%8,groups>=8,m%8,n%8,k%8,a=dense|transposed|padded,b=dense|transposed|padded",
    on="gpu",
    declines=[_unsafe_for_cutlass],
    refusals=STRIDE_REFUSALS,
)
def grouped_mm(a: Any, b: Any, offsets: Any) -> Outputs:
    return {"out": torch._grouped_mm(a, b, offsets)}


def _not_rowwise(given: Any) -> str | None:
    a, b = given.a, given.b
    groups = len(given.offsets) if hasattr(given, "offsets") else len(b)
    for scale, own, other, lines in (
        (given.scale_a, a, b, a.shape[-2]),
        (given.scale_b, b, a, b.shape[-1]),
    ):
        count = lines if own.dim() < other.dim() else groups * lines
        if (scale.dtype, scale.dim() + 1, scale.numel()) != (torch.float32, own.dim(), count):
            return "in groups, only scales of rows and columns are mapped"
    return "in groups, a bias is not mapped" if hasattr(given, "bias") else None


def _strided_for_mslk(given: Any) -> str | None:
    """On ROCm the product is MSLK's, whose check of this has no message to match."""
    if torch.version.hip and not (given.a.is_contiguous() and given.b.mT.is_contiguous()):
        return "on ROCm, PyTorch needs a, and the transpose of b, to be contiguous"
    return None


def _scaled_gpu_constraints() -> str:
    fnuz = torch.version.hip and torch.cuda.is_available() and _gcn_arch().startswith("gfx942")
    a_layouts = "dense" if torch.version.hip else "dense|padded"
    return ";".join(
        f"{sizes},format={'e4m3fnuz' if fnuz else 'e4m3fn'},mixed=false,scaling=rowwise,"
        f"scale_layout=dense|padded|odd|shifted,a={a_layouts},b=transposed"
        for sizes in (
            "layout=2d3d|3d3d,n%16,n>=16,k%16,k>=16",
            "layout=2d2d,groups%16,groups>=16,n%16,n>=16,k%16",
            "layout=3d2d,groups%16,n%16,k%16,k>=16",
        )
    )


def _gcn_arch() -> str:
    return str(torch.cuda.get_device_properties(torch.cuda.current_device()).gcnArchName)


@maps(
    "scaled_grouped_mm",
    _scaled_gpu_constraints(),
    on="gpu",
    declines=[_not_rowwise, _strided_for_mslk, _unsafe_for_cutlass],
    refusals=[
        *STRIDE_REFUSALS,
        "only supported on CUDA devices with compute capability",
        r"grouped gemm is not supported without \w+",
        r"Expected mat_\w to be Float8_\w+",
        r"Expected mat\d to (not )?be transposed",
        r"Expected [\w ]+ to be divisible by 16",
        "scale must be contiguous",
    ],
)
def scaled_grouped_mm(
    a: Any, b: Any, scale_a: Any, scale_b: Any, offsets: Any, accumulate: str
) -> Outputs:
    fast = accumulate == "fast"
    out = torch._scaled_grouped_mm(
        a, b, scale_a, scale_b, offsets, out_dtype=torch.bfloat16, use_fast_accum=fast
    )
    return {"out": out}


@maps(
    "scaled_grouped_mm",
    "scaling=rowwise",
    on="cpu",
    declines=[_not_rowwise],
)
def scaled_mm_by_groups(
    a: Any, b: Any, scale_a: Any, scale_b: Any, offsets: Any, out: Any
) -> Outputs:
    """_scaled_grouped_mm has no CPU kernel."""
    ends = [0] * len(a) if offsets is None else offsets.tolist()
    for g, span in enumerate(map(slice, [0, *ends], ends)):
        if a.dim() == b.dim() == 2:
            rows, cols = scale_a.view(len(ends), len(a)), scale_b.view(len(ends), b.shape[1])
            x, w, x_scale, w_scale, part = a[:, span], b[span], rows[g], cols[g], out[g]
        elif a.dim() == 2:
            x, w, x_scale, w_scale, part = a[span], b[g], scale_a[span], scale_b[g], out[span]
        elif b.dim() == 2:
            x, w, x_scale, w_scale, part = a[g], b[:, span], scale_a[g], scale_b[span], out[:, span]
        else:
            x, w, x_scale, w_scale, part = a[g], b[g], scale_a[g], scale_b[g], out[g]
        if part.numel() > 0:
            scales = x_scale.new_empty(len(x), 1), w_scale.new_empty(1, w.shape[1])
            scales[0][:, 0], scales[1][0] = x_scale, w_scale  # _scaled_mm checks their strides
            part.copy_(torch._scaled_mm(x, w, *scales, out_dtype=torch.bfloat16))
    return {"out": out}


def _beyond_f32_scales(given: Any) -> str | None:
    return None if given.scale_a.dtype == torch.float32 else "MX and NVFP4 scales are not mapped"


def _has_blocks(given: Any) -> bool:
    scale_a, scale_b = given.scale_a, given.scale_b
    spans_k = scale_a.dim() == 2 and scale_a.shape[1] != 1
    return spans_k or scale_b.numel() not in (1, given.b.shape[1])


def _beyond_the_cpu(given: Any) -> str | None:
    return "on the CPU, PyTorch has no scales for blocks" if _has_blocks(given) else None


def _beyond_the_gpu(given: Any) -> str | None:
    if given.a.numel() == 0 or given.b.numel() == 0:
        return "empty products are not sent to PyTorch's GPU kernels"
    if given.a.dtype == given.b.dtype == torch.float8_e5m2:
        return "cuBLASLt does not multiply two matrices of e5m2"
    if any(t.data_ptr() % 16 or max(t.stride()) % 16 for t in (given.a, given.b)):
        return "cuBLASLt needs FP8 products to be aligned to 16 bytes"
    if hasattr(given, "bias") and (given.to == torch.float32 or given.bias.dtype != given.to):
        return "PyTorch needs a bias of out's type, which may not then be f32"
    if given.scale_a.numel() == given.scale_b.numel() == 1:
        return None
    if not _has_blocks(given) and given.scale_b.numel() == given.b.shape[1]:
        is_mapped = given.to == torch.bfloat16 and given.b.dtype != torch.float8_e5m2
        return None if is_mapped else "rowwise scales are mapped only from a b of e4m3 to bf16"
    if torch.version.hip or torch.cuda.get_device_capability()[0] != 9:
        return "PyTorch has scales for blocks only on Hopper"
    if len(given.a) % 4 or hasattr(given, "bias") or given.accumulate == "fast":
        return "scales for blocks are mapped only for rows in fours, precise, and with no bias"
    return None


def _dense_gpu_constraints() -> str:
    fnuz = torch.version.hip and torch.cuda.is_available() and _gcn_arch().startswith("gfx942")
    return ";".join(
        f"{scaling},m>=1,n%16,n>=16,k%16,k>=16,format={'e4m3fnuz' if fnuz else 'e4m3fn'},"
        "a=dense|padded,b=transposed"
        for scaling in (
            "scaling=tensorwise,to=bf16,bias=none|bf16",
            "scaling=tensorwise,to=f16,bias=none|f16",
            "scaling=tensorwise,to=f32,bias=none",
            "scaling=rowwise,mixed=false,to=bf16,bias=none|bf16",
            "scaling=blockwise|groupwise,scale_block=128,m%4,accumulate=precise,bias=none",
        )
    )


SCALED_MM_REFUSALS = [
    "Invalid scaling configuration",
    "only supported on CUDA devices with compute capability",
    "Only multiplication of row-major and column-major matrices is supported",
    r"Expected trailing dimension of mat1 to be divisible by 16",
    r"must be divisible by 16",
    r"only supported (in|for) CUDA[\w .]+",
    "doesn't support fast accum with 1x128",
    "CUBLAS_STATUS_NOT_SUPPORTED",
]


@maps(
    "scaled_mm",
    "scaling=tensorwise|rowwise",
    on="cpu",
    declines=[_beyond_f32_scales, _beyond_the_cpu],
    refusals=SCALED_MM_REFUSALS,
)
@maps(
    "scaled_mm",
    _dense_gpu_constraints(),
    on="gpu",
    declines=[_beyond_f32_scales, _beyond_the_gpu],
    refusals=SCALED_MM_REFUSALS,
)
def scaled_mm(
    a: Any, b: Any, scale_a: Any, scale_b: Any, bias: Any, to: Any, accumulate: str
) -> Outputs:
    """_scaled_mm tells the scaling from the strides of the scales, so they are laid out for it."""

    def laid_out(scale: Any, strides: tuple[int, int]) -> Any:
        room = scale.new_zeros(scale.shape[0] * strides[0] + scale.shape[1] * strides[1])
        return room.as_strided(scale.shape, strides).copy_(scale)

    if scale_a.numel() == scale_b.numel() == 1:
        scale_a, scale_b = scale_a.reshape(()).clone(), scale_b.reshape(()).clone()
    else:
        scale_a = scale_a if scale_a.dim() == 2 else scale_a.reshape(-1, 1)
        scale_b = scale_b if scale_b.dim() == 2 else scale_b.reshape(1, -1)
        blocks, across = scale_b.shape
        scale_a = laid_out(scale_a, (1, len(a) if blocks > 1 or across < b.shape[1] else 1))
        scale_b = laid_out(
            scale_b, (across, 1) if across == b.shape[1] else (1, -(-blocks // 4) * 4)
        )
    bias = None if bias is None else bias.clone(memory_format=torch.contiguous_format)
    fast = accumulate == "fast"
    return {"out": torch._scaled_mm(a, b, scale_a, scale_b, bias, None, to, fast)}
