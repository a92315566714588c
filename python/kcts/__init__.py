"""Implementations for `kcts run`, and the references inside your own tests."""

from kcts._call import Call
from kcts._registry import Unsupported, implements
from kcts._tensors import assert_conforms, reference

__all__ = ["Call", "Unsupported", "assert_conforms", "implements", "reference"]
