"""An op that is a signature and a plain PyTorch reference."""

import functools
import hashlib
import inspect
import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from kcts import _abi
from kcts._errors import BadReference, Weak
from kcts._library import answer
from kcts._matching import trace
from kcts._ops import ops
from kcts._signature import AS_BYTES, RESERVED, Signature, type_of, value_of
from kcts._tensors import Described

# Planning tries sizes up to 2^32, at which a loop in Python would never end.
MOST_OPERATORS = 4096
USUAL_OPERATORS = 256
PAST_A_WAVE = 65
MOST_ELEMENTS_READ = 2**22
LARGE = 2**21
MOST_RUNS_KEPT = 4096
ADVICE = "\nIf the op has no such sizes, say so with kcts.size(least=..., multiple_of=...)."

user_ops: dict[str, "UserOp"] = {}  # the latest of each name
_defined: dict[str, "UserOp"] = {}  # by their names in the library
_interruptions: list[BaseException] = []


class _Found(Exception):
    pass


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
        self._runs: dict[str, Any] = {}
        self._too_long: list[dict[str, int]] = []
        self.output_types: dict[str, Any] = {}  # by their names, as of the first run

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
        """The names of the outputs come from a first run, at sizes that suit most references."""
        errors = []
        for wanted in (16, 64, 1024):
            sizes = {name: size.nearest(wanted) for name, size in self.signature.sizes.items()}
            try:
                types, operators = self._first_run(sizes)
            except (BadReference, Weak) as error:
                errors.append(error)
                continue
            taken = {*RESERVED, *self.signature.arguments, *self.signature.sizes}
            # As in attention, where q is also what kcts.quantized returns.
            self.output_types = {
                f"{name}_out" if name in taken else name: types[name] for name in types
            }
            for name in self.output_types:
                if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                    raise BadReference(f"the reference calls an output {name!r}; use a plain name")
            most = {name: self._most_drawn(name, sizes, operators) for name in sizes}
            return self.signature.described(self.output_types, most)
        raise BadReference(f"{self.name}: {errors[0]}") from errors[0]

    def _most_drawn(self, name: str, sizes: dict[str, int], operators: int) -> int:
        """A size that the reference loops over stays small, or planning would take minutes."""
        size = self.signature.sizes[name]
        larger = size.nearest(2 * sizes[name])
        try:
            more = self._first_run(sizes | {name: larger})[1] - operators
        except (BadReference, Weak):
            return size.most
        if more < 4:  # a few may come of padding, or of another path through PyTorch
            return size.most
        return size.nearest(max(USUAL_OPERATORS * (larger - sizes[name]) // more, PAST_A_WAVE))

    def _first_run(self, sizes: dict[str, int]) -> tuple[dict[str, Any], int]:
        """The types of the outputs, and the number of operators, on plain inputs."""
        import torch

        from kcts._tracing.recorder import current

        values = sizes | {
            name: next(iter(one.values.values())) for name, one in self.signature.choices.items()
        }
        for name, operand in self.signature.inputs.items():
            shape = [value_of(size, values) for size in operand.shape]
            if math.prod(shape) > 64 * LARGE:
                raise BadReference(f"{name} is too large for a first run, at {sizes}")
            count, limit = math.prod(shape), value_of(operand.limit, values)
            elements = torch.arange(count, device="cpu")
            if operand.kind == "offsets":
                elements = elements * limit // max(count - 1, 1)
            else:
                elements = (
                    elements % 7 + 1 if operand.kind == "values" else elements % max(limit, 1)
                )
            values[name] = elements.reshape(shape).to(type_of(operand.types[0]))

        def stop(returned: dict[str, Any]) -> NoReturn:
            raise _Found({name: one.dtype for name, one in returned.items()}, current().operators)

        try:
            trace(self._call, (values,), stop, Described({}), "")
        except _Found as found:
            return found.args[0], found.args[1]
        raise AssertionError("the trace ends in an exception")

    def _call(self, values: Mapping[str, Any]) -> Any:
        return self.reference(**{name: values[name] for name in self._arguments})

    def record(self, handle: int, text: str) -> None:
        """Tells the library of the run for the call that `text` describes."""
        from kcts._tracing.recorder import TooLong, repeat, send

        if text in self._runs and repeat(handle, self._runs[text]):
            return
        call = json.loads(text)
        values = self.values_of(call["attributes"])
        sizes = {name: values[name] for name in self.signature.sizes}
        counts = [math.prod(one["shape"]) for one in call["inputs"].values()]
        try:
            if any(
                all(sizes[name] >= size for name, size in past.items()) for past in self._too_long
            ):
                raise TooLong("the reference takes too long on a smaller case already")
            self._run(handle, text, values, call["inputs"])
        except TooLong as limit:
            self._too_long.append(sizes)
            send(handle, json.dumps({"invalid": str(limit)}))
        except Weak as doubt:
            send(handle, json.dumps({"invalid": str(doubt)}))
        except ValueError as error:
            # PyTorch refuses much on empty tensors, such as a maximum, and on the very largest.
            is_extreme = 0 in (*counts, *sizes.values()) or max(*counts, *sizes.values(), 0) > LARGE
            where = ", ".join(f"{name}={value}" for name, value in call["attributes"].items())
            send(
                handle,
                json.dumps(
                    {
                        "invalid"
                        if is_extreme
                        else "error": f"{self.name} at {where}: {error}{ADVICE}"
                    }
                ),
            )

    def _run(self, handle: int, text: str, values: dict[str, Any], inputs: dict[str, Any]) -> None:
        import torch

        from kcts._tracing.conversions import converted, from_parts, wrapped
        from kcts._tracing.recorder import Limits, Recorder
        from kcts._tracing.running import Output, described, run
        from kcts._tracing.tensors import make_real_what_is_kept, traced

        recorder = Recorder(handle, Limits(MOST_OPERATORS, MOST_ELEMENTS_READ))
        with recorder.in_use():
            for name, given in inputs.items():
                declared = self.signature.inputs[name].types[0]
                dtype = type_of(declared if declared in AS_BYTES else given["type"])
                value = from_parts([name], tuple(given["shape"]), type_of(given["type"]))
                values[name] = traced(converted(value, dtype), dtype)
            returned = run(lambda: self._call(values))
            values.clear()
            make_real_what_is_kept("cpu")
            if len(returned) != len(self.output_types):
                raise BadReference(
                    f"the reference returns {len(returned)} tensors here, "
                    f"but {len(self.output_types)} at other sizes"
                )
            outputs = dict(zip(self.output_types, returned.values(), strict=True))
            types = {name: stored_type(output.dtype) for name, output in outputs.items()}
            for name, (value, dtype) in outputs.items():
                if dtype == torch.int8:
                    outputs[name] = Output(wrapped(value, torch.uint8), dtype)
            recorder.flush(outputs=described(outputs, types))
        if len(self._runs) >= MOST_RUNS_KEPT:
            del self._runs[next(iter(self._runs))]
        self._runs[text] = recorder.parts


def stored_type(dtype: Any) -> Any:
    """The type in which the runner holds an output."""
    import torch

    if dtype.itemsize == 1 and (not dtype.is_floating_point or dtype == type_of("e2m1")):
        return torch.uint8
    return {torch.int16: torch.int32, torch.uint16: torch.int32, torch.uint32: torch.int64}.get(
        dtype, dtype
    )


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
