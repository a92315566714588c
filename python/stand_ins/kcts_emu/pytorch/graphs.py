"""In a CUDA graph, an operator that runs on the host is a host node between the kernels."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from kcts_emu import gpu
from kcts_emu.pytorch.host_memory import CUDA, driver

_HostFunction = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_NEEDS_VALUES = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}

# For each graph that is being captured, the functions that it must keep alive.
_captures: list[list[Any]] = []
# An exception cannot pass through the runtime, so it waits here until the replay returns.
_errors: list[BaseException] = []


def _results_to_come(overload: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Allocates them. The inputs have no values yet, so only their shapes may be used."""
    tensors: dict[int, tuple[Tensor, Tensor]] = {}

    def shape_of(tensor: Tensor) -> Tensor:
        if not tensor.is_cuda and tensor.dim() == 0:
            return tensor.clone()
        meta = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
        tensors[id(meta)] = meta, tensor
        return meta

    def allocate(meta: Tensor) -> Tensor:
        if id(meta) not in tensors:
            return torch.empty_strided(meta.shape, meta.stride(), dtype=meta.dtype, device=CUDA)
        tensor = tensors[id(meta)][1]
        return tensor if tensor.shape == meta.shape else tensor.resize_(meta.shape)

    args, kwargs = tree_map_only(Tensor, shape_of, (args, kwargs))
    kwargs = {name: value for name, value in kwargs.items() if name != "generator"}
    try:
        return tree_map_only(Tensor, allocate, overload(*args, **kwargs))
    except RuntimeError as error:
        if _NEEDS_VALUES.intersection(overload.tags):
            raise RuntimeError(
                "CUDA error: operation not permitted when stream is capturing"
            ) from error
        if isinstance(error, NotImplementedError):
            gpu.not_modelled(overload.name(), f"{overload.name()} in a CUDA graph")
        raise


def capture(overload: Any, args: Any, kwargs: Any, run: Callable[[Any, Any], Any]) -> Any:
    """Each replay will call `run`, and copy its results to the tensors that this returns."""
    if not _captures:
        gpu.not_modelled(overload.name(), "PyTorch's operators in a graph that it did not begin")
    results = _results_to_come(overload, args, kwargs)
    given = {id(leaf) for leaf in tree_leaves((args, kwargs))}
    outputs = [
        leaf.detach() if isinstance(leaf, Tensor) and id(leaf) not in given else None
        for leaf in tree_leaves(results)
    ]
    # A graph remembers addresses and scalars, whatever becomes of the tensors.
    frozen = tree_map_only(
        Tensor, lambda x: x.detach() if x.is_cuda or x.is_pinned() else x.clone(), (args, kwargs)
    )

    def replay(_: Any) -> None:
        try:
            for output, value in zip(outputs, tree_leaves(run(*frozen)), strict=True):
                if output is not None:
                    output.data.copy_(value)
        except BaseException as error:
            _errors.append(error)

    _captures[-1].append(function := _HostFunction(replay))
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    torch.cuda.check_error(driver().cuLaunchHostFunc(stream, function, None))
    return results


def install() -> None:
    graph = torch.cuda.CUDAGraph
    begin, end, replay = graph.capture_begin, graph.capture_end, graph.replay

    @functools.wraps(begin)
    def capture_begin(self: Any, *args: Any, **kwargs: Any) -> None:
        begin(self, *args, **kwargs)
        self._host_functions = []
        _captures.append(self._host_functions)
        gpu.keep_allocations(True)

    @functools.wraps(end)
    def capture_end(self: Any) -> None:
        del _captures[-1:]
        gpu.keep_allocations(bool(_captures))
        end(self)

    @functools.wraps(replay)
    def replay_and_raise(self: Any) -> None:
        _errors.clear()
        replay(self)
        if _errors:
            raise _errors[0]

    graph.capture_begin, graph.capture_end = capture_begin, capture_end
    graph.replay = replay_and_raise
