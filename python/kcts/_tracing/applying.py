"""From a call of an operator to its rule, and from the rule's values to tensors."""

from typing import Any

import torch

from kcts._tracing.arguments import listed, mapped, on_meta
from kcts._tracing.conversions import converted, require_known
from kcts._tracing.table import Rule, no_rule
from kcts._tracing.tensors import Memory, Traced, memory_order
from kcts._tracing.values import Value, constant

# They bear only on the type, the shape or the place of a result, which the meta device works out.
_WITHOUT_ARITHMETIC = {
    *("dtype", "out_dtype", "half_to_float", "out_int32", "size", "stride", "keepdim", "layout"),
    *("device", "pin_memory", "memory_format", "non_blocking", "physical_layout", "requires_grad"),
    *("sparse", "sparse_grad", "scale_grad_by_freq", "unsafe"),
}


def _shaped(value: Value, meta: torch.Tensor) -> Value:
    value = converted(value, meta.dtype)
    return value.reshape(meta.shape) if value.size == meta.numel() else value.expand(meta.shape)


def _elementwise(
    rule: Rule, named: dict[str, Any], given: dict[str, Any], result: torch.Tensor
) -> Any:
    """It works in the order of the result's memory, which is mostly that of the operands too."""
    dtype = result.dtype
    if dtype == torch.bool and "other" in given and "condition" not in given:
        dtype = torch.result_type(on_meta(given["x"]), on_meta(given["other"]))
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


def _holding(value: Value, meta: torch.Tensor) -> Any:
    own = torch.empty_like(meta)  # dense, and apart from the operands
    return Traced(own, Memory(own, value))


def apply_rule(rule: Rule, operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    arguments = operator._schema.arguments
    given = {
        argument.name: value for argument, value in zip(arguments, args, strict=False)
    } | kwargs
    written = [given[one.name] for one in arguments if one.alias_info and one.alias_info.is_write]
    shapes = [tensor.shape for tensor in written]
    result = operator(*on_meta(args), **on_meta(kwargs))
    if shapes != [tensor.meta.shape for tensor in written]:
        raise no_rule(" with an `out` of another shape")
    metas = listed(result)
    for meta in metas:
        require_known(meta.dtype)

    named = {"result": result} if "result" in rule.parameters else {}
    given["x"] = given.get("self", given.get("input", given.get("x")))
    for argument in arguments:
        name = "x" if argument.name in ("self", "input") else argument.name
        value = given.get(argument.name, argument.default_value)
        if name in rule.parameters:
            named[name] = mapped(Traced, lambda tensor: tensor.value, value)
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
    tensors = written or [_holding(value, meta) for value, meta in zip(values, metas, strict=True)]
    return tensors[0] if isinstance(result, torch.Tensor) else tuple(tensors)
