#!/usr/bin/env python3
"""Times kcts.assert_matches beside its reference in f64, on 2^24 elements, and measures its memory.

The peer is the same function on f64 tensors, with its casts left out.
"""

import multiprocessing
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

import kcts

COLS = 4096
Reference = Callable[[Any, Any, Any], Any]


def wide(x: Any) -> Any:
    return x if x.dtype == torch.float64 else x.float()


def rms_norm(x: Any, _: Any, w: Any) -> Any:
    h = wide(x)
    return (h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype) * w


def silu_quantize(x: Any, y: Any, _: Any) -> Any:
    h = F.silu(wide(x)) * wide(y)
    if x.dtype != torch.float64:
        return kcts.quantized(h, group=128)
    groups = h.unflatten(-1, (-1, 128))
    scale = groups.abs().amax(-1, keepdim=True).clamp(min=1e-10) / 448
    return (groups / scale).clamp(-448, 448), scale


def scattered(x: Any, y: Any, _: Any) -> Any:
    return wide(x).index_add(0, torch.arange(len(x)) * 7 % (len(x) // 2), wide(y)).to(x.dtype)


REFERENCES: dict[str, Reference] = {
    "add": lambda x, y, w: x + y,
    "silu_mul": lambda x, y, w: F.silu(x) * y,
    "gelu": lambda x, y, w: F.gelu(x),
    "rms_norm": rms_norm,
    "layer_norm": lambda x, y, w: F.layer_norm(x, w.shape, w, y[0]),
    "softmax": lambda x, y, w: x.softmax(-1),
    "sum of rows": lambda x, y, w: x.sum(-1),
    "sum of columns": lambda x, y, w: x.sum(0),
    "silu_quantize": silu_quantize,
    "product, K=512": lambda x, y, w: (wide(x[:, :512]) @ wide(y[:COLS, :512]).T).to(x.dtype),
    "product, K=64": lambda x, y, w: (wide(x[:, :64]) @ wide(y[:COLS, :64]).T).to(x.dtype),
    "cast": lambda x, y, w: x.clone() if x.dtype == torch.float64 else x.to(torch.float8_e4m3fn),
    "log and root": lambda x, y, w: x.abs().log() + y.abs().sqrt(),
    "tanh": lambda x, y, w: x.tanh(),
    "rope": lambda x, y, w: x * w + torch.cat([-x[:, COLS // 2 :], x[:, : COLS // 2]], 1) * y,
    "pairs": lambda x, y, w: torch.stack([x[:, 0::2] - x[:, 1::2], x[:, 0::2] + x[:, 1::2]], 2),
    "log_softmax": lambda x, y, w: x.log_softmax(-1),
    "variance": lambda x, y, w: x.var(-1),
    "argmax": lambda x, y, w: x.argmax(-1),
    "cumsum": lambda x, y, w: wide(x).cumsum(-1).to(x.dtype),
    "int8": lambda x, y, w: (wide(x) * 30).round().clamp(-127, 127).to(torch.int8),
    "gather": lambda x, y, w: x.gather(1, (torch.arange(COLS) * 7 % COLS).expand(x.shape)),
    "index_select": lambda x, y, w: x[torch.arange(len(x)) * 7 % len(x)],
    "index_add": scattered,
    "topk": lambda x, y, w: x.topk(8),
    "sort": lambda x, y, w: x.sort(),
}


def inputs(rows: int) -> list[Any]:
    torch.manual_seed(0)
    return [torch.randn(shape).bfloat16() for shape in ((rows, COLS), (rows, COLS), (COLS,))]


def seconds(work: Callable[[], Any]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(name: str) -> str:
    reference, narrow = REFERENCES[name], inputs(2**24 // COLS)
    got, doubles = reference(*narrow), [one.double() for one in narrow]
    peer = seconds(lambda: reference(*doubles))
    ours = seconds(lambda: kcts.assert_matches(got, reference, *narrow, arch="sm_90"))
    return f"{name:16} {peer * 1e3:6.0f} ms {ours * 1e3:6.0f} ms {ours / peer:5.1f}x"


def megabytes(name: str, rows: int) -> float:
    """What judging adds to the resident memory, in a process of its own."""
    reference, narrow = REFERENCES[name], inputs(rows)
    got = reference(*narrow)
    kcts.assert_matches(narrow[2], lambda w: w + 0, narrow[2])  # loads PyTorch's parts
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")  # forgets the peak so far
    before = peak()
    kcts.assert_matches(got, reference, *narrow, arch="sm_90")
    return (peak() - before) / 1024


def peak() -> int:
    with open("/proc/self/status") as file:
        return next(int(line.split()[1]) for line in file if line.startswith("VmHWM"))


def main() -> None:
    print(f"{'':16} {'f64':>9} {'kcts':>9}")
    for name in sys.argv[1:] or REFERENCES:
        print(compare(name), flush=True)
    if sys.argv[1:]:
        return
    print("MB more at 2^22, 2^23 and 2^24 elements")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in ("softmax", "silu_quantize", "sort"):
            sizes = [pool.apply(megabytes, (name, rows)) for rows in (1024, 2048, 4096)]
            print(f"{name:16}", *(f"{size:6.0f}" for size in sizes))


if __name__ == "__main__":
    main()
