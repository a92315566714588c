"""Runs an operator that works element by element on the known elements of partial tensors."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from kcts_emu.pytorch.host_memory import host_view, to_device
from kcts_emu.pytorch.sampled import memory

Arguments = dict[str, Any]


def run_on_known(
    operator: str,
    compute: Callable[[Arguments], Tensor],
    arguments: Arguments,
    read: list[str],
    written: str | None,
) -> Tensor:
    """`read` and `written` name tensors among `arguments`. Those that are read broadcast."""
    shape = torch.broadcast_shapes(
        *(arguments[name].shape for name in filter(None, [*read, written]))
    )
    operands = {name: arguments[name].detach().expand(shape) for name in read}
    partial = (name for name in read if memory.is_partial(arguments[name]))
    leader = operands[max(partial, key=lambda name: arguments[name].numel())]

    numbers = memory.find_known(operator, leader)
    are_known = torch.ones_like(numbers, dtype=torch.bool)
    values = {
        name: memory.read_elements(operator, operand, numbers, are_known)
        for name, operand in operands.items()
    }
    numbers = numbers[are_known]
    # With nothing known, the operator still gives the type of its result.
    few = dict(arguments)
    for name, column in values.items():
        known = memory.bytes_of(column)[are_known].flatten().view(column.dtype)
        # A tensor with no axes does not widen the others' type.
        is_scalar = arguments[name].dim() == 0 and len(shape) > 0
        few[name] = to_device(operator, _first_or_one(known) if is_scalar else known)
    if written and written not in read:
        few[written] = arguments[written].new_empty(len(numbers))

    result = compute(few)
    target = arguments[written] if written else torch.empty_like(leader, dtype=result.dtype)
    memory.write_only_known(operator, target, numbers, host_view(operator, result, False, {}))
    return target


def _first_or_one(values: Tensor) -> Tensor:
    return values[0] if len(values) else values.new_ones(())
