"""One run of a reference, from its inputs to a description of its outputs."""

import traceback
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves

from kcts._dtypes import name_of
from kcts._errors import BadReference, Weak
from kcts._tracing.lifting import Lifting
from kcts._tracing.mode import Tracing
from kcts._tracing.recorder import current
from kcts._tracing.tensors import Traced
from kcts._tracing.values import Value


class Output(NamedTuple):
    value: Value
    dtype: torch.dtype


def by_name(returned: Any) -> dict[str, Any]:
    """The tensors that a function has returned. A dict or a named tuple gives them names."""
    fields = getattr(returned, "_fields", getattr(type(returned), "__match_args__", ()))
    if isinstance(returned, tuple) and fields:
        returned = dict(zip(fields, returned, strict=True))
    if isinstance(returned, Mapping) and all(
        isinstance(x, torch.Tensor) for x in returned.values()
    ):
        return {str(name): tensor for name, tensor in returned.items()}
    leaves = [leaf for leaf in tree_leaves(returned) if leaf is not None]
    return {"out" if len(leaves) == 1 else f"out{i}": leaf for i, leaf in enumerate(leaves)}


def _what_it_raised(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [
        frame for frame in frames if not {"torch", "kcts"} & set(frame.filename.split("/")[-4:-1])
    ]
    place = "".join(traceback.format_list(own[-1:])).rstrip()
    return f"the reference raised {type(error).__name__}: {error}\n{place}"


def run(call: Callable[[], Any]) -> dict[str, Output]:
    """`call` calls the reference with Traced tensors."""
    tracing = Tracing()
    try:
        with torch.compiler.set_stance("force_eager"), tracing, Lifting(tracing):
            returned = call()
    except (BadReference, Weak):
        raise
    except Exception as error:
        raise BadReference(_what_it_raised(error)) from error
    tensors = by_name(returned)
    if not tensors or not all(isinstance(tensor, torch.Tensor) for tensor in tensors.values()):
        raise BadReference(
            f"the reference must return tensors, even those that it changed in place, "
            f"but returned {returned!r:.200}"
        )
    lifted: dict[str, Traced] = {name: tracing.lift(tensor) for name, tensor in tensors.items()}
    for name, tensor in lifted.items():
        if tensor.dtype == torch.float64:
            raise BadReference(
                f"the reference returns {name} as float64, but kcts judges no output that is wider "
                "than float32. End it with a cast to the kernel's type"
            )
    return {name: Output(tensor.value, tensor.dtype) for name, tensor in lifted.items()}


def described(outputs: dict[str, Output], types: Mapping[str, torch.dtype]) -> list[dict[str, Any]]:
    """For runners/library/recording.cpp. `types` has their order, and how each is stored."""
    entries: dict[int, dict[str, Any]] = {}
    listed = []
    for name, dtype in types.items():
        value = outputs[name].value
        entry: dict[str, Any] = {
            "name": name,
            "step": value.flat(),
            "shape": value.shape,
            "type": name_of(dtype),
        }
        listed.append(entry)
        entries.setdefault(entry["step"], entry)
    for (elements, scales), quantizer in current().quantizers.items():
        if (
            elements in entries
            and scales in entries
            and entries[elements]["type"] == quantizer["type"]
        ):
            entries[elements]["quantizer"] = quantizer | {"scales": entries[scales]["name"]}
    return listed
