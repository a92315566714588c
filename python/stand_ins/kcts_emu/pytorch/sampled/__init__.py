"""ATen's operators in a large case: each is deferred, run on what is known or whole, or refused."""

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from kcts_emu.large_case import MOST_TENSOR_BYTES, LargeCase
from kcts_emu.pytorch.host_memory import span_of
from kcts_emu.pytorch.host_operator import HostOperator
from kcts_emu.pytorch.sampled import memory
from kcts_emu.pytorch.sampled.elementwise import Arguments, run_on_known

aten = torch.ops.aten

MOST_FACTOR_BYTES = 1 << 20  # the work of a product grows faster than its operands
SETTERS = ("aten::fill_", "aten::zero_", "aten::copy_")
PRODUCTS = ("mm", "mm_v2", "convolution", "convolution_backward")


def _is_on_device(value: Any) -> bool:
    return isinstance(value, Tensor) and value.is_cuda and value.numel() > 0


def _is_whole_and_small(tensor: Tensor) -> bool:
    return not memory.is_partial(tensor) and span_of(tensor) <= MOST_TENSOR_BYTES


def _has_plain_bits(tensor: Tensor) -> bool:
    return not (tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor())


class SampledCall:
    def __init__(
        self, case: LargeCase, operator: HostOperator, args: tuple[Any, ...], kwargs: Arguments
    ) -> None:
        self._case, self._operator, self._overload = case, operator, operator._overload
        schema = self._overload._schema
        self._name: str = schema.name
        self._positional = [parameter.name for parameter in schema.arguments[: len(args)]]
        self._arguments = dict(zip(self._positional, args, strict=True)) | kwargs
        self._written = [
            parameter.name
            for parameter in schema.arguments
            if parameter.alias_info and parameter.alias_info.is_write
        ]

    def run(self) -> Any:
        target = self._arguments.get("self")
        if self._name in SETTERS and _is_on_device(target) and self._defer(target):
            return target
        if operands := self._known_in_part():
            written = next(iter(self._written), None)
            return run_on_known(self._name, self._compute, self._arguments, operands, written)
        return self._run_whole()

    def _compute(self, arguments: Arguments) -> Any:
        named = dict(arguments)
        return self._operator(tuple(map(named.pop, self._positional)), named)

    def _defer(self, target: Tensor) -> bool:
        """Whether this fill or copy could be left until a page of `target` is touched."""
        source: Any = self._arguments.get("src", self._arguments.get("value", 0))
        if _is_on_device(source) and memory.is_partial(source):
            return False
        if all(map(_is_whole_and_small, filter(_is_on_device, (target, source)))):
            return False
        if not (memory.has_nested_axes(target) and _has_plain_bits(target)):
            return False
        if not (_is_on_device(source) and source.dtype == target.dtype and _has_plain_bits(source)):
            if _is_whole_and_small(target):
                return False
            source = self._converted(source, target)
        memory.defer_copy(self._name, target, source.detach().expand(target.shape))
        return True

    def _converted(self, source: Any, target: Tensor) -> Tensor:
        """A copy's source or a fill's value, on the device and in the type of `target`."""
        shape = source.shape if isinstance(source, Tensor) else ()
        converted = target.new_empty(shape)
        self._run_whole(self._arguments | {"self": converted})
        return converted

    def _known_in_part(self) -> list[str]:
        """The operands, if the operator works element by element and one of them is partial."""
        is_copy = self._overload is aten.copy_.default
        is_elementwise = is_copy or torch.Tag.pointwise in self._overload.tags
        results = [str(result.type) for result in self._overload._schema.returns]
        if not is_elementwise or results != ["Tensor"]:
            return []
        tensors = {
            name: value for name, value in self._arguments.items() if isinstance(value, Tensor)
        }
        unread = "self" if is_copy else "out"
        read = [name for name, tensor in tensors.items() if tensor.is_cuda and name != unread]
        shape = torch.broadcast_shapes(*(tensor.shape for tensor in tensors.values()))
        is_usual = (
            shape.numel() > 0
            and all(
                tensors[name].is_cuda and tensors[name].shape == shape for name in self._written
            )
            and all(tensor.is_cuda or tensor.dim() == 0 for tensor in tensors.values())
            and all(map(_has_plain_bits, tensors.values()))
        )
        return read if is_usual and any(memory.is_partial(tensors[name]) for name in read) else []

    def _run_whole(self, arguments: Arguments | None = None) -> Any:
        arguments = {
            name: value if name in self._written else tree_map_only(Tensor, self._compact, value)
            for name, value in (arguments or self._arguments).items()
        }
        tensors = list(filter(_is_on_device, tree_leaves(arguments)))
        if any(map(memory.is_partial, tensors)):
            self._case.refuse(self._name, "it needs what the blocks that were left out would store")
        self._admit([span_of(tensor) for tensor in tensors])
        self._admit(self._result_bytes(arguments))
        return self._compute(arguments)

    def _admit(self, sizes: list[int]) -> None:
        most = MOST_FACTOR_BYTES if self._name.endswith(PRODUCTS) else MOST_TENSOR_BYTES
        if max(sizes, default=0) > most:
            self._case.refuse(self._name, f"it would work on a tensor of {max(sizes)} bytes")
        self._case.spend(self._name, sum(sizes))

    def _compact(self, tensor: Tensor) -> Tensor:
        """A few elements may lie far apart."""
        if not _is_on_device(tensor) or memory.is_partial(tensor) or not _has_plain_bits(tensor):
            return tensor
        if not tensor.nbytes <= MOST_TENSOR_BYTES < span_of(tensor):
            return tensor
        compact = tensor.new_empty(tensor.shape)
        memory.defer_copy(self._name, compact, tensor)
        return compact

    def _result_bytes(self, arguments: Arguments) -> list[int]:
        """Small operands can have a huge result."""
        if self._overload is aten.repeat_interleave.Tensor:
            repeats = arguments["repeats"]
            return [int(repeats.sum()) * repeats.itemsize]
        if self._name.endswith("_"):
            return []
        named = tree_map_only(Tensor, _without_memory, arguments)
        if "device" in named:
            named["device"] = torch.device("meta")
        try:
            results = self._overload(*[named.pop(name) for name in self._positional], **named)
        except (RuntimeError, TypeError, ValueError, IndexError, AssertionError):
            # Its size depends on values, as that of `nonzero` does, or the real call will fail too.
            return []
        return [result.nbytes for result in tree_leaves(results) if isinstance(result, Tensor)]


def _without_memory(tensor: Tensor) -> Tensor:
    if not tensor.is_cuda:
        return tensor
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
