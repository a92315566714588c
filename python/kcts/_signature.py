"""What `kcts.op` is told of an op's sizes and arguments."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kcts._dtypes import LIBRARY_NAMES, name_of, torch_dtype

MOST_ELEMENTS = 2**40
# Kernels differ on infinities and NaN, and most formulas overflow on the largest values.
USUAL_FILLS = ("ones", "zeros", "ramp", "uniform", "positive", "normal", "small", "sparse", "tiny")
FLOAT_FILLS = (
    *USUAL_FILLS,
    "ties",
    "huge",
    "wide",
    "spiked",
    "edges",
    "bits",
    "nan_rows",
    "masked",
    "powers",
    "factors",
)
FILLS_BY_NAME = {"usual": USUAL_FILLS, "all": FLOAT_FILLS, "scales": ("ones", "powers", "factors")}
LAYOUTS = (
    *(
        "dense",
        "transposed",
        "padded",
        "padded_t",
        "odd",
        "shifted",
        "strided",
        "sliced",
        "permuted",
    ),
    *("broadcast_rows", "broadcast_cols", "broadcast", "overlapping", "far", "far_t"),
)
# The runner holds these as bytes.
AS_BYTES = {"bool": "bool", "i8": "int8"}
RESERVED = {
    "seed",
    "grid",
    "warm",
    "brief",
    "retyped",
    "spaced",
    "spacing",
    "signature",
    "tensors",
    "cuts",
}
RESERVED |= {
    "accumulate",
    "recipe",
    "preset",
    "members",
    "check",
    "inputs",
    "outputs",
    "attrs",
    "text",
    "device",
}

_FACTOR = r"(?:\w+|ceil\(\w+/\w+\))"
_FORMULA = re.compile(rf"{_FACTOR}(?:[*+]{_FACTOR})*", re.ASCII)


def _listed(one_or_more: Any) -> tuple[Any, ...]:
    is_many = isinstance(one_or_more, Iterable) and not isinstance(one_or_more, str)
    return tuple(one_or_more) if is_many else (one_or_more,)


def among(what: str, given: Any, known: Sequence[str]) -> tuple[str, ...]:
    names = _listed(given)
    if unknown := [name for name in names if name not in known] or not names:
        raise ValueError(
            f"{what} must be some of {', '.join(known)}, not {unknown if names else 'none'}"
        )
    return tuple(dict.fromkeys(names))


def _formula(text: Any) -> str:
    formula = "".join(str(text).split())
    if not _FORMULA.fullmatch(formula):
        raise ValueError(
            f"{text!r} is no size; use names and whole numbers, with +, * and ceil(a/b)"
        )
    return formula


def names_in(formula: str) -> list[str]:
    return [word for word in re.findall(r"\w+\b(?!\()", formula) if not word.isdigit()]


def value_of(formula: str, sizes: Mapping[str, int]) -> int:
    return int(eval(formula, {"__builtins__": {}, "ceil": math.ceil}, dict(sizes)))


def type_of(name: str) -> Any:
    import torch

    return getattr(torch, AS_BYTES[name]) if name in AS_BYTES else torch_dtype(name)


@dataclass(frozen=True)
class Size:
    multiple_of: int
    least: int
    most: int
    tiles: tuple[int, ...]

    def nearest(self, wanted: int) -> int:
        return min(
            math.ceil(max(wanted, self.least) / self.multiple_of) * self.multiple_of, self.most
        )


def size(
    *, multiple_of: int = 1, least: int = 0, most: int = MOST_ELEMENTS, tiles: Iterable[int] = ()
) -> Size:
    """A size of an op. Cases favour those beside waves, blocks and the kernel's `tiles`."""
    own = _listed(tiles)
    if not all(isinstance(n, int) and 0 < n <= MOST_ELEMENTS for n in (multiple_of, most, *own)):
        raise ValueError("multiple_of, most and tiles must be whole numbers from 1 to 2^40")
    most = most // multiple_of * multiple_of
    if not isinstance(least, int) or not 0 <= least <= most or most == 0:
        raise ValueError(f"no size is from {least} to {most}, and a multiple of {multiple_of}")
    return Size(multiple_of, least, most, own)


@dataclass(frozen=True)
class Choice:
    values: dict[str, Any]  # by their text in a case


def choice(*values: Any) -> Choice:
    """An argument that is a number, a flag, a word or a type. The first value is the default."""
    texts = [
        str(value).lower() if isinstance(value, bool) else name_of(value) or str(value)
        for value in values
    ]
    if (
        not values
        or len(set(texts)) < len(texts)
        or not all(re.fullmatch(r"[\w.+-]+", text, re.ASCII) for text in texts)
    ):
        raise ValueError(f"a choice needs distinct numbers, flags, words or types, not {values}")
    return Choice(dict(zip(texts, values, strict=True)))


@dataclass(frozen=True)
class Operand:
    kind: str
    shape: tuple[str, ...]
    types: tuple[str, ...]
    layouts: tuple[str, ...]
    fills: tuple[str, ...] = ()
    limit: str = "0"


def _operand(kind: str, shape: Any, dtypes: Any, layouts: Any, **rest: Any) -> Operand:
    sizes = shape.strip("[] ").split(",") if isinstance(shape, str) else _listed(shape)
    spelt = {"torch.bool": "bool", "torch.int8": "i8"}
    names = [spelt.get(str(one)) or name_of(one) or one for one in _listed(dtypes)]
    known = [*LIBRARY_NAMES, *AS_BYTES] if kind == "values" else ["i64", "i32", "u8", "bool"]
    types = among("the types", names, [name for name in known if name != "e2m1"])
    if len(types) > 1 and AS_BYTES.keys() & types:
        raise ValueError(f"{' and '.join(AS_BYTES)} cannot be one of several types")
    return Operand(
        kind,
        tuple(_formula(one) for one in sizes if str(one).strip()),
        types,
        () if layouts is None else among("layouts", layouts, LAYOUTS),
        **rest,
    )


def tensor(
    shape: Any, dtypes: Any = "f32", *, fills: Any = "usual", layouts: Any = None
) -> Operand:
    """An input of values, with a shape such as "M, 2*H".

    Inputs that list the same types have the same one in each case. `fills` is "usual", "all",
    "scales", or a list of fills. `layouts` defaults to the op's.
    """
    plain = _operand("values", shape, dtypes, layouts)
    if plain.types == ("bool",):
        return _operand("indices", shape, dtypes, layouts, limit="2")
    integers = {"i32", "i64", "u8", "i8"}.intersection(plain.types)
    if integers and len(integers) < len(plain.types):
        raise ValueError("a tensor's types must all be floats, or all be integers")
    known = ("ramp", "bits") if integers else FLOAT_FILLS
    if isinstance(fills, str) and fills in FILLS_BY_NAME:
        # Sums of random words would pass 2^53.
        fills = known[: 1 + (integers <= {"u8", "i8"})] if integers else FILLS_BY_NAME[fills]
    return _operand("values", shape, dtypes, layouts, fills=among("fills", fills, known))


def indices(
    shape: Any,
    below: int | str,
    dtypes: Any = "i64",
    *,
    distinct: bool = False,
    layouts: Any = None,
) -> Operand:
    """An input of integers from 0 up to `below`."""
    return _operand(
        "distinct" if distinct else "indices", shape, dtypes, layouts, limit=_formula(below)
    )


def offsets(
    count: int | str, end: int | str, dtypes: Any = "i64", *, layouts: Any = None
) -> Operand:
    """The `count` boundaries of a ragged tensor's segments, which rise from 0 to `end`."""
    return _operand("offsets", [count], dtypes, layouts, limit=_formula(end))


class Signature:
    def __init__(
        self, sizes: Mapping[str, Any], arguments: Mapping[str, Any], layouts: Any
    ) -> None:
        self.layouts = () if layouts is None else among("layouts", layouts, LAYOUTS)
        named = {**sizes, **arguments}
        for name, one in named.items():
            kinds = (Size, Choice) if name in sizes else (Operand, Choice)
            if not isinstance(one, kinds):
                makers = "size or choice" if name in sizes else "tensor, indices, offsets or choice"
                raise TypeError(f"{name} must come from kcts's {makers}, but is {one!r}")
            if (
                name in RESERVED
                or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)
                or (name in sizes and name in arguments)
            ):
                raise ValueError(f"{name!r} is taken, or is no plain name; choose another")
        self.sizes = {name: one for name, one in named.items() if isinstance(one, Size)}
        self.choices = {name: one for name, one in named.items() if isinstance(one, Choice)}
        self.inputs = {name: one for name, one in named.items() if isinstance(one, Operand)}
        self.arguments = list(arguments)
        if not self.inputs:
            raise ValueError("an op needs a tensor")
        whole = {name for name, one in self.choices.items() if all(map(str.isdigit, one.values))}
        for name, operand in self.inputs.items():
            used = {
                word for formula in (*operand.shape, operand.limit) for word in names_in(formula)
            }
            if unknown := used - whole - self.sizes.keys():
                raise ValueError(f"{name} has the size {min(unknown)}, which is not among `sizes`")

    def type_field(self, name: str) -> str:
        """The field of a case that gives an input's type. Empty if it has only one."""
        varied = [other for other, operand in self.inputs.items() if len(operand.types) > 1]
        if name not in varied:
            return ""
        first = next(
            other for other in varied if self.inputs[other].types == self.inputs[name].types
        )
        return "dtype" if first == varied[0] and "dtype" not in self.arguments else f"{first}_dtype"

    def digest(self) -> str:
        """Of all that decides what the text of a case means."""
        inputs = {
            name: [
                one.kind,
                one.shape,
                one.types,
                one.limit,
                one.fills[:1],
                (one.layouts or self.layouts or LAYOUTS)[0],
            ]
            for name, one in self.inputs.items()
        }
        sizes = {name: [one.multiple_of, one.least] for name, one in self.sizes.items()}
        defaults = {name: next(iter(one.values)) for name, one in self.choices.items()}
        fields = {name: self.type_field(name) for name in self.inputs}
        return hashlib.sha256(
            json.dumps([sizes, defaults, inputs, fields], sort_keys=True).encode()
        ).hexdigest()[:8]

    def described(self, outputs: Iterable[str], most_drawn: Mapping[str, int]) -> dict[str, Any]:
        """As runners/library/user_op.cpp reads it."""
        names = [[word for one in x.shape for word in names_in(one)] for x in self.inputs.values()]
        widths = {
            word for x in self.inputs.values() for one in x.shape[-1:] for word in names_in(one)
        }
        powers = {name: max(1, *(some.count(name) for some in names)) for name in self.sizes}
        own = [layout for layout in self.layouts if not layout.startswith(("broadcast", "overlap"))]
        return {
            "digest": self.digest(),
            "cost": "*".join(
                ["1", *(name for name, power in powers.items() for _ in range(power))]
            ),
            "sizes": [
                {
                    "name": name,
                    "is_width": name in widths,
                    "multiple": one.multiple_of,
                    "most_drawn": most_drawn[name],
                    **vars(one),
                }
                for name, one in self.sizes.items()
            ],
            "choices": [
                {"name": name, "values": list(one.values)} for name, one in self.choices.items()
            ],
            "inputs": [
                {
                    **vars(one),
                    "name": name,
                    "types": ["u8" if dtype in AS_BYTES else dtype for dtype in one.types],
                    "type_field": self.type_field(name),
                    "layouts": one.layouts or self.layouts,
                }
                for name, one in self.inputs.items()
            ],
            "outputs": [{"name": name, "layouts": own} for name in outputs],
        }
