"""Judges tensors by a plain PyTorch reference."""

import functools
import json
from collections.abc import Callable
from typing import Any

from kcts import _abi
from kcts._errors import BadReference, Weak
from kcts._library import NOTHING_TESTED
from kcts._tensors import Described, arch_of, ask_about


def assert_matches(
    got: Any, reference: Callable[..., Any], *args: Any, arch: str | None = None
) -> None:
    """Raises AssertionError unless some honest evaluation of `reference(*args)` could give `got`.

    `got` is a tensor or a tuple of them. `arch` is where it was computed, and defaults to the GPU
    that holds it. With none, or with "", matrix products may be those of any architecture.

    It raises Weak, an AssertionError, if a grossly wrong answer would pass too. It raises
    BadReference, and gives no verdict, if the reference is at fault.
    """
    __tracebackhide__ = True
    import torch

    from kcts._tracing.conversions import stored_parts
    from kcts._tracing.running import by_name

    tensors = by_name(got)
    if not tensors or not all(isinstance(tensor, torch.Tensor) for tensor in tensors.values()):
        raise TypeError(f"`got` must be a tensor or a tuple of tensors, not {got!r:.200}")
    stored = [stored_parts(tensor)[0] for tensor in tensors.values()]
    outputs = Described({str(i): tensor for i, tensor in enumerate(stored)})

    def pair(returned: dict[str, Any]) -> dict[str, Any]:
        order = list(tensors)
        names = order if isinstance(got, dict) and set(order) == set(returned) else list(returned)
        if len(names) != len(order):
            raise BadReference(
                f"the reference returns {len(names)} tensors, but `got` has {len(order)}"
            )
        for name, tensor in zip(names, tensors.values(), strict=True):
            require_fit(name, returned[name].value.shape, returned[name].dtype, tensor)
        return {name: tensor.dtype for name, tensor in zip(names, stored, strict=True)}

    status, text = trace(reference, args, pair, outputs, arch_of(tensors) if arch is None else arch)
    if status == NOTHING_TESTED:
        raise Weak(f"weak: {text}")
    if status != 0:
        raise AssertionError(text.rstrip())


def require_fit(name: str, shape: tuple[int, ...], dtype: Any, got: Any) -> None:
    if tuple(got.shape) != shape:
        raise BadReference(
            f"the reference gives {name} the shape {list(shape)}, "
            f"but the kernel gives {list(got.shape)}"
        )
    if got.dtype != dtype:
        raise BadReference(
            f"the reference gives {name} the type {dtype}, but the kernel gives {got.dtype}. "
            f"If the kernel is right, end the reference with .to({got.dtype})"
        )


def trace(
    reference: Callable[..., Any],
    args: tuple[Any, ...],
    types_for: Callable[[dict[str, Any]], dict[str, Any]],
    outputs: Described,
    arch: str,
) -> tuple[int, str]:
    """`types_for` is shown what the reference returns, and names the types of `outputs`."""
    __tracebackhide__ = True
    import torch
    from torch.utils._pytree import tree_leaves, tree_map_only

    from kcts._tracing.conversions import from_parts, stored_parts
    from kcts._tracing.recorder import Limits, Recorder, send
    from kcts._tracing.running import described, run
    from kcts._tracing.tensors import make_real_what_is_kept, twin_of

    given = {id(leaf): leaf for leaf in tree_leaves(args) if isinstance(leaf, torch.Tensor)}
    parts = {
        key: {f"{key}.{i}": part for i, part in enumerate(stored_parts(tensor))}
        for key, tensor in given.items()
        if not tensor.is_complex()
    }
    errors: list[BaseException] = []

    def call_on_twins() -> Callable[[], Any]:
        twins = {
            key: twin_of(
                tensor, from_parts(list(parts.get(key, ())), tuple(tensor.shape), tensor.dtype)
            )
            for key, tensor in given.items()
        }
        return functools.partial(
            reference, *tree_map_only(torch.Tensor, lambda x: twins[id(x)], args)
        )

    def tracer(handle: int, _: bytes) -> None:
        recorder = Recorder(handle, Limits())
        try:
            with recorder.in_use():
                returned = run(call_on_twins())
                make_real_what_is_kept(next((x.device for x in given.values()), "cpu"))
                recorder.flush(outputs=described(returned, types_for(returned)))
        except BaseException as error:  # it cannot pass through the library
            errors.append(error)
            send(handle, json.dumps({"error": ""}))

    callback = _abi.kcts_tracer(tracer)
    inputs = {name: part for some in parts.values() for name, part in some.items()}
    try:
        return ask_about(
            "",
            inputs,
            {},
            lambda query: _abi.library.kcts_match(
                query, callback, outputs.array, len(outputs.array), arch.encode()
            ),
        )
    except ValueError as refusal:
        is_references = str(refusal).startswith("the reference")
        error = errors[0] if errors else BadReference(*refusal.args) if is_references else refusal
    raise error
