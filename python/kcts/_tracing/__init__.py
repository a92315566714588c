"""Runs a reference that is written in PyTorch, and records its steps for tolerances/traces.

Nothing is computed here. Tensors carry only their shapes, and the number of the step that gives
their elements, so a case may be of any size. Importing this imports PyTorch.
"""

from kcts._tracing import decomposed, elementwise, indexing, products, reductions

__all__ = ["decomposed", "elementwise", "indexing", "products", "reductions"]
