"""What each vector instruction does to one lane, from AMD's manuals."""

from dataclasses import dataclass

FORMS = {}


@dataclass(frozen=True)
class Form:
    """`formula` takes the mode and the sources' values, and gives the results' values.

    A type is like f32 or i16, or is `flag`, a lane's bit of a mask. Before a type, `=` marks the
    destination's old value, and `#` a literal.
    """

    results: tuple
    sources: tuple
    formula: object
    is_packed: bool = False
    ulps: int = 0


def define(names, signature, formula, **options):
    """Some of the names may be of no chip's instructions."""
    results, sources = signature.split("<")
    for name in names.split():
        FORMS[f"v_{name}"] = Form(
            tuple(results.split()), tuple(sources.split()), formula, **options
        )


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def limits(kind):
    bits = int(kind[1:])
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if kind[0] == "i" else (0, (1 << bits) - 1)


def saturated(value, kind):
    least, most = limits(kind)
    return max(least, min(value, most))


def joined(parts, bits):
    return sum(part % (1 << bits) << bits * i for i, part in enumerate(parts))


def split(value, bits, count):
    return [value >> bits * i & (1 << bits) - 1 for i in range(count)]
