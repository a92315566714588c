"""Replaces ATen's CUDA kernels, which are machine code or calls of closed libraries."""

import ctypes
import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch._C._dynamo import eval_frame

from kcts_emu import large_case
from kcts_emu.pytorch.host_operator import HostOperator
from kcts_emu.pytorch.sampled import SampledCall

# Their CUDA kernels launch nothing: they allocate, make views or choose a library.
_LEFT_TO_PYTORCH = {
    "_efficientzerotensor",
    "_fused_sdp_choice",
    "_nested_view_from_buffer",
    "_reshape_alias",
    "_use_cudnn_ctc_loss",
    "_use_miopen_ctc_loss",
    "as_strided",
    "empty",
    "empty_strided",
    "is_set_to",
    "record_stream",
    "resize_",
    "set_",
    "unfold",
    "view",
    "view_as_complex",
    "view_as_real",
}

# These have one kernel for all devices, which launches CUDA's without going through the dispatcher.
_COMPOSITES = (
    "conj_physical_",
    "convolution",
    "convolution_backward",
    "_convolution",
    "copy_",
    "kaiser_window",
    "kaiser_window.beta",
    "kaiser_window.periodic",
    "ldexp.Tensor",
    "ldexp.out",
    "mode.values",
)

_host_operator = functools.cache(HostOperator)


def _kernel(name: str) -> Callable[..., Any]:
    def run_on_host(*args: Any, **kwargs: Any) -> Any:
        if large_case.current:
            return SampledCall(large_case.current, _host_operator(name), args, kwargs).run()
        return _host_operator(name)(args, kwargs)

    return run_on_host


def _hide_from_dynamo(function: Callable[..., Any]) -> None:
    """Between the graphs of a compiled function, it would compile whatever Python runs."""
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))


def install() -> None:
    names = [
        name
        for name in torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
        if name.startswith("aten::") and name[6:].partition(".")[0] not in _LEFT_TO_PYTORCH
    ]
    # Where an older release has an implicit composite, autograd needs to see its parts.
    explicit = torch._C._dispatch_get_registrations_for_dispatch_key("CompositeExplicitAutograd")
    names += {f"aten::{name}" for name in _COMPOSITES}.intersection(explicit)
    # torch.library.Library would refuse the program's own overrides of these operators.
    library = torch._C._dispatch_library("IMPL", "aten", "CUDA")
    # Tensors are used until the process ends, so the library must never be destroyed.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(library))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is overridden
        for name in names:
            library.impl(name, torch._C.DispatchKey.CUDA, _kernel(name), False)
    _hide_from_dynamo(_kernel(""))
