"""Implementations for `kcts run`, and the references inside your own tests."""

from kcts._call import Call, Unsupported
from kcts._ops import describe, ops
from kcts._registry import implements
from kcts._tensors import assert_conforms, reference

__all__ = ["Call", "Unsupported", "assert_conforms", "describe", "implements", "ops", "reference"]
