"""Operands that are the same on every machine, and what their results are held to."""

import numpy as np
import torch


def normal(seed, *shape, dtype=torch.float32):
    # NumPy promises never to change this generator's numbers.
    values = np.random.RandomState(seed).standard_normal(shape).astype(np.float32)
    return torch.from_numpy(values).to(dtype).cuda()


def exact(tensor):
    return tensor.detach().cpu().double()


def assert_near(got, want, relative):
    error = (exact(got) - exact(want)).norm() / exact(want).norm()
    assert error <= relative, error


def assert_equal(results, references):
    for got, want in zip(results, references, strict=True):
        assert torch.equal(exact(got).flatten(), exact(want).flatten())
