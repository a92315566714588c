"""An op that is a signature and a plain PyTorch reference."""

import functools
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from kcts import _abi
from kcts._first_run import survey
from kcts._library import answer
from kcts._ops import ops
from kcts._reference_runs import ReferenceRuns
from kcts._signature import Signature

user_ops: dict[str, "UserOp"] = {}  # the latest of each name
_defined: dict[str, "UserOp"] = {}  # by their names in the library
_interruptions: list[BaseException] = []


class UserOp:
    """Calling it calls the reference."""

    def __init__(self, reference: Callable[..., Any], name: str, signature: Signature) -> None:
        functools.update_wrapper(self, reference, updated=())
        self.reference, self.name, self.signature = reference, name, signature
        parameters = inspect.signature(getattr(reference, "forward", reference))
        self._arguments = [
            *signature.arguments,
            *(set(parameters.parameters) & {*signature.sizes, *signature.choices}),
        ]
        try:
            parameters.bind(**dict.fromkeys(self._arguments))
        except TypeError as error:
            raise TypeError(
                f"the reference of {name} does not fit its signature: {error}"
            ) from None
        self._runs = ReferenceRuns(name, signature, self._call)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.reference(*args, **kwargs)

    def define(self, is_listed: bool = False) -> str:
        """Gives its name in the library. Unless it is listed, several ops may share their own."""
        key = self.name if is_listed else f"{self.name}__{self._version}"
        if key not in _defined:
            summary = (self.reference.__doc__ or "A user's op.").strip().partition("\n")[0]
            description = self._description | {
                "name": key,
                "summary": summary,
                "is_listed": is_listed,
            }
            answer(_abi.library.kcts_define, json.dumps(description), _tracer)
        _defined[key] = self
        return key

    def values_of(self, attributes: Mapping[str, str]) -> dict[str, Any]:
        """The sizes and the choices of a case."""
        chosen = {
            name: one.values[attributes[name]] for name, one in self.signature.choices.items()
        }
        return {name: int(attributes[name]) for name in self.signature.sizes} | chosen

    @functools.cached_property
    def _version(self) -> str:
        return hashlib.sha256(json.dumps(self._description).encode()).hexdigest()[:8]

    @functools.cached_property
    def _description(self) -> dict[str, Any]:
        types, most_drawn = survey(self.name, self.signature, self._call)
        self._runs.output_types = types
        return self.signature.described(types, most_drawn)

    @property
    def output_types(self) -> dict[str, Any]:
        return self._runs.output_types

    def record(self, handle: int, text: str) -> None:
        self._runs.record(handle, text, self.values_of)

    def _call(self, values: Mapping[str, Any]) -> Any:
        return self.reference(**{name: values[name] for name in self._arguments})


def _trace(handle: int, call: bytes) -> None:
    from kcts._tracing.recorder import send

    try:
        _defined[json.loads(call)["op"]].record(handle, call.decode())
    except BaseException as error:  # it cannot pass through the library
        _interruptions.append(error)
        send(handle, json.dumps({"error": f"the reference raised {error!r}"}))


_tracer = _abi.kcts_tracer(_trace)


def raise_interruption() -> None:
    """Raises what stopped a reference, such as Ctrl-C, once the library has returned."""
    if _interruptions:
        error = _interruptions[0]
        _interruptions.clear()
        raise error


def op(
    *,
    sizes: Mapping[str, Any] | None = None,
    name: str | None = None,
    layouts: Any = None,
    **arguments: Any,
) -> Callable[[Callable[..., Any]], UserOp]:
    """Makes an op of a plain PyTorch reference.

    Each keyword declares one of its arguments, by `tensor`, `indices`, `offsets` or `choice`.
    `sizes` has a `size` or a `choice` for each name in their shapes, and the reference is given
    those for which it has a parameter. `layouts` are those that the kernel takes; by default, all.
    """
    signature = Signature(sizes or {}, arguments, layouts)

    def declare(reference: Callable[..., Any]) -> UserOp:
        own = name or getattr(reference, "__name__", "")
        is_built_in = own.startswith("basic_") or (own in ops() and own not in _defined)
        if is_built_in or not re.fullmatch(r"[A-Za-z_]\w*", own, re.ASCII):
            reason = "that of a built-in op" if is_built_in else "no plain name"
            raise ValueError(f"{own!r} is {reason}; give the op another, with name=")
        user_ops[own] = UserOp(reference, own, signature)
        return user_ops[own]

    return declare
