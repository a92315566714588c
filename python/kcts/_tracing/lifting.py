"""The function mode, for the few calls that the dispatch mode would see too late or never."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from kcts._tracing.arguments import mapped, place
from kcts._tracing.attention import attention
from kcts._tracing.mode import Tracing
from kcts._tracing.recorder import current
from kcts._tracing.table import no_rule
from kcts._tracing.tensors import Traced


def _stacked(nested: Any) -> Any:
    is_list = isinstance(nested, list | tuple)
    return torch.stack(list(map(_stacked, nested))) if is_list else torch.as_tensor(nested)


class Lifting(TorchFunctionMode):  # type: ignore[misc]
    """Sees calls before PyTorch compares devices, or chooses one of its kernels for attention."""

    def __init__(self, tracing: Tracing) -> None:
        super().__init__()
        self._tracing = tracing

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = mapped(torch.Tensor, self._tracing.lift, (args, kwargs or {}))
        if function is torch.nn.functional.scaled_dot_product_attention:
            return attention(*args, **kwargs)
        # These read their arguments' memory, with no operator.
        if (
            function in (torch.tensor, torch.as_tensor)
            and not isinstance(args[0], Traced)
            and any(isinstance(leaf, Traced) for leaf in tree_leaves(args[0]))
        ):
            return _stacked(args[0]).to(kwargs.get("dtype"))
        if function in (torch.tensor_split, torch.Tensor.tensor_split):
            args = args[0], *mapped(Traced, lambda x: x.real_tensor().tolist(), args[1:])
        if function is torch.Tensor.tolist:
            current().begin("tolist" + place())
            return args[0].real_tensor().tolist()
        if function in (torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.data_ptr):
            current().begin(f"Tensor.{function.__name__}{place()}")
            raise no_rule()
        return function(*args, **kwargs)
