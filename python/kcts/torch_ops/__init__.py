"""`--impl torch`: PyTorch, and FBGEMM and torchao where they are installed."""

import importlib
import importlib.util
import sys

import torch

from kcts._emulated import has_pytorch_gpu
from kcts.torch_ops.mapping import declare


def _map_library(package: str, module: str, on_gpu: bool, part: str = "") -> None:
    if importlib.util.find_spec(package) is None:
        return
    try:
        variant = getattr(importlib.import_module(package), "__variant__", None)
        if not (on_gpu and variant == "cpu"):
            importlib.import_module(f"kcts.torch_ops.{module}")
            return
        why = "is built for the CPU only"
    except Exception as error:  # a build for another PyTorch can fail in any way
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        why = f"does not import with PyTorch {torch.__version__}: {cause}"
    print(f"kcts: leaving out {part or package}, which {why}", file=sys.stderr)


def declare_all(target: str) -> None:
    kind, _, index = target.partition(":")
    on_gpu = kind in ("cuda", "hip")
    if on_gpu:
        if not torch.cuda.is_available() or (kind == "hip") != bool(torch.version.hip):
            raise RuntimeError(f"PyTorch {torch.__version__} cannot use {target}")
        torch.cuda.set_device(int(index or 0))
    # Where several libraries have an op, a case goes to the first that takes it.
    if kind == "emu" and has_pytorch_gpu() and importlib.util.find_spec("triton"):
        _map_library("torchao", "ao_triton", on_gpu, "torchao's Triton code")
    _map_library("fbgemm_gpu", "fbgemm", on_gpu)
    importlib.import_module("kcts.torch_ops.core")
    _map_library("torchao", "ao", on_gpu)
    declare("gpu" if on_gpu else "cpu")
