"""Moves tensors between PyTorch and the harness's NumPy arrays, bit for bit."""

import numpy as np
import torch

from harness import NUMPY

TORCH = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "e4m3fn": torch.float8_e4m3fn,
    "e5m2": torch.float8_e5m2,
    "e4m3fnuz": torch.float8_e4m3fnuz,
    "e5m2fnuz": torch.float8_e5m2fnuz,
    "e8m0": torch.float8_e8m0fnu,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
}


def to_torch(array):
    name = next(name for name in TORCH if NUMPY[name] == array.dtype)
    raw = torch.from_numpy(np.array(array, order="C").view(f"i{array.itemsize}"))
    return raw.view(TORCH[name])


def to_numpy(tensor):
    name = next(name for name in TORCH if TORCH[name] == tensor.dtype)
    integer = getattr(torch, f"int{8 * tensor.element_size()}")
    return tensor.detach().cpu().contiguous().view(integer).numpy().view(NUMPY[name])
