"""What `--impl torch` sends to a ROCm build of PyTorch, judged on the CPU's tensors."""

import importlib

import pytest
import torch

from kcts import Unsupported
from kcts.torch_ops import mapping


class Call:
    def __init__(self, values):
        self.values = values


@pytest.fixture
def on_rocm(monkeypatch):
    monkeypatch.setattr(torch.version, "hip", "7.0")
    monkeypatch.setattr(mapping, "_mapped", [])
    monkeypatch.setattr(mapping, "_values", lambda call: call.values)
    importlib.reload(importlib.import_module("kcts.torch_ops.core"))
    found = [m for op, m in mapping._mapped if (op, m.on) == ("scaled_grouped_mm", "gpu")]
    return mapping.Candidates(found[:1])


def test_only_contiguous_operands_reach_mslk(on_rocm):
    a, b = torch.zeros(32, 64), torch.zeros(2, 16, 64).mT
    scales = {"scale_a": torch.ones(32), "scale_b": torch.ones(2, 16)}
    chosen, _, _ = on_rocm.choose(Call({"a": a, "b": b, **scales}))
    assert chosen is on_rocm[0]
    for strided in [
        {"a": torch.zeros(32, 80)[:, :64], "b": b},
        {"a": a, "b": torch.zeros(2, 16, 80)[..., :64].mT},
    ]:
        with pytest.raises(Unsupported, match="contiguous"):
            on_rocm.choose(Call(strided | scales))
    assert "a=dense," in on_rocm.constraints()
