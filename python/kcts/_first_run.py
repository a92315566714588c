"""Learns what an op's signature does not say, by running its reference at a few small sizes."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from kcts._errors import BadReference, Weak
from kcts._matching import trace
from kcts._signature import RESERVED, Signature, type_of, value_of
from kcts._tensors import Described

USUAL_OPERATORS = 256
PAST_A_WAVE = 65
MOST_ELEMENTS = 2**27

Reference = Callable[[Mapping[str, Any]], Any]


class _Found(Exception):
    pass


def survey(op: str, signature: Signature, call: Reference) -> tuple[dict[str, Any], dict[str, int]]:
    """The outputs' types by name, and the most that each size is drawn."""
    errors = []
    for wanted in (16, 64, 1024):
        sizes = {name: size.nearest(wanted) for name, size in signature.sizes.items()}
        try:
            types, operators = _first_run(signature, call, sizes)
        except (BadReference, Weak) as error:
            errors.append(error)
            continue
        taken = {*RESERVED, *signature.arguments, *signature.sizes}
        # As in attention, where q is also what kcts.quantized returns.
        outputs = {f"{name}_out" if name in taken else name: types[name] for name in types}
        for name in outputs:
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                raise BadReference(f"the reference calls an output {name!r}; use a plain name")
        most = {name: _most_drawn(signature, call, name, sizes, operators) for name in sizes}
        return outputs, most
    raise BadReference(f"{op}: {errors[0]}") from errors[0]


def _most_drawn(
    signature: Signature, call: Reference, name: str, sizes: dict[str, int], operators: int
) -> int:
    """A size that the reference loops over stays small, or planning would take minutes."""
    size = signature.sizes[name]
    larger = size.nearest(2 * sizes[name])
    try:
        more = _first_run(signature, call, sizes | {name: larger})[1] - operators
    except (BadReference, Weak):
        return size.most
    if more < 4:  # a few may come of padding, or of another path through PyTorch
        return size.most
    return size.nearest(max(USUAL_OPERATORS * (larger - sizes[name]) // more, PAST_A_WAVE))


def _first_run(
    signature: Signature, call: Reference, sizes: dict[str, int]
) -> tuple[dict[str, Any], int]:
    """The types of the outputs, and the number of operators, on plain inputs."""
    import torch

    from kcts._tracing.recorder import current

    values = sizes | {
        name: next(iter(one.values.values())) for name, one in signature.choices.items()
    }
    for name, operand in signature.inputs.items():
        shape = [value_of(size, values) for size in operand.shape]
        if math.prod(shape) > MOST_ELEMENTS:
            raise BadReference(f"{name} is too large for a first run, at {sizes}")
        count, limit = math.prod(shape), value_of(operand.limit, values)
        elements = torch.arange(count, device="cpu")
        if operand.kind == "offsets":
            elements = elements * limit // max(count - 1, 1)
        else:
            elements = elements % 7 + 1 if operand.kind == "values" else elements % max(limit, 1)
        values[name] = elements.reshape(shape).to(type_of(operand.types[0]))

    def stop(returned: dict[str, Any]) -> NoReturn:
        raise _Found({name: one.dtype for name, one in returned.items()}, current().operators)

    try:
        trace(call, (values,), stop, Described({}), "")
    except _Found as found:
        return found.args[0], found.args[1]
    raise AssertionError("the trace ends in an exception")
