"""`--impl torch`: PyTorch, and FBGEMM and torchao where they are installed."""

import importlib
import importlib.util

import torch

from kcts.torch_ops.mapping import declare


def declare_all(target: str) -> None:
    on_gpu = target.startswith(("cuda", "hip"))
    if on_gpu and not torch.cuda.is_available():
        raise RuntimeError(f"PyTorch {torch.__version__} cannot use {target}")
    # Where two libraries have an op, the later one is taken.
    for library, module in [("torchao", "ao"), ("fbgemm_gpu", "fbgemm"), ("torch", "core")]:
        if importlib.util.find_spec(library):
            importlib.import_module(f"kcts.torch_ops.{module}")
    declare(on_gpu)
