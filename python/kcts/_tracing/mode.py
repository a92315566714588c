"""The dispatch mode, which turns each of ATen's operators into steps."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

from kcts._errors import BadReference
from kcts._tracing import decomposed
from kcts._tracing.applying import apply_rule
from kcts._tracing.arguments import listed, mapped, on_meta, place
from kcts._tracing.conversions import from_tensor, require_known
from kcts._tracing.recorder import current
from kcts._tracing.table import RULES, no_rule
from kcts._tracing.tensors import KEPT, Traced, twin_of

_UNMARKED_VIEWS = ("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes")


class Tracing(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._lifted: dict[int, tuple[torch.Tensor, Traced]] = {}
        self._depth = 0

    def lift(self, tensor: torch.Tensor) -> Traced:
        """For a real tensor, such as a weight that the reference has closed over."""
        if isinstance(tensor, Traced):
            if tensor.memory.recorder is not current():
                raise BadReference(f"the reference uses {KEPT}")
            return tensor
        if id(tensor) not in self._lifted:
            with torch.utils._python_dispatch._disable_current_modes():
                twin = twin_of(tensor, from_tensor(tensor))
            self._lifted[id(tensor)] = tensor, twin
        return self._lifted[id(tensor)][1]

    def __torch_dispatch__(self, operator: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if self._depth == 0:
            current().begin(operator._schema.name.replace("::", ".") + place())
        self._depth += 1
        try:
            with torch._C.DisableTorchFunction():
                args, kwargs = mapped(torch.Tensor, self.lift, (args, kwargs or {}))
                return self._dispatch(operator, args, kwargs)
        finally:
            self._depth -= 1

    def _dispatch(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        full_name = operator._schema.name.removeprefix("aten::")
        name = full_name if full_name.endswith("__") else full_name.removesuffix("_")
        if rewrite := decomposed.REWRITES.get(name):
            with self:
                result = rewrite(operator, *args, **kwargs)
            if result is not NotImplemented:
                return result
        if name in RULES:
            return apply_rule(RULES[name], operator, args, kwargs)
        if torch.Tag.inplace_view in operator.tags and name not in ("resize", "resize_as", "set"):
            operator(*on_meta(args), **kwargs)
            return return_and_correct_aliasing(operator, args, kwargs, args[0])
        with self:
            for key in decomposed.composite_keys(name, operator):
                if torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), key):
                    return operator._op_dk(key, *args, **kwargs)
            if decomposition := decomposed.decomposition_of(name, operator):
                return decomposition(*args, **kwargs)
        if not operator.is_view and name not in _UNMARKED_VIEWS:
            raise no_rule()
        views = operator(*on_meta(args), **kwargs)
        for view in listed(views):
            require_known(view.dtype)
            if view.is_neg():
                raise no_rule()
        return mapped(torch.Tensor, lambda view: Traced(view, args[0].memory), views)
