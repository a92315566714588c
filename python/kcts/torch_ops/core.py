"""PyTorch's own ops."""

from typing import Any

from kcts.torch_ops.mapping import Outputs, maps


@maps("group_index_select")
def group_index_select(input: Any, indices: Any) -> Outputs:
    return {"output": [t.index_select(0, i) for t, i in zip(input, indices, strict=True)]}
