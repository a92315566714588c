"""Runs one of ATen's operators on the host, for CUDA tensors."""

import contextlib
import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

from kcts_emu import gpu
from kcts_emu.pytorch import graphs, randomness
from kcts_emu.pytorch.formulas import computation_of
from kcts_emu.pytorch.host_memory import CPU, fill_lazily, host_view, to_device, write_back

# Autograd, autocast, modes and transforms have seen the call by now, and must not see its parts.
_INCLUDED_KEYS = DispatchKeySet(DispatchKey.BackendSelect)
_EXCLUDED_KEYS = functools.reduce(
    operator.or_,
    (
        DispatchKeySet(getattr(DispatchKey, key))
        for key in (
            "ADInplaceOrView",
            "AutocastCPU",
            "AutocastCUDA",
            "AutogradFunctionality",
            "AutogradNestedTensor",
            "AutogradOther",
            "Python",
            "PythonTLSSnapshot",
        )
    ),
)

# Besides scalars, the arguments that CUDA's kernels accept from the CPU.
_MAY_BE_ON_CPU = {
    "copy_": ("self", "src"),
    "index": ("indices",),
    "_index_put_impl_": ("indices",),
    "_ctc_loss": ("input_lengths", "target_lengths"),
    "_ctc_loss_backward": ("input_lengths", "target_lengths"),
    "_nested_from_padded": ("cpu_nested_shape_example",),
    "bernoulli_": ("p",),
}


class _Parameter(NamedTuple):
    name: str
    is_written: bool
    may_be_on_cpu: bool
    needs_tensor: bool


class _MixedDevices(RuntimeError):
    pass


class _Call:
    """The host's views of one call's tensors."""

    def __init__(self, name: str, outputs_may_grow: bool) -> None:
        self._name = name
        self._outputs_may_grow = outputs_may_grow
        self._storages: dict[int, Any] = {}
        self._views: dict[int, Tensor] = {}
        self._written: dict[int, tuple[Tensor, Tensor]] = {}

    def to_host(self, value: Any, parameter: _Parameter) -> Any:
        if isinstance(value, Tensor):
            return self._view(value, parameter)
        if isinstance(value, list):
            return [self.to_host(item, parameter) for item in value]
        return CPU if isinstance(value, torch.device) else value

    def _view(self, tensor: Tensor, parameter: _Parameter) -> Tensor:
        writing = parameter.is_written
        if not tensor.is_cuda:
            if not parameter.may_be_on_cpu and (writing or tensor.dim() > 0):
                raise _MixedDevices(
                    "Expected all tensors to be on the same device, but found at least two devices,"
                    f" cuda:0 and {tensor.device}! (argument {parameter.name} of {self._name})"
                )
            view = tensor
        elif (view := self._views.get(id(tensor))) is None:
            view = host_view(self._name, tensor, writing, self._storages)
            if writing and self._outputs_may_grow:
                view = view.clone()
            view.is_of_device = True  # some formulas treat the CPU's scalars apart
            self._views[id(tensor)] = view
        if writing:
            self._written[id(view)] = view, tensor
        return view

    def finish(self, result: Any) -> Any:
        for view, tensor in self._written.values():
            if view is not tensor:
                write_back(self._name, view, tensor)
        return self._to_device(result)

    def _to_device(self, value: Any) -> Any:
        if isinstance(value, Tensor):
            written = self._written.get(id(value))
            return written[1] if written else to_device(self._name, value)
        if isinstance(value, tuple):
            return tuple(map(self._to_device, value))
        return list(map(self._to_device, value)) if isinstance(value, list) else value


class HostOperator:
    def __init__(self, name: str) -> None:
        """`name` is such as "aten::add.Tensor"."""
        self._name, _, overload = name.partition(".")
        base = self._name.removeprefix("aten::")
        self._overload = getattr(getattr(torch.ops.aten, base), overload or "default")
        self._compute: Callable[..., Any] = computation_of(self._overload)
        takes_numbers = torch._C._should_allow_numbers_as_tensors(base)
        arguments = self._overload._schema.arguments
        self._parameters = {
            argument.name: _Parameter(
                argument.name,
                argument.alias_info is not None and argument.alias_info.is_write,
                argument.name in _MAY_BE_ON_CPU.get(base, ()),
                str(argument.type) == "Tensor" and not takes_numbers,
            )
            for argument in arguments
        }
        self._in_order = list(self._parameters.values())
        self._positional = [argument.name for argument in arguments if not argument.kwarg_only]
        self._is_random = torch.Tag.nondeterministic_seeded in self._overload.tags
        self._is_fill = base in ("fill_", "zero_")
        self._is_foreach = base.startswith("_foreach_")

    def __call__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        gpu.note_host_operator(self._name)
        with (
            torch._C.DisableTorchFunction(),
            torch._C._ForceDispatchKeyGuard(_INCLUDED_KEYS, _EXCLUDED_KEYS),
        ):
            if torch._C._cuda_isCurrentStreamCapturing():
                return graphs.capture(self._overload, args, kwargs, self)
            if self._is_fill and fill_lazily(*args):
                return args[0]
            try:
                return self._run(args, kwargs, outputs_may_grow=False)
            except _MixedDevices as error:
                if not self._is_foreach:
                    raise RuntimeError(*error.args) from None
            except RuntimeError as error:
                if "not resizable" not in str(error):
                    raise
                return self._run(args, kwargs, outputs_may_grow=True)
            # Each place in the lists may have a device of its own.
            return self._overload._op_dk(DispatchKey.CompositeExplicitAutograd, *args, **kwargs)

    def _run(self, given: tuple[Any, ...], named: dict[str, Any], outputs_may_grow: bool) -> Any:
        call = _Call(self._name, outputs_may_grow)
        args = list(map(call.to_host, given, self._in_order))
        kwargs = {key: call.to_host(value, self._parameters[key]) for key, value in named.items()}
        for index, value in enumerate(args):
            if self._in_order[index].needs_tensor and isinstance(value, (int, float, complex)):
                args[index] = _as_tensor(value, args)
        if not self._is_random:
            return call.finish(self._compute(*args, **kwargs))
        with self._seed(args, kwargs):
            return call.finish(self._compute(*args, **kwargs))

    def _seed(
        self, args: list[Any], kwargs: dict[str, Any]
    ) -> contextlib.AbstractContextManager[None]:
        if "generator" not in self._parameters:
            return randomness.cpu_seeded_from_cuda()
        if "generator" in self._positional[: len(args)]:
            index = self._positional.index("generator")
            args[index] = randomness.host_generator(args[index])
        else:
            kwargs["generator"] = randomness.host_generator(kwargs.get("generator"))
        return contextlib.nullcontext()


def _as_tensor(number: complex, args: list[Any]) -> Tensor:
    """A number that C++ had wrapped in a tensor arrives bare. It must not widen the result."""
    other = next(value for value in args if isinstance(value, Tensor))
    exact = {float: torch.float64, complex: torch.complex128}.get(type(number))
    return torch.tensor(number, dtype=exact).to(torch.result_type(other, number))
