"""Implementations for `kcts run`, and the references and tolerances inside your own tests."""

from kcts._call import Call, Unsupported
from kcts._case import Case
from kcts._cases import cases
from kcts._errors import BadReference, Weak
from kcts._matching import assert_matches
from kcts._ops import describe, ops
from kcts._quantized import quantized
from kcts._registry import implements
from kcts._signature import choice, indices, offsets, size, tensor
from kcts._strategy import strategy
from kcts._tensors import assert_conforms, reference
from kcts._user_op import op

__all__ = [
    "BadReference",
    "Call",
    "Case",
    "Unsupported",
    "Weak",
    "assert_conforms",
    "assert_matches",
    "cases",
    "choice",
    "describe",
    "implements",
    "indices",
    "offsets",
    "op",
    "ops",
    "quantized",
    "reference",
    "size",
    "strategy",
    "tensor",
]
