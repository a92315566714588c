"""The dispatch mode, which turns each of ATen's operators into steps."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves

from kcts._errors import BadReference
from kcts._tracing import decomposed
from kcts._tracing.attention import attention
from kcts._tracing.conversions import converted, from_tensor, require_known
from kcts._tracing.recorder import current
from kcts._tracing.table import RULES, Rule, no_rule
from kcts._tracing.tensors import KEPT, Memory, Traced, memory_order, twin_of
from kcts._tracing.values import Value, constant

# They bear only on the type, the shape or the place of a result, which the meta device works out.
_WITHOUT_ARITHMETIC = {
    *("dtype", "out_dtype", "half_to_float", "out_int32", "size", "stride", "keepdim", "layout"),
    *("device", "pin_memory", "memory_format", "non_blocking", "physical_layout", "requires_grad"),
    *("sparse", "sparse_grad", "scale_grad_by_freq", "unsafe"),
}
_META = torch.device("meta")
_OWN_FOLDERS = tuple(f"{Path(file).parent}/" for file in (torch.__file__, Path(__file__).parent))


def _place() -> str:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename.startswith(_OWN_FOLDERS):
        frame = frame.f_back
    return f" at {os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}" if frame else ""


def _mapped(kind: Any, change: Callable[[Any], Any], value: Any) -> Any:
    """As tree_map_only, with which a trace takes twice as long."""
    if isinstance(value, kind):
        return change(value)
    if type(value) in (list, tuple):
        return type(value)([_mapped(kind, change, one) for one in value])
    if type(value) is dict:
        return {key: _mapped(kind, change, one) for key, one in value.items()}
    return value


def _listed(result: Any) -> list[torch.Tensor]:
    return [result] if isinstance(result, torch.Tensor) else list(result)


def _on_meta(arguments: Any) -> Any:
    return _mapped((Traced, torch.device), lambda one: getattr(one, "meta", _META), arguments)


def _shaped(value: Value, meta: torch.Tensor) -> Value:
    value = converted(value, meta.dtype)
    return value.reshape(meta.shape) if value.size == meta.numel() else value.expand(meta.shape)


def _elementwise(
    rule: Rule, named: dict[str, Any], given: dict[str, Any], result: torch.Tensor
) -> Any:
    """It works in the order of the result's memory, which is mostly that of the operands too."""
    dtype = result.dtype
    if dtype == torch.bool and "other" in given and "condition" not in given:
        dtype = torch.result_type(_on_meta(given["x"]), _on_meta(given["other"]))
    elif dtype == torch.bool:
        dtype = getattr(given["x"], "dtype", dtype)
    order = memory_order(result)

    def promoted(name: str, operand: Any) -> Any:
        if isinstance(operand, Value):
            operand = (
                operand.expand(result.shape).permute(order) if order != sorted(order) else operand
            )
            return operand if name in ("condition", "mask") else converted(operand, dtype)
        is_operand = name in ("x", "other", "min", "max", "value") and operand is not None
        return constant(operand, dtype) if is_operand else operand

    value = rule.function(**{name: promoted(name, operand) for name, operand in named.items()})
    value = converted(value, result.dtype).expand([result.shape[axis] for axis in order])
    return value.permute([order.index(axis) for axis in range(len(order))])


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
            current().begin(operator._schema.name.replace("::", ".") + _place())
        self._depth += 1
        try:
            with torch._C.DisableTorchFunction():
                args, kwargs = _mapped(torch.Tensor, self.lift, (args, kwargs or {}))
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
            return self._by_rule(RULES[name], operator, args, kwargs)
        if torch.Tag.inplace_view in operator.tags and name not in ("resize", "resize_as", "set"):
            operator(*_on_meta(args), **kwargs)
            return return_and_correct_aliasing(operator, args, kwargs, args[0])
        with self:
            for key in decomposed.composite_keys(name, operator):
                if torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), key):
                    return operator._op_dk(key, *args, **kwargs)
            if decomposition := decomposed.decomposition_of(name, operator):
                return decomposition(*args, **kwargs)
        if not operator.is_view and name not in (
            "_unsafe_view",
            "unsafe_split",
            "unsafe_split_with_sizes",
        ):
            raise no_rule()
        views = operator(*_on_meta(args), **kwargs)
        for view in _listed(views):
            require_known(view.dtype)
            if view.is_neg():
                raise no_rule()
        return _mapped(torch.Tensor, lambda view: Traced(view, args[0].memory), views)

    def _by_rule(self, rule: Rule, operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        arguments = operator._schema.arguments
        given = {
            argument.name: value for argument, value in zip(arguments, args, strict=False)
        } | kwargs
        written = [
            given[one.name] for one in arguments if one.alias_info and one.alias_info.is_write
        ]
        shapes = [tensor.shape for tensor in written]
        result = operator(*_on_meta(args), **_on_meta(kwargs))
        if shapes != [tensor.meta.shape for tensor in written]:
            raise no_rule(" with an `out` of another shape")
        metas = _listed(result)
        for meta in metas:
            require_known(meta.dtype)

        named = {"result": result} if "result" in rule.parameters else {}
        given["x"] = given.get("self", given.get("input", given.get("x")))
        for argument in arguments:
            name = "x" if argument.name in ("self", "input") else argument.name
            value = given.get(argument.name, argument.default_value)
            if name in rule.parameters:
                named[name] = _mapped(Traced, lambda tensor: tensor.value, value)
            elif name in _WITHOUT_ARITHMETIC or name == "x" or argument.is_out:
                continue
            elif isinstance(value, Traced) or value != argument.default_value:
                raise no_rule(f" with `{name}`")

        if all(meta.numel() == 0 for meta in metas):
            values = [constant(0, meta.dtype) for meta in metas]
        elif rule.is_elementwise:
            # In place, PyTorch still computes in the wider type.
            types = [
                one.dtype for one in (given.get("other"),) if isinstance(one, Traced) and one.dim()
            ]
            wider = torch.promote_types(result.dtype, *types) if written and types else result.dtype
            values = [_elementwise(rule, named, given, result.to(wider))]
        else:
            values = rule.function(**named)
            values = [values] if isinstance(values, Value) else values
        values = [_shaped(value, meta) for value, meta in zip(values, metas, strict=True)]
        for tensor, value in zip(written, values, strict=False):
            tensor.memory.write(tensor.meta, value)
        tensors = written or [
            _holding(value, meta) for value, meta in zip(values, metas, strict=True)
        ]
        return tensors[0] if isinstance(result, torch.Tensor) else tuple(tensors)


def _holding(value: Value, meta: torch.Tensor) -> Any:
    own = torch.empty_like(meta)  # dense, and apart from the operands
    return Traced(own, Memory(own, value))


def _stacked(nested: Any) -> Any:
    is_list = isinstance(nested, list | tuple)
    return torch.stack(list(map(_stacked, nested))) if is_list else torch.as_tensor(nested)


class Lifting(TorchFunctionMode):  # type: ignore[misc]
    """Sees calls before PyTorch compares devices, or chooses one of its kernels for attention."""

    def __init__(self, tracing: Tracing) -> None:
        super().__init__()
        self._tracing = tracing

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = _mapped(torch.Tensor, self._tracing.lift, (args, kwargs or {}))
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
            args = args[0], *_mapped(Traced, lambda x: x.real_tensor().tolist(), args[1:])
        if function is torch.Tensor.tolist:
            current().begin("tolist" + _place())
            return args[0].real_tensor().tolist()
        if function in (torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.data_ptr):
            current().begin(f"Tensor.{function.__name__}{_place()}")
            raise no_rule()
        return function(*args, **kwargs)
